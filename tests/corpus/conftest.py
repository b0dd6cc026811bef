import csv
import io

import pytest
import xlsxwriter

from wenlei.corpus.read import read
from wenlei.errors import WenleiError


@pytest.fixture
def pairs():
    """The clean twin of every file in these tests: (text, label)."""
    return [
        ("快递三天了还没有发货，请帮我催一下", "物流"),
        ("包裹显示已经签收，可是我没有收到", "物流"),
        ("能不能把收货地址改成公司的地址", "物流"),
        ("衣服的尺码太小了，我想要退货退款", "退款"),
        ("申请退款一个星期了，钱还没有到账", "退款"),
        ("买错了型号，还没拆封，可以退吗", "退款"),
        ("发票的抬头写错了，需要重新开一张", "发票"),
        ("电子发票在哪里下载，邮箱里没有", "发票"),
    ]


@pytest.fixture
def save(tmp_path):
    """Write bytes, a string, or rows (as xlsx or CSV, by the name) under a temporary folder."""

    def save(name, content, encoding="utf-8", **dialect):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list) and path.suffix == ".xlsx":
            with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd", "strings_to_formulas": False}) as book:
                sheet = book.add_worksheet()
                for index, row in enumerate(content):
                    sheet.write_row(index, 0, row)
            return path
        if isinstance(content, list):
            rows, buffer = content, io.StringIO()
            csv.writer(buffer, **dialect).writerows(rows)
            content = buffer.getvalue()
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read_pairs():
    def read_pairs(*arguments, **options):
        corpus = read(*arguments, **options)
        return list(zip(corpus.texts, corpus.labels, strict=True))

    return read_pairs


@pytest.fixture
def refusal():
    """The message with which reading is refused."""

    def refusal(*arguments, **options):
        with pytest.raises(WenleiError) as error:
            read(*arguments, **options)
        return str(error.value)

    return refusal

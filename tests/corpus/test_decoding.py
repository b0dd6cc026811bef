import pytest

from wenlei.corpus.read import read_texts
from wenlei.errors import DataError

TRADITIONAL = "快遞三天了還沒有發貨，請幫我催一下"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb2312", "gbk", "gb18030"])
def test_encodings_are_detected(save, read_pairs, pairs, encoding):
    assert read_pairs(save("a.csv", [("内容", "分类"), *pairs], encoding)) == pairs


def test_encodings_may_differ_within_a_folder(save, tmp_path):
    files = {"big5": TRADITIONAL, "gb18030": "很好吃😀", "gbk": TRADITIONAL, "utf-16": "送餐太慢", "utf-8": "好"}
    for encoding, text in files.items():
        save(f"{encoding}.txt", text, encoding)
    assert read_texts(tmp_path) == list(files.values())


def test_english_with_full_width_spaces_is_not_taken_for_big5(save):
    text = "\u3000\u3000Sandy Lin, Tower 2, Beijing\r\n"
    assert read_texts(save("data/a.txt", text, "gbk").parent) == read_texts(save("b.txt", text))


def test_a_long_ascii_start(save, read_pairs, pairs):
    rows = [("where is my parcel", "parcel")] * 100_000 + pairs
    assert read_pairs(save("a.csv", rows, "gbk")) == rows


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_damaged_bytes_and_nuls_cost_only_themselves(save, read_pairs, pairs, caplog, encoding):
    data = save("a.csv", pairs, encoding).read_bytes()
    data = data.replace("三".encode(encoding), b"\xff" + "三".encode(encoding)).replace(b",", b"\0,", 2)
    assert read_pairs(save("a.csv", data)) == pairs
    assert "3 damaged or NUL bytes" in caplog.text


def test_punctuation_in_a_long_english_start_does_not_settle_the_encoding(save, read_pairs, pairs):
    rows = [("it’s late", "parcel")] * 5_000
    assert read_pairs(save("a.csv", rows + pairs, "gbk")) == rows + pairs
    assert read_pairs(save("b.csv", [*rows, (TRADITIONAL, "物流")], "big5")) == [*rows, (TRADITIONAL, "物流")]


def test_a_long_repetitive_text_does_not_hide_the_encoding(save, read_pairs, pairs):
    rows = [("哈" * 100, "物流"), *pairs]
    assert read_pairs(save("a.csv", rows, "gbk")) == rows


def test_a_byte_order_mark_settles_the_encoding_of_a_damaged_line(save):
    data = "快递三天了还没有发货".encode("utf-8-sig").replace("天".encode(), "天".encode()[:2])
    assert read_texts(save("a.txt", data)) == ["快递三了还没有发货"]


def test_utf8_is_not_read_as_gb18030(save, refusal, pairs):
    assert "is not gb18030 text" in refusal(save("a.csv", pairs * 10), encoding="gb18030")


def test_an_encoding_that_cannot_be_told_is_asked_for(save, read_pairs, refusal, pairs):
    path = save("a.csv", pairs, "utf-16-le")
    assert "--encoding" in refusal(path)
    assert read_pairs(path, encoding="utf-16-le") == pairs


def test_a_wrong_encoding_is_refused(save, refusal, pairs):
    path = save("a.csv", pairs, "gbk")
    assert "is not utf-8 text" in refusal(path, encoding="utf8")
    assert "is not utf-16 text" in refusal(path, encoding="utf-16")
    assert "not an encoding" in refusal(path, encoding="base64")


def test_a_line_of_utf8_that_misses_a_byte_is_not_taken_for_gb(save):
    data = "啥时候发货捏".encode()
    path = save("a.txt", data[:7] + data[8:])
    with pytest.raises(DataError, match="--encoding"):
        read_texts(path)
    assert read_texts(path, encoding="utf-8") == ["啥时发货捏"]


@pytest.mark.parametrize(
    "text",
    [
        "Android 2.2系统 LG新机体验",
        "卡片身材18倍光变 新报2280元",
        "小飞机失事4名联合国扫毒官员遇难",
        "新盘・百合湾 周末开盘",
    ],
)
def test_a_short_gb_file_is_judged_on_all_its_chinese(text, tmp_path):
    (tmp_path / "line.txt").write_bytes(text.encode("gb18030"))
    assert read_texts(tmp_path / "line.txt") == [text]

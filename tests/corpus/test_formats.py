"""Each kind of file gives the same texts and labels as its clean twin, or one clear refusal."""

import gzip
import io
import json
import random
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import CoveredTableCell, Table, TableCell, TableRow
from odf.text import P

from wenlei.corpus import limits
from wenlei.corpus.read import read, read_texts

HEADER = ("内容", "分类")


def lines(template, pairs):
    return "".join(template.format(text=text, label=label) + "\n" for text, label in pairs)


def records(pairs):
    return [{"id": index, "sentence": text, "label": label} for index, (text, label) in enumerate(pairs)]


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


@pytest.mark.parametrize("name", ["a.csv", "a.TSV", "export.xls", "a.txt"])
@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
def test_delimited_text_is_read_whatever_it_is_called(save, read_pairs, pairs, name, delimiter):
    assert read_pairs(save(name, [HEADER, *pairs], delimiter=delimiter)) == pairs


@pytest.mark.parametrize(
    "template",
    [
        "{label}\t{text}",
        "{text}\t{label}",
        '"{label}"\t"{text}"',
        "__label__{label} {text}",
        "{text} __label__{label}",
        "__label__{label} , {text}",
    ],
)
def test_labelled_lines(save, read_pairs, pairs, template):
    assert read_pairs(save("a.txt", lines(template, pairs))) == pairs


@pytest.mark.parametrize("template", ["{label}\t{text}", "{text}\t{label}"])
def test_quotes_and_tabs_in_labelled_lines_are_text(save, read_pairs, pairs, template):
    pairs += [
        ('"双十一买的还没到', "物流"),
        ("退款\t什么时候到", "退款"),
        ('屏幕是6.1"', "退款"),
        ('"整句都在引号里"', "发票"),
    ]
    assert read_pairs(save("a.txt", lines(template, pairs))) == pairs


@pytest.mark.parametrize(
    "shape",
    [
        json_lines,
        json.dumps,
        lambda rows: json.dumps(rows, indent=2),
        lambda rows: json.dumps({"count": len(rows), "RECORDS": rows}, indent=1),
        lambda rows: json.dumps({str(row["id"]): row for row in rows}),
        lambda rows: json.dumps({key: [row[key] for row in rows] for key in rows[0]}),
        lambda rows: pd.DataFrame(rows).to_json(),
        lambda rows: json.dumps([[row["sentence"], row["label"]] for row in rows]),
        lambda rows: json_lines([row["sentence"], row["label"]] for row in rows),
        lambda rows: json_lines(row | {"score": float("nan")} for row in rows),
    ],
)
def test_json_in_its_usual_shapes(save, read_pairs, pairs, shape):
    assert read_pairs(save("train.json", shape(records(pairs)))) == pairs


def test_half_an_emoji_in_json_costs_that_character(save):
    assert read_texts(save("a.jsonl", '{"text": "好\\ud83d"}\n{"text": "差"}\n')) == ["好\ufffd", "差"]


def test_parquet(tmp_path, read_pairs, pairs):
    pd.DataFrame(pairs, columns=HEADER).astype({"分类": "category"}).to_parquet(tmp_path / "a.parquet")
    assert read_pairs(tmp_path / "a.parquet") == pairs


def test_xlsx(save, read_pairs, pairs):
    assert read_pairs(save("a.xlsx", [HEADER, *pairs])) == pairs


def runs(pairs):
    """(first row, last row, label) of each run of one label."""
    labels = [label for _, label in pairs]
    return [
        (labels.index(label), labels.index(label) + labels.count(label) - 1, label) for label in dict.fromkeys(labels)
    ]


def test_merged_labels_in_xlsx(tmp_path, read_pairs, pairs):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range("B2:C2", "三月工单")
        sheet.write_row("B3", HEADER)
        sheet.write_column("B4", [text for text, _ in pairs])
        for first, last, label in runs(pairs):
            sheet.merge_range(first + 3, 2, last + 3, 2, label)
    assert read_pairs(tmp_path / "a.xlsx") == pairs
    assert read(tmp_path / "a.xlsx").rows == list(range(4, 12))


def test_merged_labels_in_xls(tmp_path, read_pairs, pairs):
    book = xlwt.Workbook()
    sheet = book.add_sheet("数据")
    for row, (text, _) in enumerate(pairs):
        sheet.write(row, 0, text)
    for first, last, label in runs(pairs):
        sheet.write_merge(first, last, 1, 1, label)
    book.save(tmp_path / "a.xls")
    assert read_pairs(tmp_path / "a.xls") == pairs


def test_merged_labels_in_ods(tmp_path, read_pairs, pairs):
    def cell(value, **span):
        cell = TableCell(valuetype="string", **span)
        cell.addElement(P(text=value))
        return cell

    book, sheet = OpenDocumentSpreadsheet(), Table(name="数据")
    heights = {first: last - first + 1 for first, last, _ in runs(pairs)}
    for index, (text, label) in enumerate(pairs):
        sheet.addElement(row := TableRow())
        row.addElement(cell(text))
        row.addElement(cell(label, numberrowsspanned=heights[index]) if index in heights else CoveredTableCell())
    book.spreadsheet.addElement(sheet)
    book.save(str(tmp_path / "a.ods"))
    assert read_pairs(tmp_path / "a.ods") == pairs


@pytest.mark.parametrize(
    ("page", "row"),
    [
        (
            "<html><body><table><tbody>{}</tbody></table></body></html>",
            "<tr><td><b>{text}</b></td><td>{label}</td></tr>",
        ),
        (
            '<?xml version="1.0"?><Workbook><Worksheet><Table>{}</Table></Worksheet></Workbook>',
            '<Row><Cell><Data>{text}</Data></Cell><Cell ss:Index="3"><Data>{label}</Data></Cell></Row>',
        ),
    ],
)
def test_markup_that_an_export_named_xls(save, read_pairs, pairs, page, row):
    assert read_pairs(save("export.xls", page.format(lines(row, [HEADER, *pairs])), "gbk")) == pairs


def test_sheets(tmp_path, read_pairs, refusal, pairs):
    def workbook(name, sheets):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
        return tmp_path / name

    assert read_pairs(workbook("notes.xlsx", {"说明": [["请勿修改"]], "空": [], "数据": pairs})) == pairs
    months = workbook("months.xlsx", {"一月": pairs[::-1], "二月": pairs})
    assert "一月 (8 rows), 二月 (8 rows)" in refusal(months)
    assert read_pairs(months, sheet="二月") == read_pairs(months, sheet="2") == read_pairs(months, sheet=2) == pairs
    assert "一月, 二月" in refusal(months, sheet="三月")


def test_gzip(save, read_pairs, pairs):
    assert read_pairs(save("a.csv.gz", gzip.compress(lines("{text},{label}", pairs).encode("gbk")))) == pairs


def test_standard_input(monkeypatch, read_pairs, pairs):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(lines("{label}\t{text}", pairs).encode("gbk")), "ascii")
    )
    assert read_pairs("-") == pairs


def test_plain_lines_keep_their_blanks_commas_and_quotes(save):
    texts = ["内容", "", '"好,很好', "第\u2028三行", ""]
    assert read_texts(save("a.txt", "\r\n".join(texts) + "\r\n")) == texts


def test_a_single_column_is_not_split_at_a_stray_semicolon(save, pairs):
    texts = [text for text, _ in pairs] + ["好;很好"]
    assert read_texts(save("a.csv", [["text"], *([text] for text in texts)])) == texts


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", b"", "has no rows"),
        ("a.csv", "内容,分类\n", "has no rows"),
        ("a.csv", random.Random(0).randbytes(5000), "is not"),
        ("a.csv", bytes(range(1, 32)) * 50, "is not text"),
        ("a.xlsx", b"PK\x03\x04" + bytes(200), "damaged"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(600), "not a workbook"),
        ("a.parquet", b"PAR1" + bytes(99), "damaged Parquet"),
        ("a.csv.gz", gzip.compress(bytes(range(97, 123)) * 99)[:-9], "cut short"),
        ("a.rar", b"Rar!\x1a\x07", "Unpack it"),
        ("a.jsonl", '{"text": "好"}\n{"text": "差"}\n{"text": }\n', "line 3"),
        ("a.json", '[\n{"text": "好"},\n{"text": "差"', "line 3"),
        ("a.json", "[" * 100_000, "nests too deeply"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) and value.isascii() else "",
)
def test_a_bad_file_gets_one_message_that_names_it(save, refusal, name, content, expected):
    message = refusal(save(name, content))
    assert name in message
    assert expected in message


def test_a_wrong_path(tmp_path, refusal):
    assert "no file or folder" in refusal(tmp_path / "missing.csv")
    assert "no file or folder" in refusal("")
    assert "path" in refusal([])


def test_limits(save, refusal, monkeypatch, tmp_path, pairs):
    monkeypatch.setattr(limits, "MAX_TEXT", 100)
    monkeypatch.setattr(limits, "MAX_UNPACKED", 1000)
    monkeypatch.setattr(limits, "MAX_WHOLE", 1000)
    monkeypatch.setattr(limits, "MAX_LABELS", 2)
    pyarrow.parquet.write_table(pa.table({"text": ["好", "长" * 101], "label": [0, 1]}), tmp_path / "a.parquet")
    assert "row 2, holds a text of over 100 characters" in refusal(tmp_path / "a.parquet")
    assert "once unpacked" in refusal(save("a.txt.gz", gzip.compress(b"a\tb\n" * 1_000_000)))
    assert "once unpacked" in refusal(save("a.xlsx", pairs))
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a/1.txt", "a" * 1001)
    assert "once unpacked" in refusal(tmp_path / "a.zip")
    assert "over the limit of 2" in refusal(save("a.csv", pairs))

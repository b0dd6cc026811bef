import csv
import datetime
import json

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wenlei.corpus import excel
from wenlei.corpus.unlabelled import open_texts
from wenlei.corpus.write import table_of, writing
from wenlei.errors import OutputError

SUFFIXES = [".csv", ".xlsx", ".jsonl", ".parquet"]


def write(path, **columns):
    with writing(path) as write:
        write(table_of(columns))
    return path


def copy(source, target):
    with open_texts(source, "text") as stream, writing(target) as write:
        for batch in stream.batches:
            write(batch.cells)
    return target


def sheet_rows(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_writing_then_reading_is_the_identity(tmp_path, suffix):
    characters = '好,;\t"\r\n <>&_x0\\\x01\x1b\x85\u2028\uffff😀'

    @settings(max_examples=25, derandomize=True, deadline=None, database=None)
    @given(st.lists(st.text(characters), min_size=1))
    @example(["<r>好</r>", "_x0041_", "007", " ", "NA", "\x01"])
    def check(texts):
        with open_texts(
            write(tmp_path / f"a{suffix}", id=range(len(texts)), text=texts), "text", encoding="utf-8"
        ) as stream:
            assert [cell or "" for batch in stream.batches for cell in batch.cells["text"].to_pylist()] == texts

    check()


def test_a_workbooks_values_survive(save, tmp_path):
    day, moment = datetime.datetime(2024, 3, 1), datetime.datetime(2024, 3, 2, 8, 30, 15)
    rows = [
        ("id", "text", "code", "day", "time", "price", "mixed", "done"),
        ("110101199003071234", "=1+1", "007", day, moment, 1.5, 7, True),
        ("110101199003075678", "https://a.example", "010", None, day, 2, "七", False),
    ]
    source = save("a.xlsx", rows)
    assert sheet_rows(copy(source, tmp_path / "b.xlsx")) == rows
    assert openpyxl.load_workbook(tmp_path / "b.xlsx").active["B2"].data_type == "s"
    with copy(source, tmp_path / "b.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1] == [
            rows[1][0],
            "'=1+1",
            "007",
            "2024-03-01",
            "2024-03-02 08:30:15",
            "1.5",
            "7",
            "true",
        ]


def test_a_number_too_long_for_excel_becomes_text(tmp_path):
    rows = sheet_rows(write(tmp_path / "a.xlsx", id=[110101199003071234, 5], score=[float("nan"), float("inf")]))
    assert rows[1:] == [("110101199003071234", None), (5, "inf")]


def test_json_values_survive_even_if_their_type_changes_late(save, tmp_path):
    records = [{"text": "好" * 50, "id": 1}] * 20_000 + [
        {"text": "差", "id": "x", "big": 10**25, "meta": {"a": [1, None]}}
    ]
    source = save("a.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    written = list(map(json.loads, copy(source, tmp_path / "b.jsonl").read_bytes().splitlines()))
    assert (written[0], written[-1]) == (records[0] | {"big": None, "meta": None}, records[-1])
    assert pyarrow.parquet.read_table(copy(source, tmp_path / "b.parquet"))["id"][-1].as_py() == "x"


def test_csv_opens_in_chinese_excel_and_runs_nothing(tmp_path, caplog):
    texts = ["=1+1", "@SUM(A1)", "-2+3+cmd|' /C calc'!A0", "-5", "+86 139", "@小明 你好(笑)"]
    content = write(tmp_path / "a.csv", **{"=text": texts}).read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    cells = [row[0] for row in csv.reader(content.decode("utf-8-sig").splitlines())]
    assert cells == ["'=text", *(f"'{text}" for text in texts[:3]), *texts[3:]]
    assert "4 cells" in caplog.text


def test_excels_limits_are_refused_and_leave_nothing(tmp_path, monkeypatch):
    with pytest.raises(OutputError, match="row 3 has 32,768"):
        write(tmp_path / "a.xlsx", text=["短", "长" * 32_768])
    monkeypatch.setattr(excel, "MAX_ROWS", 3)
    with pytest.raises(OutputError, match="at most 3 rows"):
        write(tmp_path / "a.xlsx", text=["一", "二", "三"])
    assert not list(tmp_path.iterdir())
    assert len(sheet_rows(write(tmp_path / "a.xlsx", text=["一", "长" * 32_767]))) == 3


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interruption_leaves_the_old_file(save, tmp_path, suffix):
    path = save(f"a{suffix}", b"old")
    with pytest.raises(KeyboardInterrupt), writing(path) as write:
        write(table_of({"text": ["新"]}))
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_times_that_python_cannot_hold_become_text(tmp_path):
    times = {"plain": (10**9, "ns"), "fine": (1, "ns"), "late": (10**15, "ms")}
    columns = {name: pyarrow.array([value], pyarrow.timestamp(unit)) for name, (value, unit) in times.items()}
    pyarrow.parquet.write_table(pyarrow.table({"text": ["好"], **columns}), tmp_path / "a.parquet")
    _, plain, fine, late = sheet_rows(copy(tmp_path / "a.parquet", tmp_path / "a.xlsx"))[1]
    assert (plain, fine) == (datetime.datetime(1970, 1, 1, 0, 0, 1), "1970-01-01 00:00:00.000000001")
    assert isinstance(late, str)

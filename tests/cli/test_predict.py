import csv
import io
import json
import sys

import pandas as pd
import pytest

import wenlei
from wenlei.cli.app import main

TEXTS = ["发票的抬头写错了", "", "快递一直没有送到"]
LABELS = ["发票开具", None, "物流配送"]


@pytest.fixture
def predict(model_path, capsys, monkeypatch, tmp_path):
    """Run the command in a temporary folder, and give what it printed."""
    monkeypatch.chdir(tmp_path)

    def predict(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            main(["predict", str(model_path), *arguments])
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed

    return predict


@pytest.fixture
def table(tmp_path):
    with (tmp_path / "in.csv").open("w", encoding="gbk", newline="") as file:
        csv.writer(file).writerows(
            [("编号", "内容", "predicted"), *((f"00{i}", text, "旧") for i, text in enumerate(TEXTS))]
        )
    return tmp_path / "in.csv"


def labels_in(output):
    return [json.loads(line)["predicted"] for line in output.splitlines()]


def test_one_answer_for_each_input(predict):
    assert labels_in(predict("--json", *(part for text in TEXTS for part in ("--input", text))).out) == LABELS


def test_standard_input(predict, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(TEXTS).encode()), "ascii"))
    assert labels_in(predict("-", "--json").out) == LABELS


def test_a_text_never_acts_on_the_terminal(predict):
    label, confidence, top, text = predict("--input", "[red]发票\x1b[2J\n抬头", "--top", "2").out.split("\t")
    assert (label, text) == ("发票开具", "[red]发票\\u001b[2J 抬头\n")
    assert top.startswith(f"{label} {confidence}, ")


@pytest.mark.parametrize(
    ("name", "load"),
    [
        ("out.csv", lambda path: pd.read_csv(path, dtype=str)),
        ("out.xlsx", lambda path: pd.read_excel(path, dtype=str, engine="openpyxl")),
        ("out.jsonl", lambda path: pd.read_json(path, lines=True, dtype=False)),
        ("out.parquet", pd.read_parquet),
    ],
)
def test_a_file_comes_back_whole_with_its_answers(predict, table, name, load):
    assert "predicted_2" in predict("in.csv", "-o", name, "--top", "2").err
    written = load(name).fillna("").to_dict("list")
    assert list(written) == ["编号", "内容", "predicted", "predicted_2", "confidence", "reason", "best_guess", "top"]
    assert (written["编号"], written["内容"], written["predicted"]) == (["000", "001", "002"], TEXTS, ["旧"] * 3)
    assert (written["predicted_2"], written["reason"]) == (["发票开具", "", "物流配送"], ["", "empty text", ""])


def test_a_folder_gives_a_row_a_file(predict, tmp_path):
    (tmp_path / "in").mkdir()
    for index, text in enumerate(TEXTS):
        (tmp_path / "in" / f"{index}.txt").write_bytes(f"{text}\n{text}".encode("gbk"))
    predict("in", "-o", "out.jsonl")
    assert labels_in((tmp_path / "out.jsonl").read_text("utf-8")) == LABELS
    assert predict("in").out.endswith("2.txt\n")
    assert json.loads(predict("in", "--json").out.splitlines()[0])["file"].endswith("0.txt")


def test_many_batches_keep_their_order(predict, tmp_path, tickets, model_path):
    texts = tickets[0] * 300
    pd.DataFrame({"text": texts}).to_csv("in.csv")
    predict("in.csv", "-o", "out.parquet")
    assert pd.read_parquet("out.parquet")["predicted"].tolist() == wenlei.load(model_path).predict(texts)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["in.csv", "-o", "./in.csv"], "is also the input"),
        (["in.csv", "-o", "missing/out.csv"], "Cannot write"),
        (["in.csv", "-o", "out.doc"], "Cannot tell the format"),
        (["in.csv", "-o", "out.csv", "--text", "正文"], 'no column "正文"'),
        (["in.csv", "--input", "好"], "not both"),
        (["missing.csv"], "no file or folder"),
    ],
)
def test_a_mistake_gets_one_message_and_harms_nothing(predict, table, tmp_path, arguments, expected):
    before = table.read_bytes()
    printed = predict(*arguments, status=2)
    assert expected in printed.err
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert (list(tmp_path.iterdir()), table.read_bytes()) == ([table], before)


def test_ctrl_c_is_quiet_and_leaves_no_file(predict, table, tmp_path, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(wenlei.Model, "answer", interrupt)
    assert "Traceback" not in predict("in.csv", "-o", "out.xlsx", status=130).err
    assert list(tmp_path.iterdir()) == [table]

import csv
import io
import json
import socket
import zipfile

import openpyxl
import pytest

import wenlei
from wenlei.cli.app import main


def as_csv(rows, encoding="utf-8"):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue().encode(encoding)


def test_a_gb_file_comes_back_as_a_workbook_with_every_column(client, service, model, tickets):
    texts = tickets[0][:50]
    rows = [[f"{number:03}", text] for number, text in enumerate(texts)]
    response = client.post(
        "/label", params={"name": "../工单.csv"}, content=as_csv([["编号", "内容"], *rows], "gb18030")
    )
    header, *found = openpyxl.load_workbook(io.BytesIO(response.content)).active.values
    assert header[:4] == ("编号", "内容", "predicted", "confidence")
    assert [list(row[:3]) for row in found] == [
        [*row, label] for row, label in zip(rows, model.predict(texts), strict=True)
    ]
    assert service.scratch == []


def test_an_archives_rows_are_named_without_the_services_folder(client):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "发票抬头写错了")
        archive.writestr("b.txt", "快递还没到")
    response = client.post("/label", params={"name": "工单.zip", "format": "jsonl"}, content=content.getvalue())
    assert [json.loads(line)["file"] for line in response.iter_lines()] == ["工单.zip/a.txt", "工单.zip/b.txt"]


def test_review_gives_the_least_confident_distinct_rows_first(client, model, tickets):
    texts = [first[:4] + second[-3:] for first in tickets[0][:190] for second in tickets[0][:190]]  # over one batch
    content = as_csv([["text"], [" "], *([text] for text in texts)])
    found = client.post("/review", params={"name": "a.csv"}, content=content).json()
    confidence = dict(zip(texts, model.predict_proba(texts).max(axis=1).tolist(), strict=True))
    rows = found["least_confident"]
    assert [confidence[row["text"]] for row in rows] == sorted(confidence.values())[:500]
    assert [row["row"] for row in rows] == [texts.index(row["text"]) + 3 for row in rows]
    assert found["documents"] == len(texts) + 1 == found["unanswered"] + sum(c["documents"] for c in found["counts"])


def test_an_unusable_file_is_named_as_its_user_knows_it_and_deleted(client, service):
    response = client.post("/review", params={"name": "工单.xlsx"}, content=b"PK\x03\x04 not a workbook")
    assert response.status_code == 422
    assert response.json()["detail"].startswith("工单.xlsx is damaged")
    assert service.scratch == []


def test_an_abandoned_upload_is_deleted(service):
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(b"POST /label HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\ntext\n")
        service.wait_until(lambda: service.scratch)
    assert service.wait_until(lambda: not service.scratch)


TEXTS = ["发票抬头写错了", '=快递,"一直"没到\n请尽快处理']
#: For each way to lay a training file out: its header, a row from a text and a label, its options, and corrections.
LAYOUTS = {
    "plain": (["编号", "内容", "分类"], lambda text, label: [1, text, label], {}, ["发票开具", "新类别"]),
    "no header": (None, lambda text, label: [label, text], {}, ["发票开具", "物流配送"]),
    "two texts": (
        ["标题", "正文", "分类"],
        lambda text, label: [text[:3], text[3:], label],
        {"text": ["标题", "正文"]},
        ["发票开具", "物流配送"],
    ),
    "levels": (
        ["内容", "一级", "二级"],
        lambda text, label: [text, label[:2], label[2:]],
        {"label": ["一级", "二级"]},
        ["发票/开具", "物流"],
    ),
    "joined labels": (
        ["内容", "标签"],
        lambda text, label: [text, f"{label}|{label[:2]}"],
        {"label_separator": "|"},
        [["发票开具", "发票"], []],
    ),
    "0/1 columns": (
        ["内容", "发票", "物流"],
        lambda text, label: [text, int("发票" in label), int("物流" in label)],
        {"label": ["发票", "物流"]},
        [["发票", "物流"], []],
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_update_takes_the_corrections_with_no_options(client_of, tickets, tmp_path, monkeypatch, layout):
    header, row_of, options, labels = LAYOUTS[layout]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.csv").write_bytes(as_csv([header] * bool(header) + list(map(row_of, *tickets))))
    corpus = wenlei.read("train.csv", **options)
    model = wenlei.train(corpus.texts, corpus.labels, "linear", layout=corpus.layout)
    body = {"texts": TEXTS, "labels": labels if model.multilabel else [[label] for label in labels]}
    (tmp_path / "corrections.csv").write_bytes(client_of(model).post("/corrections", json=body).content)

    back = wenlei.read("corrections.csv", remembered=model.layout)
    assert (back.texts, back.labels) == ([TEXTS[0], f"'{TEXTS[1]}"], labels)  # the ' keeps Excel from running it
    with pytest.raises(SystemExit, match="0"):
        main(["update", "served.wenlei", "corrections.csv", "-o", "updated.wenlei"])
    assert wenlei.load("updated.wenlei").trained.origin.documents == len(corpus) + 2


@pytest.mark.parametrize("labels", [[["甲"]], [["甲"], []], [["甲"], ["甲", "乙"]]])
def test_corrections_need_one_label_for_each_text(client, labels):
    assert client.post("/corrections", json={"texts": TEXTS, "labels": labels}).status_code == 422

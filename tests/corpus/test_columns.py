"""Choosing columns, and the forms that labels take."""

import json

import pandas as pd
import pytest

from wenlei.corpus.layout import Layout
from wenlei.corpus.read import read, read_texts
from wenlei.errors import DataError


@pytest.fixture
def wide(save, pairs):
    rows = [
        (f"T{9000 + i}", f"第{i}个工单的标题", text, "售后" if i > 2 else "售前", label)
        for i, (text, label) in enumerate(pairs)
    ]
    return save("工单.csv", [("编号", "标题", "正文", "一级分类", "二级分类"), *rows])


def test_columns_by_name_or_number(wide, read_pairs, pairs):
    assert read_pairs(wide, "正文", " 二级分类") == read_pairs(wide, 3, "5") == pairs


def test_several_text_columns_are_joined(wide, pairs):
    assert read(wide, ["标题", "正文"], 5).texts[0] == f"第0个工单的标题\n{pairs[0][0]}"


def test_rival_columns_are_listed(wide, refusal):
    assert "could be the text: 标题 (第0个工单的标题), 正文" in refusal(wide)
    assert "could be the label: 一级分类 (售前), 二级分类 (物流)" in refusal(wide, "正文")
    assert 'no column "分类". Its columns are: 编号' in refusal(wide, "正文", "分类")
    assert "both the text and the label" in refusal(wide, 3, 3)


def test_the_usual_names_settle_a_rivalry(save, pairs):
    rows = [{"label": "108", "label_desc": label, "sentence": text, "keywords": text[::-1]} for text, label in pairs]
    corpus = read(save("train.json", "\n".join(map(json.dumps, rows))))
    assert corpus.layout == Layout(("sentence",), ("label",))
    assert "the text is in sentence, and the label in label" in corpus.understood[0]


def test_a_layout_brings_back_the_same_columns(wide, save, pairs):
    first = read(wide, ["标题", "正文"], ["一级分类", "二级分类"])
    assert read(wide, remembered=first.layout).labels == first.labels
    assert read_texts(wide, remembered=first.layout) == first.texts
    assert read_texts(save("lines.txt", "一行\n"), remembered=first.layout) == ["一行"]
    with pytest.raises(DataError, match="trained on the columns 标题, 正文"):
        read_texts(save("b.csv", "编号,正文\n1,只有正文\n"), remembered=first.layout)


def test_a_remembered_position_does_not_override_the_evidence(save, read_pairs, pairs):
    layout = read(save("a.csv", pairs)).layout
    assert read_pairs(save("b.csv", [row[::-1] for row in pairs]), remembered=layout) == pairs


def test_an_id_is_caught_as_the_label(save, refusal):
    assert "looks like an id" in refusal(
        save("a.csv", [("id", "text"), *((i, "一些文字") for i in range(50))]), label="id"
    )


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_labels_stay_as_typed(save, pairs, name):
    labels = ["007", "NA", "null", "无", "a b", "a,b", "1.50", "None"]
    rows = [(text, f" {label}\u3000") for (text, _), label in zip(pairs, labels, strict=True)]
    assert read(save(name, [("text", "label"), *rows])).labels == labels


def test_a_spreadsheets_numbers_are_text_without_a_point(save):
    assert read(save("a.xlsx", [("text", "label"), ("很好", 1), ("很差", 0)])).labels == ["1", "0"]
    assert read(save("b.xlsx", [("text", "label"), ("很好", 1), ("一般", 0.5)])).labels == ["1", "0.5"]
    assert read(save("c.xlsx", [("text", "label"), (12345, 1), ("很差", "其他")])).texts == ["12345", "很差"]


def test_typed_files_keep_integers(save, tmp_path):
    pd.DataFrame({"text": ["好", "差", "无"], "label": [1, 0, None]}).to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet").labels == [1, 0]
    assert read(save("a.jsonl", '{"text":"好","label":1}\n{"text":"差","label":0}')).labels == [1, 0]
    assert read(save("b.jsonl", '{"text":"好","label":1}\n{"text":"差","label":"1"}')).labels == ["1", "1"]


MULTILABEL = {
    "a.jsonl": (
        '{"text":"甲","label":["a","b"]}\n{"text":"乙","label":["b"]}\n{"text":"丙","label":[]}\n{"text":"丁"}\n',
        {},
    ),
    "separator.csv": ("text,label\n甲,a | b|a\n乙,b|\n丙,[]\n丁,\n", {"label_separator": "|"}),
    "pandas.csv": ("text,label\n甲,\"['a', 'b']\"\n乙,['b']\n丙,[]\n丁,\n", {}),
    "flags.csv": ("text,a,b\n甲,1,1\n乙,,1\n丙,0,0\n丁,,\n", {"label": ["a", "b"]}),
}


@pytest.mark.parametrize("name", MULTILABEL)
def test_an_empty_list_is_none_but_a_blank_is_unlabelled(save, name):
    content, options = MULTILABEL[name]
    corpus = read(path := save(name, content), **options)
    assert (corpus.labels, corpus.left_out, corpus.multilabel) == ([["a", "b"], ["b"], []], {"no label": 1}, True)
    assert read(path, remembered=corpus.layout).labels == corpus.labels
    assert read(path, **options, blank_is_none=True).labels == [["a", "b"], ["b"], [], []]


def test_fasttext_lines_with_several_labels(save):
    assert read(save("a.txt", "__label__a __label__b 甲\n__label__b 乙\n")).labels == [["a", "b"], ["b"]]


def test_several_label_columns_are_levels(save):
    corpus = read(save("a.csv", "text,一级,二级\n甲,售前,其他\n乙,售后,其他\n丙,售后,\n"), label=[2, 3])
    assert (corpus.labels, corpus.level_separator) == (["售前/其他", "售后/其他", "售后"], "/")
    corpus = read(save("b.csv", "text,一级,二级\n甲,售后,退/换\n乙,售前,其他\n"), label=[2, 3])
    assert (corpus.labels, corpus.level_separator) == (["售后>退/换", "售前>其他"], ">")


def test_levels_and_several_labels_combine(save):
    corpus = read(
        save("a.csv", "text,label\n甲,交往 - 会见|财经-上市\n乙,交往-道歉\n"), label_separator="|", level_separator="-"
    )
    assert (corpus.labels, corpus.level_separator) == ([["交往-会见", "财经-上市"], ["交往-道歉"]], "-")


@pytest.mark.parametrize(("label", "warned"), [("物流|退款", True), ("物流、退款", True), ("退/换货", False)])
def test_labels_that_look_joined_are_pointed_out(save, pairs, caplog, label, warned):
    assert label in read(save("a.csv", [*pairs, ("没收到货，退钱", label)])).labels
    assert ("--label-separator" in caplog.text) == warned


def test_texts_repeated_under_several_labels_are_pointed_out(save, pairs, caplog):
    read(save("a.csv", pairs + [(text, "加急") for text, _ in pairs[:4]]))
    assert "4 texts are repeated under different labels" in caplog.text

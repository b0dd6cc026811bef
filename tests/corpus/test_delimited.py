"""Untidy tables, and quotes."""

import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wenlei.corpus import decoding
from wenlei.corpus.read import read, read_texts

UNTIDY = {
    "no header": lambda rows: rows,
    "header": lambda rows: [("text", "label"), *rows],
    "header of unusual names": lambda rows: [("用户原话", "去向"), *rows],
    "pandas's numbers for a header": lambda rows: [("0", "1"), *rows],
    "title rows": lambda rows: [("三月工单汇总",), ("导出时间", "2024-03-31"), (), ("内容", "分类"), *rows],
    "title rows over unusual names": lambda rows: [("三月工单汇总", ""), ("", ""), ("用户原话", "去向"), *rows],
    "title and no header": lambda rows: [("三月工单汇总",), *rows],
    "blank rows": lambda rows: [(), ("内容", "分类"), (), *rows[:3], ("", ""), (" ",), *rows[3:]],
    "empty rows after": lambda rows: [*rows, *[("", " ")] * 30_000],
    "padded cells": lambda rows: [(" 内容", "分类\t"), *((f"\t{text}\n", f"\u3000{label} \t") for text, label in rows)],
    "tabs before each cell": lambda rows: [
        ("\t内容", "\t分类"),
        *((f"\t{text}", f"\t{label}") for text, label in rows),
    ],
    "a delimiter ends each row": lambda rows: [("内容", "分类"), *((*row, "") for row in rows)],
    "repeated header": lambda rows: [("内容", "分类"), *rows[:4], ("内容", "分类"), *rows[4:]],
    "an index, a date and a name": lambda rows: [
        ("", "提交时间", "姓名", "用户原话", "去向"),
        *((i, f"2024年3月{i % 2 + 1}日", f"王{'一二三四五六七八'[i]}", *row) for i, row in enumerate(rows)),
    ],
}


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize("form", UNTIDY)
def test_an_untidy_table_reads_as_its_clean_twin(save, read_pairs, pairs, form, name):
    assert read_pairs(save(name, UNTIDY[form](pairs))) == pairs


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
def test_line_endings(save, read_pairs, pairs, ending):
    assert read_pairs(save("a.csv", [("内容", "分类"), *pairs], lineterminator=ending)) == pairs


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('屏幕6.1"的', '屏幕6.1"的'),
        ('"满意"的服务', '"满意"的服务'),
        ('"他说"好"的"', '"他说"好"的"'),
        ('"一,二" ', "一,二"),
        ('"第一行\n第二行,""三"""', '第一行\n第二行,"三"'),
    ],
)
def test_quotes(save, read_pairs, pairs, cell, text):
    path = save("a.csv", f"内容,分类\n{cell},物流\n" + "".join(f"{text},{label}\n" for text, label in pairs))
    assert read_pairs(path) == [(text, "物流"), *pairs]


@pytest.mark.parametrize("later", ["", '屏幕6.1"的,退款\n', '"好,很好",退款\n'])
@pytest.mark.parametrize("row", ['"没有关上,物流', '没有关上,"物流'])
def test_an_unclosed_quote_never_swallows_rows(save, refusal, row, later):
    message = refusal(save("a.csv", f'内容,分类\n"两\n行",物流\n{row}\n退货,退款\n{later}'))
    assert "a.csv, row 3, opens a quote" in message


@pytest.mark.parametrize("row", ["多了,一个,逗号", "少了标签"])
def test_a_ragged_row_is_named(save, refusal, row):
    assert "a.csv, row 200004, should have 2 cells" in refusal(
        save("a.csv", "text,label\n\n \n" + "某某某某,甲\n" * 200_000 + row)
    )


def test_rows_are_numbered_as_a_spreadsheet_shows_them(save):
    corpus = read(save("a.csv", '标题\n内容,分类\n"两\n行",甲\n\n \n,甲\n没有标签,\n最后,乙\n'))
    assert (corpus.rows, corpus.left_out) == ([3, 8], {"no text": 1, "no label": 1})


def test_a_row_longer_than_a_block(save):
    long = "很长的一行\n" * (decoding.BLOCK // 5) + "完"
    assert read_texts(save("a.csv", [("text", "n"), (long, 1), ("短", 2)])) == [long, "短"]


def test_what_the_csv_module_writes_reads_back_wherever_a_block_ends(save, monkeypatch):
    @settings(max_examples=100, derandomize=True, deadline=None, database=None)
    @given(
        st.lists(st.text('好a"\n\r,;\t ', max_size=8), min_size=1, max_size=8),
        st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        st.integers(50, 70),
    )
    def check(texts, quoting, block):
        monkeypatch.setattr(decoding, "BLOCK", block)
        texts = ["好"] * 6 + texts
        path = save("a.csv", [("id", "text", "n"), *((1, text, 2) for text in texts)], quoting=quoting)
        assert read_texts(path, encoding="utf-8") == [text.strip() for text in texts]

    check()

import logging
import math
import pickle
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import rjieba
from hypothesis import given, settings
from hypothesis import strategies as st

import wenlei
from wenlei.errors import ModelFileError
from wenlei.model import file
from wenlei.text import jieba
from wenlei.text.lexicon import Lexicon
from wenlei.text.texts import Packed, Texts

SEGMENTERS = ["jieba", "fmm", "bmm", "bimm", "shortest-path", "statistical", "presegmented"]
TEXTBOOK = ["研究", "研究生", "生命", "命", "起源"]


def scanner(method, corpus=("",), normalise=None, **options):
    pipeline = wenlei.Recipe.of({"terms": {"method": method, **options}, "normalise": normalise or {}}).members[0]
    return pipeline.terms.fit(Texts(list(corpus)), pipeline.normalise)[0]


def cut(source, *texts):
    return [text.split() for text in source.prepared(Packed.of(texts)).strings()]


def words(method, text, **options):
    return cut(scanner(method, [text], **options), text)[0]


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("fmm", "研究生 命 起源"),
        ("bmm", "研究 生命 起源"),
        ("bimm", "研究 生命 起源"),
        ("shortest-path", "研究 生命 起源"),
    ],
)
def test_matching_gives_the_textbook_cuts(method, expected):
    assert words(method, "研究生命起源", dictionary=TEXTBOOK) == expected.split()


def test_matching_first_splits_at_punctuation_and_changes_of_script():
    found = words("fmm", "研，究iPhone15起源 生 命!!", dictionary=[*TEXTBOOK, "研，究", "究iphone"])
    assert found == ["研", ",", "究", "iphone15", "起源", "生", "命", "!", "!"]


def slow_forward(run, dictionary, pick):
    if not run:
        return []
    word = pick((word for word in dictionary if run.startswith(word)), key=len, default=run[0])
    return [word, *slow_forward(run[len(word) :], dictionary, pick)]


def all_cuts(run, dictionary):
    if not run:
        return [[]]
    firsts = [word for word in {run[0], *dictionary} if run.startswith(word)]
    return [[word, *rest] for word in firsts for rest in all_cuts(run[len(word) :], dictionary)]


def cost(found):
    return len(found), sum(len(word) == 1 for word in found)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.text("甲乙丙", min_size=2, max_size=4), min_size=1, max_size=12),
    st.lists(st.text("甲乙丙", max_size=12), min_size=1, max_size=6),
)
def test_matching_agrees_with_plain_slow_versions(dictionary, runs):
    for match, pick in [("longest", max), ("shortest", min)]:
        forward = [slow_forward(run, dictionary, pick) for run in runs]
        mirrored = [slow_forward(run[::-1], [word[::-1] for word in dictionary], pick) for run in runs]
        backward = [[word[::-1] for word in reversed(found)] for found in mirrored]
        both = [min(pair, key=cost) for pair in zip(backward, forward, strict=True)]
        for method, expected in [("fmm", forward), ("bmm", backward), ("bimm", both)]:
            assert cut(scanner(method, dictionary=dictionary, match=match), *runs) == expected
    for run, found in zip(runs, cut(scanner("shortest-path", dictionary=dictionary), *runs), strict=True):
        assert found in all_cuts(run, dictionary)
        assert cost(found) == min(map(cost, all_cuts(run, dictionary)))


def test_without_a_dictionary_matching_knows_the_words_of_its_training_texts():
    assert cut(scanner("fmm", ["快递没有送到"]), "快递的发票") == [["快递", "的", "发", "票"]]


def test_statistical_joins_exactly_the_neighbours_above_the_threshold(tickets):
    runs = re.findall("[一-鿿]+", "\n".join(tickets[0]))
    alone, together = Counter("".join(runs)), Counter(pair for run in runs for pair in pairwise(run))
    joined = {
        (a, b)
        for (a, b), count in together.items()
        if count >= 2 and math.log2(count * alone.total() / alone[a] / alone[b]) > 3.5
    }
    expected = [(run[0] + "".join(" " * ((a, b) not in joined) + b for a, b in pairwise(run))).split() for run in runs]
    source = scanner("statistical", runs, {"traditional": False}, threshold=3.5, min_count=2)
    assert ("发", "票") in joined
    assert cut(source, *runs) == expected


def test_jieba_cuts_each_text_of_a_batch_as_rjieba_cuts_it_alone(tickets):
    source = scanner("jieba")
    texts = [*tickets[0], "", "第一行\n第二行", "。".join(tickets[0])]
    folded = source.folding.apply(Packed.of(texts)).strings()
    assert cut(source, *texts) == [" ".join(rjieba.cut(text)).split() for text in folded]


@pytest.mark.parametrize("pos", [["n", "V"], "n,v"])
def test_jieba_keeps_the_chosen_parts_of_speech(pos):
    assert cut(scanner("jieba", pos=pos), "我爱北京的天安门", "的", "吃") == [["爱", "北京", "天安门"], [], ["吃"]]


def test_a_users_words_are_normalised_and_count_as_nouns():
    assert words("jieba", "买了云原生x1", dictionary=["雲原生Ｘ1"], pos=["n"]) == ["云原生x1"]


def test_a_frequency_of_zero_takes_a_word_out():
    assert words("fmm", "研究生命", dictionary=["研究", "研究生 0", "生命 5 n"]) == ["研究", "生命"]


def test_words_leak_neither_between_models_nor_from_rjiebas_default(monkeypatch):
    polluted = rjieba.Jieba()
    polluted.add_word("云原生", None, None)
    monkeypatch.setattr(rjieba, "cut", polluted.cut)
    before, own = scanner("jieba"), scanner("jieba", dictionary=["云原生"])
    assert cut(own, "云原生") == [["云原生"]]
    assert cut(before, "云原生") == cut(scanner("jieba", dictionary=["别的词"]), "云原生") == [["云", "原生"]]
    assert not rjieba.has_word("云原生")


def test_a_model_warns_when_rjieba_cuts_differently(tickets, monkeypatch, caplog):
    content = file.to_bytes(wenlei.train(*tickets, {"terms": "jieba"}).trained)
    file.from_bytes(content)
    assert not caplog.records
    other = rjieba.Jieba()
    other.add_word("云计算", None, "n")
    monkeypatch.setattr(jieba, "_plain_engine", lambda: other)
    monkeypatch.setattr(jieba, "_behaviour", jieba._behaviour.__wrapped__)
    file.from_bytes(content)
    assert "pip install rjieba==" in caplog.text


def test_presegmented_drops_ictclas_tags_and_filters_by_them():
    text = "研究/v 生命/n 的/u 1/2/m //w 北京/NS"
    assert words("presegmented", text) == ["研究", "生命", "的", "1/2", "/", "北京"]
    assert words("presegmented", text, pos=["n", "m"]) == ["生命", "1/2", "北京"]
    assert words("presegmented", text, pos=["ns"], normalise={"case": False}) == ["北京"]


def test_presegmented_leaves_slashes_alone_in_untagged_text():
    assert words("presegmented", "时速 300 km/h 以上") == ["时速", "300", "km/h", "以上"]


def test_presegmented_says_when_the_texts_are_not_as_expected(tickets, caplog):
    with pytest.raises(wenlei.WenleiError, match="needs tags"):
        scanner("presegmented", ["研究 生命"], pos=["n"])
    scanner("presegmented", tickets[0])
    assert "do not look cut" in caplog.text


@pytest.mark.parametrize("method", SEGMENTERS)
def test_every_segmenter_drops_stop_words_and_then_stems(method):
    source = scanner(method, stop_words=["這", "RUNNING", "flies"], stem=True)
    assert cut(source, "这 running runs", "", "fly files flies") == [["run"], [], ["fli", "file"]]


@pytest.mark.parametrize("choice", ["builtin", True])
def test_the_builtin_stop_list_keeps_negation_and_degree(choice):
    found = words("jieba", "我们的菜，不是很好吃。not the best", stop_words=choice)
    assert found == ["菜", "不是", "很", "好吃", "not", "best"]


def test_pairs_of_words_become_phrases():
    source = scanner("presegmented", ["机器 学习 很 难"], longest=2)
    assert {"机器 学习", "很 难", "学习"} <= set(source.names(range(source.width)))


@pytest.mark.parametrize("method", ["jieba", "bimm"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_a_model_holds_its_word_files(method, encoding, tickets, tmp_path):
    dictionary, stop_list = tmp_path / "词典.txt", tmp_path / "停用词.txt"
    dictionary.write_text("电子发票抬头 10 n\r\n\r\n快递\r\n", encoding)
    stop_list.write_text("我们\n的\n快递\n", encoding)
    terms = {"method": method, "dictionary": dictionary, "stop_words": str(stop_list)}
    saved = pickle.dumps(wenlei.train(*tickets, {"terms": terms}))
    dictionary.unlink()
    stop_list.unlink()
    model = pickle.loads(saved)
    assert cut(model.trained.ensemble.sources[0], "快递的电子发票抬头") == [["电子发票抬头"]]
    assert pickle.dumps(wenlei.train(*tickets, model.recipe)) == saved


@pytest.mark.parametrize(
    ("content", "problem"), [(None, "cannot read"), (b" \n", "is empty"), (bytes(range(256)) * 9, "UTF-8")]
)
def test_an_unusable_word_file_is_refused(content, problem, tmp_path):
    if content is not None:
        (tmp_path / "words.txt").write_bytes(content)
    with pytest.raises(wenlei.WenleiError, match=problem):
        wenlei.Recipe.of({"terms": {"method": "fmm", "dictionary": tmp_path / "words.txt"}})


def test_dictionary_lines_that_cannot_be_words_are_reported(caplog):
    with caplog.at_level(logging.WARNING):
        assert words("fmm", "研究", dictionary=["研究", "红 楼 梦", "长" * 49]) == ["研究"]
    assert "Left out 2" in caplog.text


@pytest.mark.parametrize("method", SEGMENTERS)
def test_no_character_is_lost_or_moved_to_another_text(method, tickets):
    texts = ["", "𠮷野家😀", "发票" * 5000, "a\0b\ud800c\r\n", " ", "快", "递"]
    expected = ["", "𠮷野家😀", "发票" * 5000, "abc", "", "快", "递"]
    assert list(map("".join, cut(scanner(method, tickets[0]), *texts))) == expected


@pytest.mark.parametrize("method", SEGMENTERS)
def test_a_word_model_does_not_depend_on_the_threads(method, tickets):
    texts, labels = (column * 8 for column in tickets)
    assert len({pickle.dumps(wenlei.train(texts, labels, {"terms": method}, threads=n)) for n in (1, 3)}) == 1


def test_a_damaged_dictionary_is_refused():
    segmenter = scanner("fmm", dictionary=TEXTBOOK).segmenter
    with pytest.raises(ModelFileError):
        replace(segmenter, dictionary=Lexicon(np.array([0x7FFF_FFFE, 1], np.uint32))).check()

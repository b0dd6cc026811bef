"""One answer for each input, in order, always."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wenlei
from wenlei import WenleiError

INVOICE, PARCEL = "发票抬头写错了，请重开发票", "快递三天没动，什么时候派送"
ANY_TEXT = st.text(st.characters() | st.characters(categories=["Cs"]) | st.sampled_from("发票快递退款 a1\0\n"))


def test_texts_get_their_labels(model):
    assert model.predict([INVOICE, PARCEL]) == ["发票开具", "物流配送"]
    assert model.predict([]) == model.rank([]) == []
    assert model.predict_proba([]).shape == (0, 6)


def test_a_text_with_nothing_known_gets_no_label_and_the_priors(model):
    texts = ["", " \n", None, float("nan"), pd.NA, "ｚｚｚ龘", "\0\ud800"]
    assert model.predict(texts) == [None] * 7
    assert model.rank(texts) == [[]] * 7
    assert model.predict_proba(texts) == pytest.approx(np.full((7, 6), 1 / 6))
    assert [record["reason"] for record in model.answer(texts[4:6]).records()] == ["empty text", "no known term"]


@settings(derandomize=True, deadline=None)
@given(st.lists(ANY_TEXT, max_size=6))
def test_any_text_gets_one_valid_answer_alone_or_in_a_batch(model, texts):
    labels, probabilities = model.predict(texts), model.predict_proba(texts)
    assert labels == [model.predict([text])[0] for text in texts] == model.answer(texts).predicted()
    assert probabilities.tolist() == [model.predict_proba([text])[0].tolist() for text in texts]
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    for label, row in zip(labels, probabilities, strict=True):
        assert label is None or row[model.labels.index(label)] == row.max()


@pytest.mark.parametrize(
    "column",
    [
        tuple,
        iter,
        lambda values: np.array(values, object),
        lambda values: pd.Series(values, index=[5, 3, 9]),
        lambda values: pd.Series(values, dtype=object),
        lambda values: pd.Series(values, dtype="category"),
        pl.Series,
        pa.array,
        lambda values: pa.array(["x", *values], pa.large_string())[1:],
        lambda values: pa.chunked_array([values[:1], values[1:]]),
        lambda values: pa.array(values).dictionary_encode(),
    ],
)
def test_any_column_of_strings_will_do(model, column):
    assert model.predict(column([INVOICE, None, PARCEL])) == ["发票开具", None, "物流配送"]


@pytest.mark.parametrize(
    "texts", [INVOICE, INVOICE.encode(), [1], [b"a"], [["a"]], {"a"}, None, pd.DataFrame({"a": ["b"]})]
)
def test_what_is_not_a_column_of_strings_is_refused(model, texts):
    with pytest.raises(WenleiError, match="must be"):
        model.predict(texts)


@pytest.mark.parametrize(
    "pair", [(7, 10**30), ("007", "NA"), (np.int64(1), np.int64(0)), (True, False), ("a\ud800", 3)]
)
def test_labels_come_back_as_given_even_after_saving(pair, tmp_path):
    wenlei.train([INVOICE, PARCEL] * 2, pair * 2).save(tmp_path / "m")
    found = wenlei.load(tmp_path / "m").predict([INVOICE, PARCEL])
    assert found == list(pair)
    assert [type(label) for label in found] == [int if isinstance(label, np.integer) else type(label) for label in pair]


def test_labels_are_matched_by_their_string_form():
    model = wenlei.train([INVOICE, "发票", PARCEL], [7, "7", 8], "linear")
    assert model.labels == [7, 8]
    assert model.evaluate([INVOICE, PARCEL], ["7", 8.0]).accuracy == 1


def test_rows_with_no_text_or_label_are_left_out(caplog):
    model = wenlei.train([INVOICE, PARCEL, " ", "退款", "登录"], ["a", "b", "c", None, ""], "linear")
    assert model.labels == ["a", "b"]
    assert "2 rows with no label" in caplog.text
    assert "1 rows with no text" in caplog.text


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (["好", "差"], ["a", "a"], 'only one label, "a"'),
        (["好", "差"], ["a"], "2 texts but 1 labels"),
        ([], [], "no labelled texts"),
        (["", " "], ["a", "b"], "Every text is empty"),
        (["\0", "\u200b"], ["a", "b"], "No term is left"),
        (["好", "差"], [0.5, 1.5], "string or an integer"),
        (["好", "差"], [{}, {}], "string or an integer"),
        ("好差", "ab", "not one string"),
    ],
)
def test_bad_training_data_gets_a_clear_error(texts, labels, cause):
    with pytest.raises(WenleiError, match=cause):
        wenlei.train(texts, labels)


@pytest.mark.parametrize("option", [{"top": 0}, {"min_confidence": 2}, {"min_confidence": "high"}, {"threads": 0}])
def test_bad_arguments_get_a_clear_error(model, option):
    with pytest.raises(WenleiError, match=next(iter(option))):
        model.rank([INVOICE], **option)


@pytest.mark.parametrize("rows", [[0, 1], [0, 1, 2, 3], [0, 0, 0, 1]])
def test_tiny_data_trains(rows):
    texts, labels = [INVOICE, PARCEL, "开发票", "快递"], ["a", "b", "a", "b"]
    model = wenlei.train([texts[row] for row in rows], [labels[row] for row in rows])
    assert model.predict(texts[:2]) == ["a", "b"]
    assert model.estimate.documents == len(rows)


def test_input_sorted_by_class_and_a_class_of_one_work(tickets):
    labels, texts = zip(*sorted(zip(tickets[1], tickets[0], strict=True)), strict=True)
    model = wenlei.train([*texts, "孤零零的例子"], [*labels, "独"])
    assert model.estimate.accuracy > 0.85
    assert model.predict(["孤零零的例子"]) == ["独"]


def test_rank_and_min_confidence_agree_with_the_probabilities(model):
    texts = [INVOICE, "这个怎么办"]
    probabilities = model.predict_proba(texts)
    for pairs, row in zip(model.rank(texts, top=99), probabilities, strict=True):
        assert [confidence for _, confidence in pairs] == sorted(row.tolist(), reverse=True)
        assert dict(pairs) == dict(zip(model.labels, row.tolist(), strict=True))
    assert model.predict(texts, min_confidence=0.9) == ["发票开具", None]
    assert [len(pairs) for pairs in model.rank(texts, min_confidence=0.9)] == [1, 0]


def test_records_and_the_table_say_the_same(model):
    answers = model.answer([INVOICE, "这个怎么办", ""], top=2, min_confidence=0.9)
    assert [{"reason": None, "best_guess": None} | row for row in answers.records()] == answers.to_arrow().to_pylist()
    assert answers.records()[1]["best_guess"] == model.predict(["这个怎么办"])[0]


def test_a_model_pickles(model, tickets):
    assert (pickle.loads(pickle.dumps(model)).predict_proba(tickets[0]) == model.predict_proba(tickets[0])).all()

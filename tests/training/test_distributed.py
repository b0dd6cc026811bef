import logging
import pickle
from contextlib import contextmanager

import numpy as np
import pyarrow as pa
import pytest
from scipy.optimize import minimize
from scipy.sparse import random_array

import wenlei
from wenlei import parallel
from wenlei.arrays import Rows
from wenlei.corpus.layout import Layout
from wenlei.features.targets import Targets
from wenlei.model import file
from wenlei.text.texts import Texts
from wenlei.training.distributed import census, partitions
from wenlei.training.distributed import train as training
from wenlei.training.distributed.lbfgs import Lbfgs
from wenlei.training.distributed.loss import Examples, Point, hinge

EXACT = {"score.tolerance": 1e-3, "score.passes": 300}


@pytest.fixture(autouse=True)
def one_text_a_batch(monkeypatch):
    """Terms that tie are ordered batch by batch, so this lets the two ways of counting be compared exactly."""
    monkeypatch.setattr(Texts.batches, "__defaults__", (1,))


def sent(value):
    return pickle.loads(pickle.dumps(value))


class Lists:
    """Partitions in this process, which pickle what a cluster would and count the passes over them."""

    def __init__(self, parts, passes=None):
        self.parts, self.passes = parts, [] if passes is None else passes

    @contextmanager
    def kept(self, work, shared):
        yield Lists([sent(list(sent(work)(iter(part), sent(shared)))) for part in self.parts], self.passes)

    def merged(self, work, shared, merge):
        self.passes.append(work)
        results = [sent(sent(work)(iter(part), sent(shared))) for part in self.parts]
        return merge(sent(merge(iter(results[start : start + 3]))) for start in range(0, len(results), 3))


def split(texts, labels, count=5):
    """Consecutive partitions, with an empty one before and after them."""
    table = pa.table({"text": pa.array(texts, pa.string()), "label": labels})
    return Lists([[], *([table[span]] for span in parallel.spans(len(table), -(-len(table) // count))), []])


def trained(parts, settings=None, recipe="linear", **options):
    model = training.train(wenlei.Recipe.of(recipe, settings), parts, **options)
    return wenlei.Model(file.from_bytes(file.to_bytes(model)))


def terms_of(model):
    source = model.trained.ensemble.sources[0]
    return dict(zip(source.names(range(source.width)), model.trained.origin.frequencies.tolist(), strict=True))


@pytest.fixture(scope="module")
def by_class(tickets):
    labels, texts = zip(*sorted(zip(*reversed(tickets), strict=True)), strict=True)
    return list(texts[60:]), list(labels[60:])  # so that one class is smaller


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"score.c": 0.05, "terms.longest": 3, "select.min_df": 2},
        {"select.method": "chi", "select.features": 300, "weight.method": "etfidf"},
        {"terms.method": "jieba", "normalise.case": False},
        {"terms.method": "fmm", "terms.dictionary": ["退款", "发票"]},
        {"score.balance": 1, "score.own": 2, "score.lift": 0.2, "score.label_names": 2},
        {"score.bayes": 1, "score.also": [{"c": 0.3, "bayes": 2, "balance": 0.5}]},
    ],
)
def test_partitions_sorted_by_class_reach_the_local_model(by_class, settings):
    local = wenlei.train(*by_class, "linear", settings=EXACT | settings)
    model = trained(split(*by_class), EXACT | settings)
    assert model.labels == local.labels
    assert list(terms_of(model).items()) == list(terms_of(local).items())
    assert model.trained.origin.sizes.tolist() == local.trained.origin.sizes.tolist()
    assert model.recipe == local.recipe
    texts = [*by_class[0], ""]
    np.testing.assert_allclose(model.predict_proba(texts), local.predict_proba(texts), atol=0.01)


def test_many_integer_labels_a_text_reach_the_local_model(by_class):
    texts = by_class[0]
    labels = [[] if row % 50 == 0 else [row // 21, 100 + len(text) % 3] for row, text in enumerate(texts)]
    local, model = wenlei.train(texts, labels, "linear", settings=EXACT), trained(split(texts, labels), EXACT)
    assert model.multilabel and model.labels == [*range(20), 100, 101, 102]
    np.testing.assert_allclose(model.predict_proba(texts), local.predict_proba(texts), atol=0.01)


def test_rows_with_no_text_or_label_are_left_out_with_a_warning(caplog):
    texts = [None, " 　", "好吃", "很好", "难吃", "没有标签", "也没有"]
    with caplog.at_level(logging.WARNING, "wenlei"):
        model = trained(split(texts, ["只有空的", "好", "好", "好", "差", None, " "], count=7))
    assert model.labels == ["好", "差"] and model.trained.origin.documents == 3
    assert model.predict(["很好吃", "难", "标签"]) == ["好", "差", None]
    assert caplog.messages == ["Left out 2 rows with no label.", "Left out 2 rows with no text."]


def test_the_model_can_be_updated_like_a_local_one(by_class):
    more = ["会员积分怎么兑换", "积分过期了", "积分可以抵现吗"], ["积分"] * 3
    local, model = wenlei.train(*by_class, "linear", settings=EXACT), trained(split(*by_class), EXACT)
    texts = ["我的积分呢", *by_class[0]]
    assert model.update(*more).predict(texts) == local.update(*more).predict(texts)


def test_the_note_counts_every_pass(by_class):
    parts = split(*by_class)
    (note,) = trained(parts).notes
    assert f"in {len(parts.passes)} passes" in note and len(parts.passes) <= 20


def test_stopping_early_is_reported(by_class):
    parts = split(*by_class)
    assert "Raise score.passes" in trained(parts, {"score.passes": 3}).notes[0]
    assert parts.passes.count(hinge) == 3


def test_threads_do_not_change_the_model(by_class):
    def content(threads):
        with parallel.limit(threads):
            return file.to_bytes(trained(split(by_class[0], [row % 40 for row in range(420)])).trained)

    assert content(1) == content(3)


def test_long_partitions_are_counted_in_blocks(by_class, monkeypatch):
    monkeypatch.setattr(partitions, "_BLOCK", 500)
    assert terms_of(trained(split(*by_class, count=2))) == terms_of(wenlei.train(*by_class, "linear"))


def test_a_vocabulary_too_large_to_send_keeps_its_frequent_terms(by_class, monkeypatch):
    monkeypatch.setattr(census, "LARGEST_MESSAGE", 30_000)
    model, local = trained(split(*by_class)), terms_of(wenlei.train(*by_class, "linear"))
    kept = terms_of(model)
    assert len(kept) < len(local) / 2 and "rarest terms were dropped" in model.notes[0]
    assert all(0.7 * df <= kept[term] <= df for term, df in local.items() if df >= 20)


def test_a_table_too_large_to_send_keeps_the_best_terms(by_class, monkeypatch):
    monkeypatch.setattr(training, "LARGEST_MESSAGE", 200 * 16 * 4)
    model = trained(split(*by_class))
    assert terms_of(model) == terms_of(wenlei.train(*by_class, "linear", settings={"select.features": 200}))
    assert "best 200 terms" in model.notes[0]


def test_doubtful_answers_fall_back_to_their_parent():
    parts = split(["苹果水果", "香蕉水果", "汽车"], ["吃-苹果", "吃-香蕉", "行-汽车"])
    assert trained(parts, layout=Layout(level_separator="-")).predict(["水果"], min_confidence=0.7) == ["吃"]


@pytest.mark.parametrize(
    ("recipe", "settings", "message"),
    [
        ("auto", {}, "held-out folds"),
        ("linear", {"decide.target_precision": 0.9}, "held-out folds"),
        ({"members": ["linear", "linear"]}, {}, "combines several"),
        ("knn", {}, "classifier knn"),
        ("linear", {"max_size": "50kB"}, "held-out folds"),
        ("linear", {"reduce.method": "lsi"}, "reduces dimensions"),
        ("linear", {"normalise.drop_duplicates": True}, "drops duplicates"),
        ("linear", {"terms.method": "statistical"}, "method statistical"),
        ("linear", {"terms.method": "fmm"}, "method fmm"),
    ],
)
def test_other_recipes_are_refused_before_any_pass(by_class, recipe, settings, message):
    parts = split(*by_class)
    with pytest.raises(wenlei.WenleiError, match=message):
        trained(parts, settings, recipe)
    assert not parts.passes


@pytest.mark.parametrize(
    ("parts", "settings", "message"),
    [
        (Lists([]), {}, "No row has both"),
        (split(["", "好"], ["甲", None]), {}, "No row has both"),
        (split(["好", "差"], ["甲", "甲"]), {}, 'only one label, "甲"'),
        (split(["好", "差"], [0.5, 1.0]), {}, "string or an integer"),
        (split(["好", "差"], [0, 1]), {"select.min_df": 2}, "No term is left"),
        (split(["好"] * 10_001, list(range(10_001))), {}, "Is that column an id"),
    ],
)
def test_unusable_data_is_refused(parts, settings, message):
    with pytest.raises(wenlei.WenleiError, match=message):
        trained(parts, settings)


def test_the_loss_and_gradient_follow_the_formula():
    random = np.random.default_rng(0)
    vectors, classes = random_array((60, 30), density=0.2, rng=random), random.integers(19, size=60)
    weights = random.normal(size=(19, 31)).astype(np.float32)
    own = random.uniform(size=19).astype(np.float32)
    losses, gradient = hinge(
        [Examples(Rows.of(vectors), Targets.of_classes(classes, 19))] * 2, Point(weights, own, 0.3)
    )
    x, signs = np.c_[vectors.toarray(), np.ones(60)], np.where(classes == np.arange(19)[:, None], 1, -1)
    shortfall = np.maximum(0, 1 - signs * (weights @ x.T))
    costs = np.where(signs > 0, own[:, None], 0.3)
    np.testing.assert_allclose(losses, 2 * (costs * shortfall**2).sum(axis=1), rtol=1e-4)
    np.testing.assert_allclose(gradient, 2 * -2 * (costs * signs * shortfall) @ x, atol=1e-3)


def test_descent_finds_the_least_of_a_badly_scaled_function_and_stays_there():
    random = np.random.default_rng(0)
    x = random.normal(size=(200, 10)) * np.geomspace(0.3, 30, 10)

    def function(weights):
        shortfall = np.maximum(0, 1 - x @ weights)
        return weights @ weights / 2 + shortfall @ shortfall, weights - 2 * shortfall @ x

    descent, losses = Lbfgs(np.zeros(10, np.float32), np.copy), []
    for _ in range(1000):
        loss, gradient = function(descent.trial)
        descent.tell(loss, gradient.astype(np.float32))
        losses.append(descent.loss)
    assert losses == sorted(losses, reverse=True)
    np.testing.assert_allclose(descent.best, minimize(function, np.zeros(10), jac=True).x, atol=1e-3)

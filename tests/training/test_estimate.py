"""Folds and metrics."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import wenlei
from wenlei.training.dataset import Dataset
from wenlei.training.folds import Folds
from wenlei.training.metrics import wilson


def test_copies_of_a_text_share_a_fold_and_classes_are_dealt_evenly(tickets):
    texts, labels = tickets
    data = Dataset.of([*texts, *(" ".join(text).upper() for text in texts)], labels * 2)
    assigned = Folds.of(data, seed=0).assigned
    assert (assigned[:480] == assigned[480:]).all()
    assert set(np.bincount(assigned * 6 + data.targets.classes)) == {32}


def test_large_data_holds_out_one_part():
    data = Dataset.of([f"文{number}" for number in range(40_000)], [0, 1] * 20_000)
    folds = Folds.of(data, seed=0)
    assert (folds.count, len(folds.held_out)) == (1, 8000)


@pytest.mark.parametrize("recipe", ["auto", {"base": "linear", "select": {"method": "chi", "features": 30}}])
def test_neither_search_nor_selection_nor_copies_flatter_random_labels(tickets, recipe):
    random = np.random.default_rng(0)
    labels = [random.integers(2, size=120).tolist() for _ in range(12)]
    models = [wenlei.train(tickets[0][:120] * 2, chance * 2, recipe, estimate=True) for chance in labels]
    assert np.mean([model.estimate.micro_precision for model in models]) < 0.53


def test_scores_equal_scikit_learns(tickets):
    texts, truth = [*tickets[0][100:], "", "发票"], [*tickets[1][100:], "物流配送", "新类别"]
    model = wenlei.train(tickets[0][:100], tickets[1][:100], "linear")
    found, names = [label or "" for label in model.predict(texts)], [*model.labels, "新类别"]
    evaluation = model.evaluate(texts, truth)
    assert evaluation.unseen == ["新类别"]
    assert evaluation.accuracy == pytest.approx(metrics.accuracy_score(truth, found))
    for mean in ("macro", "micro"):
        expected = metrics.precision_recall_fscore_support(truth, found, labels=names, average=mean, zero_division=0)
        ours = [getattr(evaluation, f"{mean}_{measure}") for measure in ("precision", "recall", "f1")]
        assert ours == pytest.approx(expected[:3])
    each = metrics.f1_score(truth, found, labels=names, average=None, zero_division=0)
    assert [score.f1 for score in evaluation.classes] == pytest.approx(each)
    assert all(low < getattr(evaluation, key) < high for key, (low, high) in evaluation.intervals.items())


def test_multi_label_scores_equal_scikit_learns(paired_tickets):
    texts, truth = paired_tickets
    model = wenlei.train(texts[:300], truth[:300])
    binarizer = MultiLabelBinarizer().fit(truth)
    true, found = binarizer.transform(truth[300:]), binarizer.transform(model.predict(texts[300:]))
    evaluation = model.evaluate(texts[300:], truth[300:])
    assert evaluation.accuracy == pytest.approx(metrics.accuracy_score(true, found))
    assert evaluation.micro_f1 == pytest.approx(metrics.f1_score(true, found, average="micro"))
    assert evaluation.macro_f1 == pytest.approx(metrics.f1_score(true, found, average="macro"))


def test_wilsons_interval_matches_a_textbook():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998, table II

"""The linear SVM, against scikit-learn's."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import LinearSVC

import wenlei
from wenlei.arrays import Rows
from wenlei.features.statistics import document_frequencies
from wenlei.features.targets import Targets
from wenlei.learners.bayes_spread import bayes_spread
from wenlei.learners.dual_descent import BIAS_SPREAD
from wenlei.learners.linear import LinearSvm, Setting
from wenlei.scorers import linear
from wenlei.training.dataset import Dataset
from wenlei.training.fit import prepare

EXACT = {"c": 1.0, "bayes": 0, "tolerance": 1e-6, "passes": 500}


@pytest.fixture(scope="module")
def task(tickets):
    data = Dataset.of(*tickets)
    return prepare(wenlei.Recipe.of("linear").members[0], data, data.everything, 0)[0]


def reference(matrix, classes, c, **options):
    svm = LinearSVC(C=c, intercept_scaling=BIAS_SPREAD**0.5, tol=1e-7, max_iter=100_000, **options)
    return svm.fit(matrix.astype(float), classes).decision_function(matrix.astype(float))


@pytest.mark.parametrize("labels", [3, 16, 17, 40])
def test_scores_equal_linear_svc(task, labels):
    classes = (task.targets.classes + 6 * np.arange(480)) % labels
    classes[:labels] = np.arange(labels)
    scorer = LinearSvm(**EXACT | {"c": 0.7}).fit(replace(task, targets=Targets.of_classes(classes, labels)))
    assert scorer.score(task.vectors) == pytest.approx(reference(task.vectors.to_scipy(), classes, 0.7), abs=1e-3)


def test_the_default_passes_come_close(task):
    expected = reference(task.vectors.to_scipy(), task.targets.classes, 1.0)
    assert np.abs(LinearSvm(c=1.0, bayes=0).fit(task).score(task.vectors) - expected).mean() < 0.03


def test_balance_is_scikit_learns_class_weight(task):
    classes = np.minimum(task.targets.classes, 2)
    scorer = LinearSvm(balance=1, **EXACT).fit(replace(task, targets=Targets.of_classes(classes, 3)))
    expected = reference(task.vectors.to_scipy(), classes, 1.0, class_weight="balanced", dual=True)
    assert scorer.score(task.vectors) == pytest.approx(expected, abs=1e-3)


def test_bayes_is_an_svm_on_features_scaled_by_their_log_count_ratio(task):
    members, present = task.targets.classes == 0, task.vectors.to_scipy().toarray() > 0
    inside, outside = present[members].sum(axis=0), present[~members].sum(axis=0)
    share = inside.sum() / present.sum()
    ratio = np.log((inside / share + 3) / (outside / (1 - share) + 3))
    spread = ratio**2 / np.average(ratio**2, weights=inside + outside)
    frequencies = document_frequencies(task.vectors, np.arange(480))
    assert bayes_spread(task.vectors, members[:, None], frequencies, 2)[:, 0] == pytest.approx(
        spread, rel=0.02, abs=0.01
    )

    expected = reference(task.vectors.to_scipy().multiply(np.sqrt(spread)).tocsr(), members, 1.0)
    assert LinearSvm(**EXACT | {"bayes": 2}).fit(task).score(task.vectors)[:, 0] == pytest.approx(expected, abs=0.01)


def test_further_settings_are_averaged(task):
    apart = [LinearSvm(c=c).fit(task).score(task.vectors) for c in (0.1, 2)]
    together = LinearSvm(c=0.1, also=(Setting(c=2),)).fit(task).score(task.vectors)
    assert together == pytest.approx(np.mean(apart, axis=0), abs=1e-3)


def test_a_labels_own_name_can_count_as_evidence():
    texts, labels = ["钱还没有回来", "请问退款和发票", "抬头写错", "请问退款和发票"], ["退款", "退款", "发票", "发票"]
    model = wenlei.train(texts, labels, "linear", settings={"score.label_names": 1})
    assert model.predict(["退款", "发票"]) == ["退款", "发票"]


def test_a_table_too_large_keeps_each_labels_largest_weights(monkeypatch):
    random = np.random.default_rng(0)
    weights, bias, vectors = random.normal(size=(50, 20)), random.normal(size=20), random.normal(size=(7, 50))
    monkeypatch.setattr(linear, "MAX_DENSE_CELLS", 10)
    monkeypatch.setattr(linear, "_SPARSE_WEIGHTS", 20 * 5)
    scorer = linear.from_weights(weights, bias)
    kept = np.where(np.abs(weights) >= np.sort(np.abs(weights), axis=0)[-5], weights, 0)
    assert isinstance(scorer, linear.SparseLinear)
    assert scorer.score(Rows.of(vectors)) == pytest.approx(vectors @ kept + bias, abs=1e-4)

"""Each classifier against scikit-learn's estimator or a worked example, and its limits."""

import re
import threading
import warnings

import numpy as np
import pytest
from scipy.sparse import csr_array, random_array
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import wenlei
from wenlei.arrays import Rows
from wenlei.errors import OptionError
from wenlei.features.targets import Targets
from wenlei.learners import svm
from wenlei.learners.adaboost import AdaBoost
from wenlei.learners.bagging import Bagging
from wenlei.learners.bayes import Bayes
from wenlei.learners.bp import BackPropagation
from wenlei.learners.estimators import scikit_learn
from wenlei.learners.knn import Knn
from wenlei.learners.learner import Task
from wenlei.learners.least_squares import LeastSquares
from wenlei.learners.maxent import MaxEnt
from wenlei.learners.perceptron import Perceptron
from wenlei.learners.rocchio import Rocchio
from wenlei.learners.tree import DecisionTree
from wenlei.scorers import linear
from wenlei.scorers.scorer import NO_EVIDENCE, Names

NAMES = Names(lambda features: ["甲乙丙丁"[feature] for feature in features], ["A", "B", "C"])


def rows(values):
    return Rows.of(csr_array(values if hasattr(values, "tocsr") else np.array(values, np.float32)))


def fitted(learner, vectors, classes):
    targets = Targets.of_classes(np.asarray(classes), int(max(classes)) + 1)
    return learner.fit(Task(rows(vectors), targets, NAMES, 0, None))


class Problem:
    """Sparse unit vectors, in which each label favours some features."""

    def __init__(self, labels):
        random = np.random.default_rng(labels)
        classes = np.arange(260) % labels
        chances = 0.08 + 0.4 * (np.arange(60) % labels == classes[:, None])
        values = random.random(chances.shape) * (random.random(chances.shape) < chances)
        values[:, 0] += 0.1
        vectors = csr_array((values / np.linalg.norm(values, axis=1, keepdims=True)).astype(np.float32))
        self.train, self.test, self.classes, self.truth = vectors[:200], vectors[200:], classes[:200], classes[200:]

    def scores(self, learner):
        return fitted(learner, self.train, self.classes).score(rows(self.test))

    def reference(self, estimator):
        return estimator.fit(self.train, self.classes)


@pytest.fixture(params=[2, 4, 20], ids="{} labels".format)
def problem(request):
    return Problem(request.param)


def assert_same_margins(scores, margins, tolerance=1e-3):
    np.testing.assert_allclose(scores if margins.ndim > 1 else scores[:, 1], margins, atol=tolerance)


def assert_same_probabilities(scores, probabilities):
    np.testing.assert_allclose(softmax(scores, axis=1), probabilities, atol=2e-3)


@pytest.mark.parametrize(
    ("model", "estimator"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB), ("complement", ComplementNB)]
)
def test_bayes_gives_scikit_learns_probabilities(problem, model, estimator):
    expected = problem.reference(estimator(alpha=0.3)).predict_proba(problem.test)
    assert_same_probabilities(problem.scores(Bayes(model, 0.3)), expected)


def test_maxent_gives_the_probabilities_of_converged_logistic_regression(problem):
    expected = problem.reference(LogisticRegression(C=5, tol=1e-7)).predict_proba(problem.test)
    assert_same_probabilities(problem.scores(MaxEnt(c=5, tolerance=1e-6, passes=500)), expected)


def test_least_squares_gives_the_ridge_fit(problem):
    ridge = RidgeClassifier(0.5).fit(problem.train.toarray(), problem.classes)
    assert_same_margins(problem.scores(LeastSquares(0.5, 1e-7)), ridge.decision_function(problem.test))


@pytest.mark.parametrize("average", [False, True])
def test_the_perceptron_gives_scikit_learns_margins(average):
    problem = Problem(2)
    rule = {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "eta0": 1, "tol": None}
    reference = problem.reference(SGDClassifier(**rule, max_iter=5, average=average, random_state=0))
    assert_same_margins(problem.scores(Perceptron(5, average)), reference.decision_function(problem.test))


@pytest.mark.parametrize("similarity", ["dot", "cosine", "correlation"])
def test_rocchio_on_a_worked_example(similarity):
    # The means are (2, 1, 0) and (0, 0, 2). A prototype is 2.5 times its own, less the other.
    vectors, prototypes = [[1, 2, 0], [3, 0, 0], [0, 0, 2]], np.array([[5, 2.5, -2], [-2, -1, 5]])
    text = np.array([1.0, 0, 0])
    expected = {
        "dot": [5, -2],
        "cosine": [5 / 35.25**0.5, -2 / 30**0.5],
        "correlation": np.corrcoef(text, prototypes)[0, 1:] * np.linalg.norm(text - text.mean()),
    }[similarity]
    scorer = fitted(Rocchio(2.5, 1, similarity), vectors, [0, 0, 1])
    np.testing.assert_allclose(scorer.score(rows([text]))[0], expected, atol=1e-3)


def test_knn_shares_are_sums_of_similarities(problem):
    reference = KNeighborsClassifier(7, weights=lambda distances: 1 - distances, metric="cosine")
    shares = problem.reference(reference).predict_proba(problem.test)
    assert_same_probabilities(problem.scores(Knn(7)), (shares + 0.1 / shares.shape[1]) / 1.1)


def test_knn_has_no_evidence_below_its_threshold():
    scorer = fitted(Knn(2, "dot", threshold=1.0), [[1, 0, 0], [0, 1, 0]], [0, 1])
    scores = scorer.score(rows([[1.5, 0, 0], [0.9, 0.9, 0], [0, 0, 1]]))
    assert (scores == NO_EVIDENCE).all(axis=1).tolist() == [False, True, True]


def test_knn_names_its_neighbours_labels_and_shared_terms():
    scorer = fitted(Knn(3, "dot"), [[2, 1, 0], [0, 1, 0], [0, 0, 1]], [0, 1, 1])
    assert scorer.reasons(rows([[1, 1, 0]]), 0, NAMES) == [
        "1 of the 2 nearest training texts: A",
        'A, similarity 3.00, sharing "甲", "乙"',
        'B, similarity 1.00, sharing "乙"',
    ]


@pytest.mark.parametrize("precomputed", [0, 1000])
@pytest.mark.parametrize(("kernel", "degree"), [("rbf", 1), ("polynomial", 1), ("polynomial", 3)])
def test_a_kernel_svm_scores_the_least_of_scikit_learns_pairwise_margins(
    problem, kernel, degree, precomputed, monkeypatch
):
    monkeypatch.setattr(svm, "_PRECOMPUTED", precomputed)
    reference = SVC(C=2, kernel=kernel[:4], degree=degree, gamma=0.7, coef0=1, decision_function_shape="ovo")
    margins, labels = problem.reference(reference).decision_function(problem.test), problem.classes.max() + 1
    if labels > 2:
        pairs, (first, second) = np.full((len(margins), labels, labels), np.inf), np.triu_indices(labels, 1)
        pairs[:, first, second], pairs[:, second, first] = margins, -margins
        margins = pairs.min(axis=2)
    assert_same_margins(problem.scores(svm.Svm(kernel, 2, degree, 0.7, 1)), margins, 5e-3)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (
            {"activation": "sigmoid", "solver": "sgd", "rate": 0.1, "batch": 32, "penalty": 1e-4},
            {"activation": "logistic", "solver": "sgd", "learning_rate_init": 0.1, "batch_size": 32},
        ),
        ({"rate": 0.001, "penalty": 0.1}, {"alpha": 0.1}),
        ({"rate": 0.001, "activation": "tanh", "penalty": 1e-4}, {"activation": "tanh"}),
    ],
    ids=["classic", "adam", "tanh"],
)
def test_bp_gives_the_probabilities_of_scikit_learns_network(problem, ours, theirs):
    network = MLPClassifier((64,), random_state=np.random.RandomState(0), **theirs)
    for _ in range(8):
        network.partial_fit(problem.train, problem.classes, classes=np.unique(problem.classes))
    assert_same_probabilities(problem.scores(BackPropagation(epochs=8, **ours)), network.predict_proba(problem.test))


def test_a_tree_gives_its_leaves_smoothed_shares(problem):
    tree = problem.reference(DecisionTreeClassifier(ccp_alpha=1.5 / 200, random_state=0))
    shares, sizes = tree.predict_proba(problem.test), tree.tree_.n_node_samples[tree.apply(problem.test), None]
    assert_same_probabilities(problem.scores(DecisionTree()), (shares * sizes + 1 / shares.shape[1]) / (sizes + 1))


def test_a_tree_prints_its_rules_and_a_texts_path():
    scorer = fitted(
        DecisionTree(), [[1, 0, 1], [1, 1, 1]] * 5 + [[0, 1, 1]] * 4 + [[0, 0, 1]] * 3, [0] * 10 + [1] * 4 + [2] * 3
    )
    assert scorer.rules(NAMES, 5) == [
        'if "甲" then A (texts: 10)',
        'if "乙" and not "甲" then B (texts: 4)',
        'if none of ("甲", "乙") then C (texts: 3)',
    ]
    assert scorer.reasons(rows([[0, 1, 0]]), 1, NAMES) == ['if "乙" and not "甲" then B (texts: 4)']


def test_a_tree_over_weights_prints_its_thresholds():
    scorer = fitted(DecisionTree(), [[0.2]] * 3 + [[0.6]] * 4, [0] * 3 + [1] * 4)
    assert scorer.rules(NAMES, 1) == ['if "甲" > 0.4 then B (texts: 4)']


def test_adaboost_votes_as_scikit_learns(problem):
    tree = DecisionTreeClassifier(max_leaf_nodes=8, max_features="sqrt")
    booster = problem.reference(AdaBoostClassifier(tree, n_estimators=12, learning_rate=0.5, random_state=0))
    votes = sum(
        say * np.eye(booster.n_classes_)[tree.predict(problem.test)]
        for tree, say in zip(booster.estimators_, booster.estimator_weights_, strict=False)
    )
    scores = problem.scores(AdaBoost(rounds=12, leaves=8))
    np.testing.assert_allclose(scores / scores.sum(axis=1)[:, None], votes / votes.sum(axis=1)[:, None], atol=1e-5)
    assert (scores.argmax(axis=1) == booster.predict(problem.test)).all()


def test_logistic_boosting_gives_scikit_learns_probabilities(problem):
    shape = {"max_leaf_nodes": 4, "max_depth": None, "max_features": "sqrt"}
    booster = GradientBoostingClassifier(**shape, n_estimators=5, learning_rate=0.5, init="zero", random_state=0)
    expected = problem.reference(booster).predict_proba(problem.test)
    assert_same_probabilities(problem.scores(AdaBoost("logistic", rounds=5, leaves=4)), expected)


def test_bagging_averages_its_trees_and_beats_one_of_them():
    problem = Problem(4)
    one, many = (problem.scores(Bagging(trees, "all")) for trees in (1, 30))
    np.testing.assert_allclose(many.sum(axis=1), 1, atol=1e-5)
    assert (many.argmax(axis=1) == problem.truth).sum() > (one.argmax(axis=1) == problem.truth).sum()


def test_a_vote_follows_the_majority_of_its_members(tickets):
    (texts, labels), members = tickets, ["knn", "tree", "perceptron"]
    models = [wenlei.train(texts[:90], labels[:90], member) for member in members]
    vote = wenlei.train(texts[:90], labels[:90], {"combine": "vote", "members": members})
    ballots = list(zip(*(model.predict(texts[90:]) for model in models), strict=True))
    split = [(row, ballot) for row, ballot in enumerate(ballots) if len(set(ballot)) == 2 and None not in ballot]
    answers = vote.predict(texts[90:])
    assert len(split) > 20
    assert all(ballot.count(answers[row]) == 2 for row, ballot in split)


@pytest.mark.parametrize(
    "learner", [Bayes(), Rocchio(), LeastSquares(), Perceptron()], ids=lambda it: type(it).__name__
)
def test_past_the_dense_limit_a_linear_method_keeps_its_answers(learner, monkeypatch):
    problem = Problem(20)
    whole = problem.scores(learner).argmax(axis=1)
    monkeypatch.setattr(linear, "MAX_DENSE_CELLS", 1)
    monkeypatch.setattr(linear, "_SPARSE_WEIGHTS", 20 * 50)
    assert isinstance(fitted(learner, problem.train, problem.classes), linear.SparseLinear)
    assert (problem.scores(learner).argmax(axis=1) == whole).mean() > 0.9


@pytest.mark.parametrize(
    "learner",
    [MaxEnt(), BackPropagation(), DecisionTree(), Bagging(), AdaBoost(), svm.Svm("rbf")],
    ids=lambda it: type(it).__name__,
)
def test_a_method_that_needs_a_table_too_large_refuses_with_its_limit(learner):
    vectors = random_array((40_000, 40_000), density=1e-5, dtype=np.float32, rng=0)
    with pytest.raises(OptionError, match=r"(limit is|at most) [\d,]+"):
        fitted(learner, vectors, np.arange(40_000) % 2000)


@pytest.mark.parametrize(
    ("learner", "advice"),
    [
        (svm.Svm("polynomial", degree=10, gamma=1e6), "Lower score.gamma"),
        (BackPropagation(solver="sgd", rate=1e9), "diverged"),
    ],
)
def test_settings_that_overflow_are_refused(learner, advice):
    with pytest.raises(OptionError, match=re.escape(advice)):
        Problem(4).scores(learner)


def test_ctrl_c_stops_a_network_instead_of_leaving_it_half_trained(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Problem(2).scores(BackPropagation())


def test_fits_that_overlap_in_threads_leave_the_warning_filters_as_they_were():
    before, entered, release = list(warnings.filters), threading.Event(), threading.Event()

    def fit():
        with scikit_learn():
            entered.set()
            release.wait()

    thread = threading.Thread(target=fit)
    with scikit_learn():
        thread.start()
        entered.wait()
    release.set()
    thread.join()
    assert warnings.filters == before

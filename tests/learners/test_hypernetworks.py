"""The hyperedge scorer and the two hypernetworks, against plain versions on dense arrays."""

from contextlib import contextmanager

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array

import wenlei
from wenlei import progress
from wenlei.arrays import Rows
from wenlei.features.targets import Targets
from wenlei.learners import hypernetwork, weighted_hypernetwork
from wenlei.learners.edges import draw_edges
from wenlei.learners.hypernetwork import Hypernetwork, Population
from wenlei.learners.learner import Task
from wenlei.learners.weighted_hypernetwork import Objective, WeightedHypernetwork, appeal
from wenlei.scorers.hyperedges import NO_VERTEX, Hyperedges
from wenlei.scorers.scorer import NO_EVIDENCE, Names

NAMES = Names(lambda features: [f"w{feature}" for feature in features], ["A", "B", "C"])


def rows(dense):
    return Rows.of(csr_array(np.array(dense, np.float32)))


def problem(sizes=(50, 50, 50), features=30, usual=0.15, telling=0.4, seed=0):
    """Each class favours every third feature. Returns the task, and its documents and classes as arrays."""
    random, classes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    chances = np.where(np.arange(features) % len(sizes) == classes[:, None], telling, usual)
    dense = random.random(chances.shape) < chances
    return Task(rows(dense), Targets.of_classes(classes, len(sizes)), NAMES, seed, None), dense, classes


def matches(table, dense):
    """Shape (edges, documents)."""
    return np.array(
        [dense[:, edge[edge >= 0]].all(1) & ~dense[:, ~edge[(edge < 0) & (edge != NO_VERTEX)]].any(1) for edge in table]
    )


def scorer(edges, labels, weights, tally):
    table = np.array([edge + [NO_VERTEX] * (6 - len(edge)) for edge in edges], np.int32)
    return Hyperedges.of(table, np.array(labels), np.array(weights), 3, tally)


def test_a_label_s_probability_is_its_share_of_the_votes():
    edges = scorer([[0], [0, ~1], [0, 2], [~3]], [0, 0, 1, 1], [1, 1, 1, 1], "votes")
    scores = edges.score(rows([[1, 0, 0, 0], [1, 1, 1, 0], [0, 0, 0, 1]]))
    shares = np.exp(scores[:2]) / np.exp(scores[:2]).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(shares, [[2 / 3, 1 / 3, 0], [1 / 3, 2 / 3, 0]], atol=1e-3)
    assert (scores[2] == NO_EVIDENCE).all()


def test_totals_over_several_words_of_documents_are_those_of_plain_matching():
    task, dense, classes = problem()
    random, sources = np.random.default_rng(0), np.arange(150)
    table, weights = draw_edges(task.vectors, sources, 1, 3, 5, random), random.random(150) + 0.1
    expected = matches(table, dense).T @ (np.eye(3)[classes] * weights[:, None])
    totals = Hyperedges.of(table, classes, weights, 3, "logits").totals(task.vectors)
    np.testing.assert_allclose(totals, expected, rtol=1e-5)


def test_edges_read_as_rules_and_those_with_the_same_words_as_one():
    edges = scorer([[0, ~1], [0, ~2, ~3, ~4, ~5], [1, 2], [3]], [0, 0, 1, 0], [1, 2, 0.5, 2.5], "logits")
    first = "w0 -w2 -w3 -w4 (1 more absent) -> A (weight 3, with 1 like it)"
    assert edges.rules(NAMES, 2) == [first, "w1 w2 -> B (weight 0.5)"]
    assert edges.reasons(rows([[1, 0, 0, 1, 0, 0]]), 0, NAMES) == ["w3 -> A (weight 2.5)", "w0 -w1 -> A (weight 1)"]


def test_a_fresh_edge_draws_evenly_from_all_features_and_matches_its_source():
    task, dense, _ = problem()
    population = Population(task, 40, 6, np.random.default_rng(0))
    features = np.maximum(population.table, ~population.table)
    assert (np.diff(np.sort(features), axis=1) > 0).all()
    assert (dense[population.sources[:, None], features] == (population.table >= 0)).all()
    np.testing.assert_allclose(np.bincount(features.ravel()), 6000 * 6 / 30, rtol=0.12)


def test_a_generation_is_the_paper_s():
    task, dense, classes = problem()
    population = Population(task, 10, 5, np.random.default_rng(0))
    for _ in range(3):
        matched = matches(population.table, dense)
        votes = matched.T.astype(int) @ np.eye(3)[population.labels]
        wrong = (votes.argmax(axis=1) != classes) | (votes.sum(axis=1) == 0)
        bits = population.wrong()
        assert np.unpackbits(bits.view(np.uint8), bitorder="little").tolist() == [*wrong, *[0] * 42]
        gains = matched * np.where(population.labels[:, None] == classes, 2, -1)
        fitness = list(zip(gains[:, wrong].sum(axis=1), gains[:, ~wrong].sum(axis=1), strict=True))
        weakest = population.weakest(400, bits)
        assert len(set(weakest)) == 400
        assert sorted(fitness[edge] for edge in weakest) == sorted(fitness)[:400]
        population.redraw(weakest)


def test_evolution_lowers_the_error_and_ends_as_the_cap_shrinks():
    task, _, _ = problem(telling=0.3)
    edges, history = Hypernetwork(order=4).evolve(task)
    assert len(edges.labels) == 1500
    assert history[-1].error < 0.75 * history[0].error
    replaced = np.array([generation.replaced for generation in history])
    assert replaced[0] == int(0.8 * history[0].error * 1500)
    assert (replaced[1:] <= 0.8 * replaced[:-1]).all()
    assert replaced[-1] == 0


def test_the_literal_cap_rule_goes_on_until_the_iteration_limit():
    task, _, _ = problem(telling=0.3)
    history = Hypernetwork(order=2, shrink="when-exceeded", iterations=40).evolve(task)[1]
    assert len(Hypernetwork(order=2).evolve(task)[1]) < len(history) == 41
    assert history[-2].replaced > 0


def test_the_order_comes_from_the_density_and_sparse_texts_get_one_present_term():
    dense = Hypernetwork().fit(problem(features=90, usual=0.1, telling=0.1)[0])
    assert set(np.diff(dense.offsets)) <= {19, 20, 21}
    sparse = Hypernetwork().fit(problem(features=600, usual=0.001, telling=0.01)[0])
    assert (np.add.reduceat(sparse.vertices >= 0, sparse.offsets[:-1]) == 1).all()


def test_a_small_class_is_not_outvoted():
    edges = Hypernetwork().fit(problem((400, 20), telling=0.5)[0])
    test, _, classes = problem((100, 100), telling=0.5, seed=1)
    assert (edges.score(test.vectors).argmax(axis=1) == classes)[100:].mean() > 0.6


def test_many_documents_are_sampled_aloud_and_every_label_stays(monkeypatch, caplog):
    monkeypatch.setattr(hypernetwork, "_MOST_BITS", 10 * 50**2)
    with caplog.at_level("INFO", "wenlei"):
        edges = Hypernetwork().fit(problem((300, 300, 1))[0])
    assert set(edges.labels) == {0, 1, 2}
    assert len(edges.labels) < 600
    assert "sample of 50 of the 601" in caplog.text


def test_a_term_s_appeal_is_the_root_of_its_chi_where_it_speaks_for_the_class():
    classes = np.repeat(np.arange(4), 10)
    dense = np.zeros((40, 2))
    dense[[*range(6), 10, 11], 0] = dense[:9, 1] = 1  # the check values' terms g and e
    task = Task(rows(dense), Targets.of_classes(classes, 4), NAMES, 0, None)
    found = task.vectors._replace(values=appeal(task)).to_scipy().toarray()
    np.testing.assert_allclose(found[[0, 0, 10], [0, 1, 0]], [13.3333**0.5, 34.8387**0.5, 1e-6], rtol=1e-4)


def test_the_weights_objective_and_its_gradient():
    task, dense, classes = problem((25, 25, 25))
    random = np.random.default_rng(0)
    table, weights = draw_edges(task.vectors, np.arange(75), 1, 2, 3, random), random.random(75)
    matched, scale = matches(table, dense), 1 / np.sqrt(np.maximum(dense.sum(axis=1, keepdims=True), 1))

    def plain(weights):
        logits = scale * (matched.T @ (np.eye(3)[classes] * weights[:, None]))
        return (np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(75), classes]).sum() + 0.15 * weights @ weights

    value, gradient = Objective(task, table, task.targets.classes, 0.3)(weights)
    assert value == pytest.approx(plain(weights))
    np.testing.assert_allclose(gradient, approx_fprime(weights, plain), atol=1e-4)


def test_weighted_edges_learn_what_no_single_term_tells():
    dense = np.array([[1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]] * 10)
    classes = np.array([0, 0, 1, 1] * 10)
    task = Task(rows(dense), Targets.of_classes(classes, 2), NAMES, 0, None)
    assert (WeightedHypernetwork(absent=0).fit(task).score(task.vectors).argmax(axis=1) == classes).all()


def test_edges_beyond_the_room_for_their_matches_are_left_out(monkeypatch):
    monkeypatch.setattr(weighted_hypernetwork, "_MOST_MATCHES", 500)
    task, dense, _ = problem()
    edges = WeightedHypernetwork().fit(task)
    table = np.split(edges.vertices, edges.offsets[1:-1])
    assert 0 < matches(table, dense).sum() <= 500


@pytest.mark.parametrize(
    ("recipe", "shown"), [("hypernetwork", "edges replaced"), ("hypernetwork-weighted", "error"), ("ron", "nodes")]
)
def test_training_shows_its_progress(tickets, recipe, shown):
    statuses = []

    @contextmanager
    def display(description, total):
        yield lambda steps=1, status="": statuses.append(status)

    with progress.shown_on(display):
        wenlei.train(*tickets, recipe)
    assert any(status.startswith("error ") and shown in status for status in statuses)

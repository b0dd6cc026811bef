"""RON against its formulas on dense arrays, and on data built to make nodes grow, merge and go."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.sparse import csr_array
from sklearn.linear_model import Ridge

import wenlei
from wenlei.arrays import Rows
from wenlei.features.targets import Targets
from wenlei.learners.learner import Task
from wenlei.learners.online_network import OnlineNetwork, Settings
from wenlei.learners.ron import Ron, usual_radius
from wenlei.scorers.rbf import RbfNetwork
from wenlei.scorers.scorer import Names

SETTINGS = Settings(radius=1.0, error=0.5, window=5, idle=1000, nodes=50)


def unit(dense):
    return np.array(dense, float) / np.linalg.norm(dense, axis=1, keepdims=True)


def rows(dense):
    return Rows.of(csr_array(np.array(dense, np.float32)))


def online(dense, classes, start=None, **changes):
    targets = Targets.of_classes(np.array(classes), max(2, max(classes) + 1))
    return OnlineNetwork(rows(dense), targets.rows, SETTINGS._replace(**changes), start)


def network(centres, widths, weights, bias=(0.5, 0.5)):
    parts = (np.transpose(centres), widths, weights, bias)
    return RbfNetwork(*(np.array(part, np.float32, order="C") for part in parts), 1.0)


def activations(x, centres, widths):
    return np.exp(-((x[:, None] - centres) ** 2).sum(axis=2) / widths**2)


def topics(documents, labels=3, features=24, seed=0):
    random, classes = np.random.default_rng(seed), np.arange(documents) % labels
    counts = random.poisson(np.where(np.arange(features) % labels == classes[:, None], 1.0, 0.15))
    counts[np.arange(documents), classes] += 1
    return unit(counts), classes


def plain_ron(x, y, settings, rate, start):
    """The method step by step, with no caches. Returns the network and how often each thing happened."""
    c, r, w = (list(part.astype(float)) for part in (start.centres.T, start.widths, start.weights))
    radius, used, b = settings.radius, [-1] * len(c), start.bias.astype(float)
    events = {"grown": 0, "merged": 0, "deleted": 0}

    def remove(node):
        for part in (c, r, w, used):
            del part[node]

    def nearest(node):
        return min((np.linalg.norm(c[node] - other), k) for k, other in enumerate(c) if k != node)

    for t in range(len(x)):
        window = slice(max(0, t + 1 - settings.window), t + 1)
        phi = activations(x[window], np.reshape(c, (-1, x.shape[1])), np.array(r))
        e = y[window] - b - phi @ np.reshape(w, (-1, len(b)))
        distances = np.array([np.linalg.norm(x[t] - centre) for centre in c])
        if np.linalg.norm(e[-1]) > settings.error and distances.min() > radius:
            for part, value in zip((c, r, w, used), (x[t], distances.min(), e[-1], t), strict=True):
                part.append(value)
            events["grown"] += 1
        else:
            beta, near = 2 * np.arange(1, len(e) + 1) / (len(e) * (len(e) + 1)), distances.argmin()
            for j in {near, *np.flatnonzero(distances <= radius)}:
                q, away = beta * (e @ w[j]) * phi[:, j], x[window] - c[j]
                c[j], w[j] = c[j] + rate * 0.5 * 2 / r[j] ** 2 * q @ away, w[j] + rate * 0.2 * beta * phi[:, j] @ e
                r[j] = np.clip(r[j] + rate * 0.05 * 2 / r[j] ** 3 * q @ (away**2).sum(1), radius / 10, radius * 10)
                used[j] = t
            b = b + rate * 0.02 * beta @ e
            gap, other = nearest(near) if len(c) > 1 else (np.inf, None)
            if (
                gap < 0.3 * radius
                and nearest(other)[1] == near
                and abs(r[near] - r[other]) <= 0.1 * max(r[near], r[other])
            ):
                c[near], r[near], w[near] = (c[near] + c[other]) / 2, (r[near] + r[other]) / 2, w[near] + w[other]
                remove(other)
                events["merged"] += 1
        for node in reversed(range(len(c))):
            if t - used[node] > settings.idle:
                remove(node)
                events["deleted"] += 1
    return np.array(c), np.array(r), np.array(w), b, events


@pytest.mark.parametrize(("radius", "idle"), [(0.8, 25), (1.1, 12)])
def test_the_cached_updates_give_the_plain_method_s_network(radius, idle):
    x, classes = topics(1500, labels=6, features=48)
    twins = np.repeat(x[:4], 2, axis=0) + np.random.default_rng(0).normal(0, 0.01, (8, 48))
    start = network(twins, np.full(8, 1.2), np.eye(6)[np.arange(8) // 2] / 3, np.full(6, 0.1))
    learner, settings = online(x, classes, start, radius=radius, idle=idle), SETTINGS._replace(radius=radius, idle=idle)
    for part in np.array_split(np.arange(1500), 7):
        learner.learn(part, 0.9)
    centres, widths, weights, bias, events = plain_ron(x, np.eye(6)[classes], settings, 0.9, start)
    assert all(events.values())
    assert learner.nodes == len(widths)
    expected = bias + activations(x, centres, widths) @ weights
    np.testing.assert_allclose(learner.network().outputs(rows(x)), expected, atol=1e-3)


def test_a_step_follows_the_numerical_gradient_of_the_window_s_loss():
    random = np.random.default_rng(0)
    x, classes = unit(random.random((5, 4))), np.array([0, 1, 1, 0, 1])
    start = network([[1, 0, 0, 0], [0, 1, 0, 0.2], [0, 0.1, 1, 0]], [0.9, 1.2, 1.6], random.normal(size=(3, 2)))
    learner = online(x, classes, start, radius=2.0)
    learner.learn(np.arange(4), rate=0)
    learner.learn(np.array([4]))

    def flat(rbf):
        return np.concatenate([rbf.centres.T.ravel(), rbf.widths, rbf.weights.ravel(), rbf.bias]).astype(float)

    def loss(values):
        centres, widths, weights, bias = np.split(values, [12, 15, 21])
        errors = np.eye(2)[classes] - bias - activations(x, centres.reshape(3, 4), widths) @ weights.reshape(3, 2)
        return 0.5 * np.arange(1, 6) / 15 @ (errors**2).sum(axis=1)

    rates = np.repeat([0.5, 0.05, 0.2, 0.02], [12, 3, 6, 2])
    np.testing.assert_allclose(
        (flat(start) - flat(learner.network())) / rates, approx_fprime(flat(start), loss), atol=2e-5
    )


def test_a_far_sample_with_a_large_error_becomes_a_node_that_cancels_it():
    learner = online(np.eye(3), [0, 1, 1])
    learner.learn(np.array([0, 1]))
    grown = learner.network()
    np.testing.assert_allclose(grown.centres.T, np.eye(3)[:2])
    np.testing.assert_allclose(grown.widths, [1, np.sqrt(2)])
    np.testing.assert_allclose(grown.outputs(rows(np.eye(3)[1:2])), [[0, 1]], atol=1e-6)


@pytest.mark.parametrize(
    ("second", "changes"),
    [([1, 0.5], {}), ([0, 1], {"error": 1.0}), ([0, 1], {"nodes": 1})],
    ids=["near", "small error", "full"],
)
def test_no_node_grows_otherwise(second, changes):
    learner = online(unit([[1, 0], second]), [0, 1], **changes)
    learner.learn(np.array([0, 1]))
    assert learner.nodes == 1


@pytest.mark.parametrize(("offset", "width", "nodes"), [(0.2, 1.05, 2), (0.4, 1.05, 3), (0.2, 1.2, 3)])
def test_only_close_nodes_of_like_width_merge(offset, width, nodes):
    start = network([[1, 0, 0], [1, offset, 0], [0, 0, 1]], [1, width, 1], [[0.2, -0.1], [0.3, -0.2], [0, 1]])
    learner = online(np.eye(3), [0, 1, 1], start)
    learner.learn(np.array([0]), rate=0)
    assert learner.nodes == nodes
    if nodes == 2:
        merged = learner.network()
        np.testing.assert_allclose(merged.centres.T, [[1, 0.1, 0], [0, 0, 1]], atol=1e-6)
        np.testing.assert_allclose(merged.widths, [1.025, 1], atol=1e-6)
        np.testing.assert_allclose(merged.weights, [[0.5, -0.3], [0, 1]], atol=1e-6)


def test_a_node_is_deleted_once_it_has_been_idle_too_long():
    learner = online(np.eye(2), [0, 1], idle=10)
    learner.learn(np.array([0] + [1] * 10), rate=0)
    assert learner.nodes == 2
    learner.learn(np.array([1] * 50), rate=0)
    np.testing.assert_allclose(learner.network().centres.T, [[0, 1]])


def test_many_active_nodes_do_not_overshoot():
    x, classes = topics(300, labels=2)
    start = network(unit(np.random.default_rng(0).random((50, 24)) ** 4), np.full(50, 5.0), np.zeros((50, 2)))
    learner = online(x, classes, start, radius=1.4, window=1)
    learner.learn(np.arange(300))
    assert np.abs(learner.network().outputs(rows(x))).max() < 5


def test_the_refit_is_ridge_regression_on_the_activations():
    x, classes = topics(200)
    task = Task(rows(x), Targets.of_classes(classes, 3), None, 0, None)
    plain, refit = Ron().fit(task), Ron(refit=True).fit(task)
    phi = activations(x, plain.centres.T, plain.widths)
    np.testing.assert_allclose(refit.outputs(rows(x)), Ridge(0.1).fit(phi, np.eye(3)[classes]).predict(phi), atol=1e-4)


def test_neither_the_length_of_vectors_nor_zero_vectors_matter():
    x, classes = topics(100)
    task = Task(rows(x), Targets.of_classes(classes, 3), None, 0, None)
    padded = replace(task, vectors=rows([*(4 * x), np.zeros(24)]), targets=Targets.of_classes(np.append(classes, 0), 3))
    np.testing.assert_allclose(Ron().fit(padded).score(rows(2 * x)), Ron().fit(task).score(rows(x)), atol=1e-5)


@pytest.mark.parametrize(
    ("dense", "radius"), [(np.eye(9), 1.3), (np.ones((9, 4)), 1.3), (np.eye(8) + 1, (2 / 11) ** 0.5)]
)
def test_the_radius_is_the_usual_distance_within_limits(dense, radius):
    assert usual_radius(rows(unit(dense)), np.random.default_rng(0)) == pytest.approx(radius, abs=1e-3)


def test_reasons_name_the_nodes_that_spoke_and_the_terms_that_they_heard():
    rbf = network([[1, 0, 0], [0, 1, 0]], [1, 1], [[1, 0], [0, 2]])
    names = Names(lambda features: [["发票", "快递", "的"][feature] for feature in features], ["开票", "物流"])
    assert rbf.reasons(rows([[0, 1, 0]]), 1, names) == ["node 2 adds 1.73 at an activation of 1.00, through 快递"]
    assert rbf.rules(names, 1) == ["node 2, near 快递 -> 物流 (weight 2.00)"]


def test_data_with_no_weighted_term_is_refused():
    with pytest.raises(wenlei.WenleiError, match="nothing to learn from"):
        wenlei.train(["苹果", "苹果"], ["a", "b"], "ron")


@pytest.mark.parametrize("recipe", ["ron", "ron-refit"])
def test_an_update_learns_a_label_with_words_of_its_own(tickets, recipe):
    model = wenlei.train(*tickets, recipe)
    weather = [
        f"{place}{sky}"
        for place in ("北京", "上海", "广州", "成都", "西安")
        for sky in ("下雨", "下雪", "刮风", "晴天")
    ]
    updated = model.update(weather * 2, ["天气"] * 40)
    assert updated.predict(["南京下雨", "刮风下雪"]) == ["天气", "天气"]
    assert updated.evaluate(*tickets).accuracy >= model.evaluate(*tickets).accuracy - 0.02


def test_too_many_features_times_nodes_are_refused():
    wide = Rows(np.array([0, 1, 2]), np.array([0, 1], np.int32), np.ones(2, np.float32), 1_000_000)
    with pytest.raises(wenlei.WenleiError, match=r"Lower select\.features"):
        Ron().fit(Task(wide, Targets.of_classes(np.array([0, 1]), 2), None, 0, None))

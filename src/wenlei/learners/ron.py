"""The resource-optimizing network (RON) of Zhang Yanping, Qiao Liqiu, Zhu Yuanfeng and Xu Qingpeng."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from wenlei import parallel, progress
from wenlei.arrays import Rows
from wenlei.errors import DataError, OptionError
from wenlei.features.lengths import unit_length
from wenlei.features.targets import Targets
from wenlei.fitting import scikit_learn
from wenlei.learners.learner import NOT_UPDATABLE, History, Learner, Task
from wenlei.learners.online_network import OnlineNetwork, Settings
from wenlei.learners.paper_terms import PAPER_TERMS
from wenlei.learners.rehearsal import made_up, profiles, with_new_terms
from wenlei.options import Count, NonNegative
from wenlei.scorers.rbf import RbfNetwork

#: Features times nodes: 1 GB of centres.
MAX_CELLS = 1 << 28
MAX_NODES = 5000

#: Short texts mostly share no term, and lie √2 apart. A radius that large would never grow a node.
_LARGEST_RADIUS = 1.3
_REFERENCES, _PROBES = 30, 1000
_SAMPLES_AT_ONCE = 2048
_RIDGE = 0.1
#: An update makes up a document for each old one, within limits on their number and on the table of their targets.
_MOST_REHEARSED, _MOST_TARGETS = 10_000, 1 << 24


class Epoch(NamedTuple):
    error: float  # on each training document, just before it was learnt
    nodes: int


def usual_radius(vectors: Rows, random: np.random.Generator) -> float:
    """The median distance from a document to the nearest of a few others."""
    shuffled = vectors.take(random.permutation(vectors.height)[: _REFERENCES + _PROBES]).to_scipy()
    references = min(_REFERENCES, vectors.height // 2)
    if not references:
        return _LARGEST_RADIUS
    cosines = (shuffled[references:] @ shuffled[:references].T).toarray().max(axis=1)
    median = float(np.median(np.sqrt(np.maximum(2 - 2 * cosines, 0))))
    return median if 0.01 < median < _LARGEST_RADIUS else _LARGEST_RADIUS


def refitted(network: RbfNetwork, vectors: Rows, targets: Rows) -> RbfNetwork:
    """The same nodes, with the output weights that ridge regression gives them."""
    nodes, truth = len(network.widths), targets.to_scipy()
    products, with_truth, sums = np.zeros((nodes, nodes)), np.zeros((nodes, targets.width)), np.zeros(nodes)
    with scikit_learn():
        for span in parallel.spans(vectors.height, _SAMPLES_AT_ONCE):
            parallel.check_stopped()
            activations = network.activations(vectors.take(np.arange(span.start, span.stop))).astype(np.float64)
            products += activations.T @ activations
            with_truth += activations.T @ truth[span]
            sums += activations.sum(axis=0)
        means, priors = sums / vectors.height, truth.mean(axis=0, dtype=float)
        scatter = products - np.outer(sums, means) + _RIDGE * np.eye(nodes)
        weights = np.linalg.solve(scatter, with_truth - np.outer(sums, priors))
        bias = priors - means @ weights
    return replace(network, weights=np.array(weights, np.float32, order="C"), bias=bias.astype(np.float32))


def directions(vectors: Rows, targets: Targets) -> tuple[Rows, Targets]:
    """The vectors that are not zero, at unit length, and their targets."""
    kept = np.flatnonzero(np.bincount(vectors.owners(), vectors.values != 0, vectors.height))
    if not len(kept):
        raise DataError(
            "No text has a term with any weight, so RON has nothing to learn from. Under ETF-IDF, a term that is "
            "spread evenly over the labels weighs nothing. Give more texts, or set weight.method=tf."
        )
    return unit_length(vectors if len(kept) == vectors.height else vectors.take(kept)), targets.take(kept)


def _seeds(vectors: Rows, targets: Targets, settings: Settings) -> RbfNetwork:
    """A silent node amid the documents of each label, or of the largest, from which an update starts."""
    labels = np.argsort(-targets.sizes, kind="stable")[: min(np.count_nonzero(targets.sizes), settings.nodes)]
    sums = (vectors.to_scipy().T @ targets.rows.to_scipy()[:, labels]).toarray()
    centres = sums / np.maximum(np.linalg.norm(sums, axis=0), 1e-9)
    widths, weights = (
        np.full(len(labels), settings.radius, np.float32),
        np.zeros((len(labels), targets.labels), np.float32),
    )
    return RbfNetwork(
        np.ascontiguousarray(centres), widths, weights, np.zeros(targets.labels, np.float32), settings.radius
    )


class Ron(Learner, frozen=True):
    """The resource-optimizing network: an RBF network that grows, moves, merges and deletes its nodes online."""

    stages: ClassVar[Mapping[str, Any]] = {
        "terms": PAPER_TERMS,
        "select": {"method": "improved-chi", "features": "auto", "per_text": 60},
        "weight": {"method": "etfidf"},
    }
    multilabel: ClassVar[bool] = True
    sharpness: ClassVar[float] = 8.0

    radius: Annotated[float, Meta(ge=0.01, le=2)] | Literal["auto"] = "auto"
    error: NonNegative = 0.5  # a sample with a larger error, and no node within the radius, becomes a node
    window: Annotated[int, Meta(ge=1, le=1000)] = 20
    epochs: Annotated[int, Meta(ge=1, le=10_000)] | Literal["auto"] = "auto"
    idle: Count | Literal["auto"] = "auto"  # samples after which an unused node is deleted
    nodes: Annotated[int, Meta(ge=1, le=MAX_NODES)] = 1000  # the most that there can be
    refit: bool = False

    def fit(self, task: Task) -> RbfNetwork:
        return self.train(task)[0]

    def train(self, task: Task) -> tuple[RbfNetwork, list[Epoch]]:
        """The model, and how each epoch went."""
        vectors, targets = directions(task.vectors, task.targets)
        random = np.random.default_rng(task.seed)
        online = OnlineNetwork(vectors, targets.rows, self.settings(vectors, random))
        history = self._run(online, vectors.height, random)
        network = refitted(online.network(), vectors, targets.rows) if self.refit else online.network()
        return replace(network, profiles=profiles(vectors, targets)), history

    def update(self, task: Task, history: History) -> RbfNetwork:
        """Keep the old nodes as they are, and add a small network that learns what they get wrong.

        Made-up documents stand in for the old ones. They are easier than real ones, so their labels would teach a
        cruder boundary than the old one: what they teach is only that the old outputs should stay.
        """
        old, random = history.scorer, np.random.default_rng(task.seed)
        if not isinstance(old, RbfNetwork) or not old.profiles:
            raise OptionError(NOT_UPDATABLE)
        new, truth = directions(task.vectors, task.targets)
        if len(old.widths) >= MAX_NODES or new.height * truth.labels > _MOST_TARGETS:
            raise DataError(
                f"An update of ron takes at most {_MOST_TARGETS // truth.labels:,} texts, and a network of under "
                f"{MAX_NODES:,} nodes. These are {new.height:,} and {len(old.widths):,}. Train again on all the data."
            )
        kept = old.widened(new.width, truth.labels)
        count = min(history.documents, _MOST_REHEARSED, _MOST_TARGETS // truth.labels)
        rehearsed = made_up(old.profiles, history.sizes, count, random)._replace(width=new.width)
        wanted = np.vstack([truth.dense(), kept.outputs(rehearsed)])
        vectors = Rows.stacked([new, with_new_terms(rehearsed, new, history.frequencies / history.documents, random)])
        shortfall = Rows.of(wanted - kept.outputs(vectors))
        settings = self.settings(vectors, random, old.radius)
        with scikit_learn():
            online = OnlineNetwork(vectors, shortfall, settings, _seeds(new, truth, settings))
        self._run(online, vectors.height, random)
        added = refitted(online.network(), vectors, shortfall)
        return replace(kept.plus(added), profiles=profiles(new, truth, old.profiles))

    def settings(self, vectors: Rows, random: np.random.Generator, radius: float | None = None) -> Settings:
        """The options, with those that are left to the data filled in."""
        if vectors.width * self.nodes > MAX_CELLS:
            raise OptionError(
                f"ron needs {vectors.width:,} features x {self.nodes:,} nodes, and the limit is {MAX_CELLS:,} "
                "numbers. Lower select.features or score.nodes."
            )
        radius = radius or (usual_radius(vectors, random) if self.radius == "auto" else self.radius)
        idle = max(2 * vectors.height, 1000) if self.idle == "auto" else self.idle
        return Settings(float(radius), float(self.error), self.window, idle, self.nodes)

    def _run(self, online: OnlineNetwork, documents: int, random: np.random.Generator) -> list[Epoch]:
        epochs, history = max(5, -(-2000 // documents)) if self.epochs == "auto" else self.epochs, []
        with progress.task("Growing the network", epochs * documents) as advance:
            for epoch in range(epochs):
                order, right = random.permutation(documents), 0  # texts sorted by class would each undo the last
                for span in parallel.spans(documents, _SAMPLES_AT_ONCE):
                    parallel.check_stopped()
                    right += int(online.learn(order[span], 0.7 ** (5 * epoch / epochs)).sum())
                    advance(span.stop - span.start, f"error {1 - right / span.stop:.1%}, {online.nodes:,} nodes")
                history.append(Epoch(1 - right / documents, online.nodes))
        return history

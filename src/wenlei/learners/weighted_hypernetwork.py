"""A hypernetwork whose edges are drawn from telling terms and given learnt weights. It is ours, not the paper's."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from wenlei import parallel, progress
from wenlei.arrays import Array, Floats, Ints, Offsets, offsets_of
from wenlei.bits import ONE, WORD, count_ones, lowest_one
from wenlei.features.relevance import chi_square
from wenlei.features.statistics import Contingency, TermStatistics
from wenlei.fitting import scikit_learn
from wenlei.kernels import kernel
from wenlei.learners.edges import bit_sets, draw_edges, match, sampled
from wenlei.learners.learner import Learner, Task
from wenlei.learners.paper_terms import PAPER_TERMS
from wenlei.options import Count, Positive
from wenlei.scorers.hyperedges import NO_VERTEX, Hyperedges, logit_scale

#: Documents are numbered in 16 bits. More than this are sampled, as are more than fill the logits or the bit sets.
_MOST_DOCUMENTS = 1 << 16
_MOST_LOGITS = 1 << 24
_MOST_BITS = 1 << 32
#: Past so many edges, or so many pairs of an edge and a document that it matches, the edges are a sample.
_MOST_EDGES = 200_000
_MOST_MATCHES = 1 << 27
_LEAST_APPEAL = 1e-6
#: A typical p (1 - p) of a label's probability while the weights are learnt.
_USUAL_VARIANCE = 0.1


@kernel
def _count_matches(bits: Array, table: Ints, counts: Offsets) -> None:
    matched = np.empty(bits.shape[1], np.uint64)
    for edge in range(len(table)):
        match(bits, table[edge], matched)
        count = 0
        for word in range(len(matched)):
            count += count_ones(matched[word])
        counts[edge] = count


@kernel
def _list_matches(bits: Array, table: Ints, documents: Array) -> None:
    matched, filled = np.empty(bits.shape[1], np.uint64), 0
    for edge in range(len(table)):
        match(bits, table[edge], matched)
        for word in range(len(matched)):
            rest = matched[word]
            while rest:
                documents[filled] = word * WORD + lowest_one(rest)
                filled += 1
                rest &= rest - ONE


@kernel
def _spread(offsets: Offsets, documents: Array, labels: Ints, weights: Array, sums: Array) -> None:
    """Add each edge's weight to the documents that it matches, in its label's row."""
    for edge in range(len(labels)):
        row, weight = sums[labels[edge]], weights[edge]
        if weight:
            for entry in range(np.uint64(offsets[edge]), np.uint64(offsets[edge + 1])):
                row[documents[entry]] += weight


@kernel
def _gather(offsets: Offsets, documents: Array, labels: Ints, slopes: Array, gradient: Array) -> None:
    for edge in range(len(labels)):
        row, total = slopes[labels[edge]], 0.0
        for entry in range(np.uint64(offsets[edge]), np.uint64(offsets[edge + 1])):
            total += row[documents[entry]]
        gradient[edge] += total


class Objective:
    """The cross-entropy of the edges' weighted vote, plus `penalty` / 2 times the sum of the squared weights."""

    def __init__(self, task: Task, table: Ints, labels: Ints, penalty: float) -> None:
        """Keeps as many of the first edges as there is room for."""
        bits, counts = bit_sets(task.vectors), np.empty(len(table), np.int64)
        _count_matches(bits, table, counts)
        offsets = offsets_of(counts)
        kept = int(np.searchsorted(offsets, _MOST_MATCHES, "right")) - 1
        self.table, self.labels = table[:kept], labels[:kept]
        documents = np.empty(offsets[kept], np.uint16)
        _list_matches(bits, self.table, documents)
        self._matches = (offsets, documents, self.labels)
        self._targets, self._scale, self._penalty = task.targets, logit_scale(task.vectors), penalty
        #: The training error at the weights last tried.
        self.error = 1.0

    def __call__(self, weights: Array) -> tuple[float, Array]:
        """The value and the gradient."""
        parallel.check_stopped()
        truth = self._targets.classes, np.arange(self._targets.documents)
        logits = np.zeros((self._targets.labels, self._targets.documents))
        _spread(*self._matches, weights, logits)
        logits = (logits - logits.max(axis=0)) * self._scale
        self.error = float(np.mean(logits[truth] < 0))
        slopes = np.exp(logits)
        totals = slopes.sum(axis=0)
        slopes /= totals
        slopes[truth] -= 1
        gradient = self._penalty * weights
        _gather(*self._matches, slopes * self._scale, gradient)
        return float((np.log(totals) - logits[truth]).sum() + self._penalty / 2 * (weights**2).sum()), gradient

    def _curvature(self) -> Array:
        """About how sharply the objective bends along each edge, counting the edges that overlap it."""
        overlaps = np.zeros((self._targets.labels, self._targets.documents))
        _spread(*self._matches, np.ones(len(self.labels)), overlaps)
        curvature = np.full(len(self.labels), self._penalty)
        _gather(*self._matches, _USUAL_VARIANCE * overlaps * self._scale**2, curvature)
        return curvature

    def minimum(self, iterations: int) -> Array:
        """The best weights that are not negative, by L-BFGS-B from zero."""
        from scipy.optimize import Bounds, minimize

        if not len(self.labels):
            return np.zeros(0)
        # In plain weights, the many edges on frequent terms would take all the steps, and rare terms stay unlearnt.
        units = 1 / np.sqrt(self._curvature())

        def in_units(scaled: Array) -> tuple[float, Array]:
            value, gradient = self(scaled * units)
            return value, gradient * units

        with scikit_learn(), progress.task("Weighing edges", iterations) as advance:
            found = minimize(
                in_units,
                np.zeros(len(units)),
                method="L-BFGS-B",
                jac=True,
                bounds=Bounds(0, np.inf),
                options={"maxiter": iterations},
                callback=lambda _: advance(status=f"error {self.error:.1%}"),
            )
        return np.asarray(found.x * units)


def appeal(task: Task) -> Floats:
    """For each term of each document: the root of its CHI with the document's class, if it speaks for that class."""
    vectors, documents = task.vectors, task.targets.documents
    statistics = TermStatistics(vectors, np.arange(documents), task.targets)
    cells = statistics.by_class.tocoo()
    a = cells.data.astype(np.float64)[:, None]
    df, size = statistics.frequencies[cells.row, None], task.targets.sizes[cells.col, None]
    chi = chi_square(Contingency(a, df - a, size - a, documents - df - size + a))
    cells.data = (_LEAST_APPEAL + np.sqrt(chi) * (a / size > df / documents)).ravel()
    return np.asarray(cells.tocsr()[vectors.columns, task.targets.classes[vectors.owners()]], np.float32)


class WeightedHypernetwork(Learner, frozen=True):
    """A hypernetwork with rules of one or two telling terms, each with a learnt weight."""

    stages: ClassVar[Mapping[str, Any]] = {
        "terms": PAPER_TERMS,
        "select": {"method": "chi", "combine": "max", "features": "auto", "per_text": 200},
        "weight": {"method": "boolean"},
    }
    needs_terms: ClassVar[bool] = True

    edges: Annotated[int, Meta(ge=1, le=1000)] = 30  # from each document
    absent: Annotated[int, Meta(ge=0, le=100)] = 10  # terms that an edge needs to be absent
    penalty: Positive = 0.3
    iterations: Count = 30

    def fit(self, task: Task) -> Hyperedges:
        random = np.random.default_rng(task.seed)
        most = min(_MOST_DOCUMENTS, _MOST_LOGITS // task.targets.labels, _MOST_BITS // task.vectors.width)
        task = sampled(task, max(most, task.targets.labels), random)
        objective = Objective(task, *self._drawn(task, random), self.penalty)
        weights = objective.minimum(self.iterations).astype(np.float32)
        kept = weights > 0
        return Hyperedges.of(
            objective.table[kept], objective.labels[kept], weights[kept], task.targets.labels, "logits"
        )

    def _drawn(self, task: Task, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Distinct edges in a random order, and their labels."""
        documents = task.targets.documents
        sources = random.choice(documents * self.edges, min(documents * self.edges, _MOST_EDGES), False) % documents
        ones = random.integers(1, 3, len(sources))
        vectors = task.vectors._replace(values=appeal(task))
        table = draw_edges(vectors, sources, ones, self.absent, 2 + self.absent, random)
        table = np.sort(table, axis=1)[:, ::-1]  # present terms first, which fail soonest; fillers last
        labelled = np.column_stack([table, task.targets.classes[sources]])
        firsts = np.sort(np.unique(labelled.view(f"V{labelled.strides[0]}"), return_index=True)[1])
        firsts = firsts[table[firsts, 0] != NO_VERTEX]
        return table[firsts], labelled[firsts, -1]

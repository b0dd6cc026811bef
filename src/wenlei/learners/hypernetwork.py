"""The evolutionary hypernetwork of Wang Jin, Jin Lixiong and Sun Kaiwei, on sets of bits."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from wenlei import parallel, progress
from wenlei.arrays import Array, Ints, Offsets, Rows
from wenlei.bits import count_ones
from wenlei.kernels import inner, kernel
from wenlei.learners.edges import bit_sets, draw_edges, match, sampled
from wenlei.learners.learner import Learner, Task
from wenlei.learners.paper_terms import PAPER_TERMS
from wenlei.options import Share
from wenlei.scorers.hyperedges import Hyperedges

#: Each edge keeps a bit for each document. Past this many bits (256 MB), the documents are a sample.
_MOST_BITS = 1 << 31
#: The automatic order gives a fresh edge this many present terms on average, as the paper's own orders do.
_USUAL_ONES = 2.0
#: Texts that would need a higher order are too sparse for the paper's draw. Their edges get one present term.
_HIGHEST_USUAL_ORDER, _SPARSE_ORDER = 80, 20
#: A label's texts each give edges in proportion to its size to this power, so that large labels do not outvote all.
_BALANCE = -0.75
#: The paper caps the first replacement at 20,000 of its 40,500 edges.
_FIRST_CAP = 20_000 / 40_500
_CAP_SHRINKAGE = 0.8


@inner
def _count_vote(planes: Array, matched: Array, withdraw: bool, carry: Array) -> None:
    """Add one to the count of each matched document, or take one off. Plane p holds bit p of every count."""
    flip = ~np.uint64(0) if withdraw else np.uint64(0)
    for word in range(len(carry)):
        carry[word] = matched[word]
    for place in range(len(planes)):
        plane, pending = planes[place], np.uint64(0)
        for word in range(len(carry)):
            before = plane[word]
            plane[word] = before ^ carry[word]
            carry[word] &= before ^ flip
            pending |= carry[word]
        if not pending:
            break


@inner
def _fitness(matched: Array, among: Array, agreeing: Array, labels: int) -> int:
    """Over the matched documents `among` some: labels - 1 for each that agrees with the edge, and -1 for the rest."""
    every = own = 0
    for word in range(len(matched)):
        every += count_ones(matched[word] & among[word])
        own += count_ones(matched[word] & among[word] & agreeing[word])
    return labels * own - every


@kernel
def _replace(
    edges: Offsets,
    table: Ints,
    labels: Ints,
    bits: Array,
    classes: Array,
    matches: Array,
    votes: Array,
    fitness: Offsets,
) -> None:
    """Withdraw the votes of `edges`, and cast those of their new vertices."""
    carry = np.empty(bits.shape[1], np.uint64)
    for edge in edges:
        _count_vote(votes[labels[edge]], matches[edge], True, carry)
        match(bits, table[edge], matches[edge])
        _count_vote(votes[labels[edge]], matches[edge], False, carry)
        fitness[edge] = _fitness(matches[edge], bits[-1], classes[labels[edge]], len(votes))


@kernel
def _find_wrong(votes: Array, classes: Array, wrong: Array) -> None:
    """The documents whose own label does not win. A tie goes to the lowest label, and no vote at all is wrong."""
    best = np.empty(votes.shape[1], np.uint64)
    for word in range(len(wrong)):
        right = np.uint64(0)
        for place in range(len(best)):
            best[place] = 0
        for label in range(len(votes)):
            ahead = np.uint64(0)
            for place in range(len(best)):  # the highest plane in which two counts differ decides
                differ = votes[label, place, word] ^ best[place]
                ahead ^= differ & (ahead ^ votes[label, place, word])
            for place in range(len(best)):
                best[place] ^= ahead & (best[place] ^ votes[label, place, word])
            right ^= ahead & (right ^ classes[label, word])
        wrong[word] = classes[-1, word] & ~right


@kernel
def _fitness_among(wrong: Array, labels: Ints, classes: Array, matches: Array, fitness: Offsets) -> None:
    for edge in range(len(labels)):
        fitness[edge] = _fitness(matches[edge], wrong, classes[labels[edge]], len(classes) - 1)


class Population:
    """The edges, each with its source document and the set that it matches, and the votes that they cast."""

    def __init__(self, task: Task, edges_each: int, order: int | None, random: np.random.Generator) -> None:
        """With no `order`, an edge is one present term and some absent ones."""
        self._vectors = task.vectors.ones()
        self._order, self._random = order, random
        self._bits, self._classes = bit_sets(task.vectors), bit_sets(task.targets.rows)
        shares = task.targets.sizes[task.targets.classes] ** _BALANCE
        counts = np.maximum(np.rint(edges_each * shares / shares.mean()), 1).astype(np.int64)
        counts[np.diff(task.vectors.offsets) == 0] = 0  # their edges would vote on nearly every text
        self.sources = np.repeat(np.arange(task.targets.documents), counts)
        self.labels = task.targets.classes[self.sources]
        edges, words = len(self.sources), self._bits.shape[1]
        self.table = np.empty((edges, order or _SPARSE_ORDER), np.int32)
        #: Over all documents, and so the sum of the paper's fw and fc.
        self.fitness = np.zeros(edges, np.int64)
        self._matches = np.zeros((edges, words), np.uint64)
        planes = int(np.bincount(self.labels).max(initial=1)).bit_length()
        self._votes = np.zeros((task.targets.labels, planes, words), np.uint64)
        self.redraw(np.arange(edges))

    def redraw(self, edges: Offsets) -> None:
        """Replace edges by fresh ones from their own sources."""
        sources, vectors = self.sources[edges], self._vectors
        lengths = vectors.offsets[sources + 1] - vectors.offsets[sources]
        # Drawing `order` of all the features, in two steps: how many are present, and then which.
        ones = self._random.hypergeometric(lengths, vectors.width - lengths, self._order) if self._order else 1
        order = self.table.shape[1]
        self.table[edges] = draw_edges(vectors, sources, ones, order - ones, order, self._random)
        _replace(edges, self.table, self.labels, self._bits, self._classes, self._matches, self._votes, self.fitness)

    def wrong(self) -> Array:
        """The set of the documents that the vote gets wrong."""
        wrong = np.empty(self._bits.shape[1], np.uint64)
        _find_wrong(self._votes, self._classes, wrong)
        return wrong

    def weakest(self, count: int, wrong: Array) -> Offsets:
        """The last edges by fitness on the wrong documents, then on the right ones, then by chance."""
        on_wrong = np.empty_like(self.fitness)
        _fitness_among(wrong, self.labels, self._classes, self._matches, on_wrong)
        # Where fw ties, fw + fc ranks as fc does.
        ranks = on_wrong * (np.ptp(self.fitness) + 1) + self.fitness
        last = np.partition(ranks, count - 1)[count - 1]
        below = np.flatnonzero(ranks < last)
        tied = self._random.choice(np.flatnonzero(ranks == last), count - len(below), replace=False)
        return np.concatenate([below, tied])

    def scorer(self) -> Hyperedges:
        fittest = np.argsort(-self.fitness, kind="stable")
        return Hyperedges.of(
            self.table[fittest], self.labels[fittest], np.ones(len(fittest)), len(self._votes), "votes"
        )


class Generation(NamedTuple):
    error: float  # on the training documents
    replaced: int


def usual_order(vectors: Rows) -> int | None:
    """The order at which an edge holds about two present terms, unless the texts are too sparse for that."""
    order = round(_USUAL_ONES * vectors.height * vectors.width / max(len(vectors.columns), 1))
    return order if order <= _HIGHEST_USUAL_ORDER else None


class Hypernetwork(Learner, frozen=True):
    """The evolutionary hypernetwork: random rules from the texts vote, and the least fit are replaced."""

    stages: ClassVar[Mapping[str, Any]] = {
        "terms": PAPER_TERMS,
        "select": {"method": "chi", "combine": "max", "features": "auto", "per_text": 40},
        "weight": {"method": "boolean"},
    }
    needs_terms: ClassVar[bool] = True

    order: Annotated[int, Meta(ge=1, le=200)] | Literal["auto"] = "auto"
    edges: Annotated[int, Meta(ge=1, le=1000)] = 10  # from each document
    replacement: Share = 0.8
    #: When the cap on replacement shrinks. The paper's words say "when-exceeded", which need never end.
    shrink: Literal["always", "when-exceeded"] = "always"
    iterations: Annotated[int, Meta(ge=0, le=10_000)] = 100

    def fit(self, task: Task) -> Hyperedges:
        return self.evolve(task)[0]

    def evolve(self, task: Task) -> tuple[Hyperedges, list[Generation]]:
        """The model, and how each generation fared. The last is the model's own."""
        random = np.random.default_rng(task.seed)
        task = sampled(task, max(int(np.sqrt(_MOST_BITS / self.edges)), task.targets.labels), random)
        order = usual_order(task.vectors) if self.order == "auto" else self.order
        population = Population(task, self.edges, order and min(order, task.vectors.width), random)
        edges, history = len(population.labels), list[Generation]()
        cap = round(_FIRST_CAP * edges)
        with progress.task("Evolving") as advance:
            while True:
                parallel.check_stopped()
                wrong = population.wrong()
                error = int(np.bitwise_count(wrong).sum()) / task.targets.documents
                wanted = int(self.replacement * error * edges)
                count = min(wanted, cap) if len(history) < self.iterations else 0
                if self.shrink == "always" or wanted > cap:
                    cap = int(_CAP_SHRINKAGE * count)
                history.append(Generation(error, count))
                advance(status=f"error {error:.1%}, {count:,} edges replaced")
                if not count:
                    return population.scorer(), history
                population.redraw(population.weakest(count, wrong))

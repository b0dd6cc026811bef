"""Updating a linear SVM without its old documents.

Two things stand in for them. Each weight is held to its old value as firmly as the old documents with its term
would have held it. And a new label, which has never seen a counter-example, gets made-up ones: bags of terms drawn
by their old frequencies.
"""

import numpy as np

from wenlei.arrays import Floats, Rows, offsets_of
from wenlei.errors import OptionError
from wenlei.features.lengths import row_sums, unit_length
from wenlei.lanes import lanes_table
from wenlei.learners.dual_descent import BIAS_SPREAD, Descent
from wenlei.learners.learner import NOT_UPDATABLE, History, Task
from wenlei.scorers.linear import Linear, SparseLinear, linear_scorer
from wenlei.scorers.scorer import Scorer

#: A few corrections must outweigh many old documents to take effect, but by no more than this.
_MOST_EMPHASIS = 10.0
_MADE_UP = 10_000
_MOST_DRAWS = 4_000_000
_TOLERANCE, _PASSES = 0.05, 30


def updated(task: Task, history: History, c: float) -> Scorer:
    old, new = history.scorer, task.vectors
    if not isinstance(old, Linear | SparseLinear):
        raise OptionError(NOT_UPDATABLE)
    features, labels = len(history.frequencies), len(history.sizes)
    typical_square = (
        np.mean((new.values / np.maximum(history.term_weights[new.columns], 1e-6)) ** 2) if len(new.values) else 0
    )
    firmness = 2 * c * history.frequencies * history.term_weights[:features] ** 2 * typical_square
    cost = c * np.clip(np.sqrt(history.documents / new.height), 1, _MOST_EMPHASIS)
    both = Rows.stacked([new, _made_up(history, task)]) if task.targets.labels > labels else new

    def old_block(block: slice) -> Floats:
        start = lanes_table(new.width + 1)
        start[:features, : block.stop - block.start], start[-1, : block.stop - block.start] = (
            old.block(block),
            old.bias[block],
        )
        spread = lanes_table(new.width, rest=1.0)
        spread[:features] = 1 / (1 + firmness[:, None])
        descent = Descent(new, task.seed, spread, start, 1 / (1 / BIAS_SPREAD + 2 * c * history.documents))
        return descent.solve(np.where(task.targets.dense(block), cost, -cost), _TOLERANCE, _PASSES)

    def new_block(block: slice) -> Floats:
        costs = np.full((both.height, block.stop - block.start), -c * history.documents / (both.height - new.height))
        costs[: new.height] = np.where(task.targets.dense(block), cost, -cost)
        return Descent(both, task.seed).solve(costs, _TOLERANCE, _PASSES)

    def solve(block: slice) -> Floats:
        parts = [
            (old_block, slice(block.start, min(block.stop, labels))),
            (new_block, slice(max(block.start, labels), block.stop)),
        ]
        return np.hstack([fit(part)[:, : part.stop - part.start] for fit, part in parts if part.start < part.stop])

    return linear_scorer(new.width, task.targets.labels, solve)


def _made_up(history: History, task: Task) -> Rows:
    """Vectors with the old documents' terms, as long and as large as the new ones."""
    random, new = np.random.default_rng(task.seed), task.vectors
    lengths = np.maximum(np.diff(new.offsets), 1)
    offsets = offsets_of(random.choice(lengths, int(np.clip(_MOST_DRAWS / lengths.mean(), 100, _MADE_UP))))
    chances = np.cumsum(history.frequencies, dtype=float)
    terms = np.searchsorted(chances[:-1], random.random(offsets[-1]) * chances[-1]).astype(np.int32)
    matrix = Rows(offsets, terms, history.term_weights[terms], new.width).to_scipy()
    matrix.sum_duplicates()
    made_up, size = unit_length(Rows.of(matrix)), np.sqrt(row_sums(new, 2).mean())
    return made_up._replace(values=made_up.values * np.float32(size))

"""Linear scorers: a weight for each feature and label, in a dense table or, if that is too large, a sparse one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Floats, Ints, Offsets, Rows, ensure, expect, offsets_of
from wenlei.kernels import kernel
from wenlei.lanes import LANES, load, prefetch, splat, store
from wenlei.scorers.scorer import Scorer

#: Past this many features x labels, each label keeps only its largest weights.
MAX_DENSE_CELLS = 1 << 27
_SPARSE_WEIGHTS = 1 << 24


@kernel
def score_rows(offsets: Offsets, columns: Ints, values: Floats, weights: Array, steps: Floats, bias: Floats) -> Floats:
    documents, labels = len(offsets) - 1, len(bias)
    scores, sums = np.empty((documents, labels), np.float32), np.empty(labels + 2 * LANES, np.float32)
    for document in range(documents):
        first, last = np.uint64(offsets[document]), np.uint64(offsets[document + 1])
        for block in range(0, labels, 2 * LANES):
            low = high = splat(0)
            for entry in range(first, last):
                value, row = splat(values[entry]), columns[entry] * labels + block
                prefetch(weights, row + 2 * LANES)  # the next block's
                low = low + value * load(weights, row)
                if labels - block > LANES:
                    high = high + value * load(weights, row + LANES)
            store(sums, block, low)
            store(sums, block + LANES, high)
        for label in range(labels):
            scores[document, label] = sums[label] * steps[label] + bias[label]
    return scores


@kernel
def _largest(block: Floats, largest: Floats) -> None:
    for feature in range(len(block)):
        for lane in range(len(largest)):
            largest[lane] = max(largest[lane], abs(block[feature, lane]))


@kernel
def _round_into(block: Floats, per_step: Floats, table: Array, first: int) -> None:
    for feature in range(len(block)):
        row = table[feature, first:]
        for lane in range(len(per_step)):
            row[lane] = np.rint(block[feature, lane] * per_step[lane])


@dataclass(frozen=True, eq=False)
class Linear(Scorer):
    """Weights as whole multiples of a step for each label, laid out [feature, label].

    `weights` is flat, with LANES zeros at its end so that the last row can be loaded as a whole vector.
    """

    weights: Array  # int16, or int8 in a large or shrunk model
    steps: Floats
    bias: Floats

    @property
    def table(self) -> Array:
        return self.weights[:-LANES].reshape(-1, len(self.bias))

    def score(self, vectors: Rows) -> Floats:
        return score_rows(*vectors[:3], self.weights, self.steps, self.bias)

    def block(self, labels: slice) -> Floats:
        """Some labels' weights as floats, shape (features, labels)."""
        return np.asarray(self.table[:, labels] * self.steps[labels], np.float32)

    def contributions(self, vector: Rows, label: int) -> Floats:
        return np.asarray(vector.values * self.table[vector.columns, label] * self.steps[label], np.float32)

    def check(self, features: int, labels: int) -> None:
        ensure(self.weights.dtype in (np.int8, np.int16), "the weights have the wrong type")
        expect(self.weights, self.weights.dtype.type, (features * labels + LANES,))
        expect(self.steps, np.float32, (labels,))
        expect(self.bias, np.float32, (labels,))


@kernel
def _score_sparse(
    offsets: Offsets, columns: Ints, values: Floats, starts: Offsets, labels: Ints, weights: Floats, scores: Floats
) -> None:
    for document in range(len(scores)):
        row = scores[document]
        for entry in range(offsets[document], offsets[document + 1]):
            for cell in range(np.uint64(starts[columns[entry]]), np.uint64(starts[columns[entry] + 1])):
                row[np.uint32(labels[cell])] += values[entry] * weights[cell]


@dataclass(frozen=True, eq=False)
class SparseLinear(Scorer):
    """The largest weights of each label, with a row a feature."""

    weights: Rows
    bias: Floats

    def score(self, vectors: Rows) -> Floats:
        scores = np.tile(self.bias, (vectors.height, 1))
        _score_sparse(*vectors[:3], *self.weights[:3], scores)
        return scores

    @cached_property
    def _by_label(self) -> Any:
        return self.weights.to_scipy().tocsc()

    def block(self, labels: slice) -> Floats:
        return np.asarray(self._by_label[:, labels].toarray(order="C"))

    def contributions(self, vector: Rows, label: int) -> Floats:
        return np.asarray(vector.values * self.block(slice(label, label + 1))[vector.columns, 0])

    def check(self, features: int, labels: int) -> None:
        self.weights.check(features, labels)
        expect(self.bias, np.float32, (labels,))


def linear_scorer(
    features: int, labels: int, solve: Callable[[slice], Array], dtype: type[np.signedinteger[Any]] = np.int16
) -> Linear | SparseLinear:
    """Build a scorer from blocks of LANES labels, solved in parallel and never all held as floats.

    `solve(labels)` gives shape (features + 1, that many or more), with the bias in the last row.
    """
    blocks, bias = parallel.spans(labels, LANES), np.empty(labels, np.float32)

    def solved(block: slice) -> Floats:
        weights = np.ascontiguousarray(solve(block), np.float32)
        bias[block] = weights[-1, : block.stop - block.start]
        return weights[:-1]

    if features * labels > MAX_DENSE_CELLS:
        from scipy.sparse import hstack

        keep = min(features, max(1, _SPARSE_WEIGHTS // labels))
        pruned = parallel.each(lambda block: _pruned(solved(block)[:, : block.stop - block.start], keep), blocks)
        return SparseLinear(Rows.of(hstack(pruned)), bias)

    scorer = Linear(np.zeros(features * labels + LANES, dtype), np.zeros(labels, np.float32), bias)

    def fill(block: slice) -> None:
        weights, steps = solved(block), scorer.steps[block]
        _largest(weights, steps)
        steps[:] = np.maximum(steps, 1e-20) / np.iinfo(dtype).max
        _round_into(weights, np.reciprocal(steps), scorer.table, block.start)

    parallel.each(fill, blocks)
    return scorer


def _pruned(weights: Floats, keep: int) -> Any:
    from scipy.sparse import csc_array

    sizes = np.abs(weights.T, order="C")
    cut = np.sort(sizes, axis=1)[:, -keep - 1, None] if keep < len(weights) else 0  # partitioning is slow among ties
    labels, rows = np.nonzero(sizes > cut)
    starts = offsets_of(np.bincount(labels, minlength=len(sizes)))
    return csc_array((weights[rows, labels], rows.astype(np.int32), starts.astype(np.int32)), shape=weights.shape)


def from_weights(weights: Array, bias: Array) -> Linear | SparseLinear:
    """A scorer from a whole (features, labels) table."""
    return linear_scorer(len(weights), len(bias), lambda labels: np.vstack([weights[:, labels], bias[labels]]))

"""A partition's share of the loss that `learners/dual_descent.py` states, and of its gradient."""

from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Floats, Ints, Offsets, Rows
from wenlei.features.targets import Targets
from wenlei.kernels import kernel
from wenlei.lanes import LANES, any_nonzero, lanes_table, load, maximum, splat, store
from wenlei.learners.dual_descent import NO_COST


class Examples(NamedTuple):
    vectors: Rows
    targets: Targets


class Point(NamedTuple):
    """Where the loss is wanted."""

    weights: Floats  # shape (labels, features + 1), with the bias last
    own_costs: Floats  # for each label, the cost of an error on a document that has it
    cost: float  # and on any other


@kernel
def _add_hinge(
    offsets: Offsets, columns: Ints, values: Floats, costs: Floats, weights: Floats, gradient: Floats
) -> None:
    """Add to `gradient`, and replace the `costs`, which carry the signs, by each document's loss."""
    zero, one, last_row = splat(0), splat(1), weights.size - LANES
    for document in range(len(offsets) - 1):
        first, last = np.uint64(offsets[document]), np.uint64(offsets[document + 1])
        score = load(weights, last_row)
        for entry in range(first, last):
            score = score + splat(values[entry]) * load(weights, columns[entry] * LANES)
        signed_cost = load(costs, document * LANES)
        cost = maximum(signed_cost, zero - signed_cost)
        shortfall = maximum(zero, one - signed_cost / cost * score)
        store(costs, document * LANES, cost * shortfall * shortfall)
        if any_nonzero(shortfall):
            slope = splat(-2) * signed_cost * shortfall
            store(gradient, last_row, load(gradient, last_row) + slope)
            for entry in range(first, last):
                row = columns[entry] * LANES
                store(gradient, row, load(gradient, row) + splat(values[entry]) * slope)


def hinge(partition: Iterable[Examples], point: Point) -> tuple[Array, Floats]:
    """Each label's Σ cost · max(0, 1 − sign · (w · x + b))² over a partition, and its gradient."""
    labels, width = point.weights.shape
    groups = parallel.spans(labels, LANES)
    lanes = [(group, lanes_table(width, point.weights[group].T), lanes_table(width)) for group in groups]
    losses = np.zeros(labels)

    def add(job: tuple[Examples, slice, Floats, Floats]) -> None:
        (vectors, targets), group, weights, gradient = job
        signed_costs = np.where(targets.dense(group), point.own_costs[group], np.float32(-point.cost))
        costs = lanes_table(vectors.height, signed_costs, rest=NO_COST)
        _add_hinge(*vectors[:3], costs, weights, gradient)
        losses[group] += costs.sum(axis=0, dtype=float)[: group.stop - group.start]

    for examples in partition:
        parallel.each(add, [(examples, *lane) for lane in lanes])
    total = np.empty_like(point.weights)
    for group, _, gradient in lanes:
        total[group] = gradient.T[: group.stop - group.start]
    return losses, total


def moments(partition: Iterable[Examples], features: int) -> tuple[Array, Array]:
    """Σ x and Σ x² of each feature over a partition."""
    sums, squares = np.zeros(features), np.zeros(features)
    for vectors, _ in partition:
        sums += np.bincount(vectors.columns, vectors.values, features)
        squares += np.bincount(vectors.columns, np.square(vectors.values), features)
    return sums, squares


def summed(pairs: Iterable[tuple[Array, Array]]) -> tuple[Array, Array]:
    return reduce(lambda left, right: (left[0] + right[0], left[1] + right[1]), pairs)

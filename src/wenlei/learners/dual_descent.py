"""Dual coordinate descent for linear SVMs with the squared hinge loss, sixteen problems at once.

Each lane minimises ½ Σ w² / spread + Σ cost · max(0, 1 − sign · (w · x + b))² over the same documents, so one pass
over a document's terms serves every class. See Hsieh et al., ICML 2008.
"""

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Floats, Ints, Offsets, Rows
from wenlei.kernels import kernel
from wenlei.lanes import LANES, any_nonzero, load, maximum, prefetch, splat, store

#: A cost this small leaves a document out of a lane.
NO_COST = 1e-20

_CACHE_LINE = 64
_NO_SPREAD = np.empty((0, LANES), np.float32)


@kernel
def _sweep(
    offsets: Offsets,
    columns: Ints,
    values: Floats,
    order: Offsets,
    costs: Floats,
    spread: Floats,
    bias_spread: float,
    duals: Floats,
    weights: Floats,
    movement: Floats,
) -> None:
    """One pass over the documents. `costs` carry the signs, and the last row of `weights` is the bias."""
    zero, one, moved = splat(0), splat(1), splat(0)
    bias = load(weights, weights.size - LANES)
    for step in range(len(order)):
        if step + 4 < len(order):  # the order is random, so the processor cannot guess it
            prefetch(offsets, order[step + 4])
            ahead = order[step + 2]
            for line in range(3):
                prefetch(columns, offsets[ahead] + 16 * line)
                prefetch(values, offsets[ahead] + 16 * line)
            prefetch(costs, ahead * LANES)
            prefetch(duals, ahead * LANES)
        document = order[step]
        first, last = np.uint64(offsets[document]), np.uint64(offsets[document + 1])
        score, curvature = bias, splat(bias_spread)
        for entry in range(first, last):
            value, row = splat(values[entry]), columns[entry] * LANES
            score = score + value * load(weights, row)
            curvature = curvature + (value * value * load(spread, row) if len(spread) else value * value)
        signed_cost, dual = load(costs, document * LANES), load(duals, document * LANES)
        cost = maximum(signed_cost, zero - signed_cost)
        sign, damping = signed_cost / cost, splat(0.5) / cost
        gradient = sign * score - one + damping * dual
        change = maximum(zero - dual, zero - gradient / (curvature + damping))
        if any_nonzero(change):
            store(duals, document * LANES, dual + change)
            moved = moved + maximum(change, zero - change)
            change = change * sign
            bias = bias + change * splat(bias_spread)
            for entry in range(first, last):
                push, row = splat(values[entry]) * change, columns[entry] * LANES
                store(weights, row, load(weights, row) + (push * load(spread, row) if len(spread) else push))
    store(weights, weights.size - LANES, bias)
    store(movement, 0, moved)


def lanes_table(rows: int, fill: Array | float = 0.0, rest: float = 0.0) -> Floats:
    """A (rows, LANES) table in which each row is one cache line. Lanes that `fill` does not reach hold `rest`."""
    memory = np.zeros((rows + 1) * LANES, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // memory.itemsize
    table = memory[start : start + rows * LANES].reshape(rows, LANES)
    if rest:
        table[:] = rest
    if isinstance(fill, np.ndarray):
        table[:, : fill.shape[1]] = fill
    return table


def solve(
    vectors: Rows,
    signed_costs: Array,
    seed: int,
    *,
    tolerance: float,
    passes: int,
    bias_spread: float = 1.0,
    spread: Floats | None = None,
    start: Floats | None = None,
    documents: Offsets | None = None,
) -> Floats:
    """The weights, shape (features + 1, LANES) with the bias last, for up to LANES columns of `signed_costs`.

    Weights are pulled toward `start`, which is overwritten, or else toward zero. The passes stop once one of them
    moves the dual variables by less than `tolerance` of their sum.
    """
    costs = lanes_table(vectors.height, signed_costs, rest=NO_COST)
    weights = lanes_table(vectors.width + 1) if start is None else start
    duals, movement = lanes_table(vectors.height), np.zeros(LANES, np.float32)
    order = np.arange(vectors.height) if documents is None else documents.copy()
    random = np.random.default_rng(seed)
    spread = _NO_SPREAD if spread is None else spread
    for _ in range(passes):
        parallel.check_stopped()
        random.shuffle(order)
        _sweep(*vectors[:3], order, costs, spread, float(bias_spread), duals, weights, movement)
        if movement.sum() <= tolerance * duals.sum():
            break
    return weights

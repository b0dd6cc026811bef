"""Dual coordinate descent for linear SVMs with the squared hinge loss, sixteen problems at once.

Each lane minimises ½ Σ w² / spread + Σ cost · max(0, 1 − sign · (w · x + b))² over the same documents, so one pass
over a document's terms serves every class. See Hsieh et al., ICML 2008.
"""

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Floats, Ints, Offsets, Rows
from wenlei.kernels import kernel
from wenlei.lanes import LANES, any_nonzero, lanes_table, load, maximum, prefetch, splat, store

#: A cost this small leaves a document out of a lane.
NO_COST = 1e-20
#: The bias is a feature of every document, so a freer one would follow the last few documents of each pass.
BIAS_SPREAD = 0.25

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


class Descent:
    """Up to LANES problems over the same vectors. Solving again with other costs starts from the last solution.

    Weights are pulled toward `start`, shape (features + 1, LANES) with the bias last, or else toward zero.
    """

    def __init__(
        self,
        vectors: Rows,
        seed: int,
        spread: Floats | None = None,
        start: Floats | None = None,
        bias_spread: float = BIAS_SPREAD,
    ) -> None:
        self._vectors, self._random = vectors, np.random.default_rng(seed)
        self._spread, self._bias_spread = _NO_SPREAD if spread is None else spread, float(bias_spread)
        self._weights = lanes_table(vectors.width + 1) if start is None else start
        self._duals = lanes_table(vectors.height)

    def solve(self, signed_costs: Array, tolerance: float, passes: int) -> Floats:
        """The weights, which the next call overwrites. `signed_costs` has shape (documents, up to LANES).

        The passes stop once one of them moves the dual variables by less than `tolerance` of their sum.
        """
        costs, movement = lanes_table(len(signed_costs), signed_costs, rest=NO_COST), np.zeros(LANES, np.float32)
        offsets, columns, values, _ = self._vectors
        state = (self._spread, self._bias_spread, self._duals, self._weights, movement)
        for _ in range(passes):
            parallel.check_stopped()
            _sweep(offsets, columns, values, self._random.permutation(len(costs)), costs, *state)
            if movement.sum() <= tolerance * self._duals.sum():
                break
        return self._weights

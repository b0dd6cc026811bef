"""L-BFGS that is told the loss instead of calling for it, so that many problems can share each pass over the data.

See Nocedal and Wright, Numerical Optimization, algorithm 7.4.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from wenlei.arrays import Floats

#: Steps remembered. Each takes two vectors.
MEMORY = 5
#: The share of the promised fall that a step must bring (Armijo's condition).
_ENOUGH = 1e-4


def dot(left: Floats, right: Floats) -> float:
    return float(np.einsum("i,i", left, right, dtype=float))  # BLAS's sum would depend on its threads


class Lbfgs:
    """Minimises a convex function that is never negative. Evaluate it at `trial`, `tell` the result, and repeat.

    `precondition` multiplies a vector by a guess at the inverse Hessian.
    """

    def __init__(self, start: Floats, precondition: Callable[[Floats], Floats]) -> None:
        self.best, self.trial, self.loss = start, start, np.inf
        self._precondition, self._gradient = precondition, np.zeros_like(start)
        self._history: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)

    def tell(self, loss: float, gradient: Floats) -> None:
        """A trial that went too far is not wasted: its curvature shortens the next step from the same place."""
        step, change = self.trial - self.best, gradient - self._gradient
        promised = -dot(step, self._gradient)
        if (curvature := dot(step, change)) > 0:
            self._history.append((step, change, curvature))
        if loss <= self.loss - _ENOUGH * promised:
            self.best, self.loss, self._gradient = self.trial, loss, gradient
            most = loss  # it cannot fall below zero, which keeps the first steps from overshooting
        else:
            most = promised / 2
        step = self._newton_step()
        promised = dot(step, self._gradient)
        self.trial = self.best - step * (most / promised if promised > max(most, 0) else 1)

    def _newton_step(self) -> Floats:
        direction, shares = self._gradient.copy(), []
        for step, change, curvature in reversed(self._history):
            shares.append(dot(step, direction) / curvature)
            direction -= shares[-1] * change
        direction = self._precondition(direction)
        if self._history:
            _, change, curvature = self._history[-1]
            direction *= curvature / max(dot(change, self._precondition(change)), 1e-30)
        for (step, change, curvature), share in zip(self._history, reversed(shares), strict=True):
            direction += (share - dot(change, direction) / curvature) * step
        return direction

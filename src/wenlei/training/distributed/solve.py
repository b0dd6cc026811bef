"""The linear SVM's weights, by L-BFGS on gradients that are summed across partitions."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import repeat
from typing import NamedTuple

import numpy as np

from wenlei import parallel, progress
from wenlei.arrays import Array, Floats, Rows
from wenlei.lanes import LANES, lanes_table
from wenlei.learners.bayes_spread import spread_from_counts
from wenlei.learners.dual_descent import BIAS_SPREAD
from wenlei.learners.linear import LinearSvm, Setting
from wenlei.training.distributed.census import Census
from wenlei.training.distributed.lbfgs import Lbfgs, dot
from wenlei.training.distributed.loss import Examples, Point, hinge, moments, summed
from wenlei.training.distributed.partitions import Partitions

#: About this share of documents ends inside a label's margin, and only those bend the loss.
_INSIDE_MARGIN = 0.1
#: Progress is judged over several rounds, since one may be spent on a step that went too far.
_PATIENCE = 3


class Solution(NamedTuple):
    weights: Floats  # shape (labels, features + 1), with the bias last
    rounds: int  # passes that took a gradient, whether or not their step was kept
    settled: bool


class Solver:
    """Each label descends by itself, and one pass over the partitions serves them all.

    The `census` is of the features. Weights are pulled toward `start`, shape (labels, features), or else toward zero.
    """

    def __init__(self, examples: Partitions[Examples], svm: LinearSvm, census: Census, start: Rows | None) -> None:
        self._examples, self._svm, self._census = examples, svm, census
        self._sums, self._squares = examples.merged(moments, len(census.frequencies), summed)
        self._start = np.zeros((len(census.labels), len(census.frequencies) + 1), np.float32)
        if start:
            self._start[start.owners(), start.columns] = start.values

    def _penalties(self, power: int) -> Iterator[Floats]:
        """For each label, 1 / spread of each weight."""
        frequencies, labels = self._census.frequencies, len(self._start)

        def penalty(spread: Array) -> Floats:
            return np.asarray(1 / np.append(spread, BIAS_SPREAD), np.float32)

        if not power:
            yield from repeat(penalty(np.ones(len(frequencies))), labels)
            return
        for group in parallel.spans(labels, LANES):
            inside = lanes_table(len(frequencies), self._census.by_class[:, group].toarray())
            spread = spread_from_counts(inside, inside.sum(axis=0, dtype=float), frequencies, power)
            yield from map(penalty, spread.T[: group.stop - group.start])

    def _preconditioner(self, cost: float) -> Callable[[Floats, Floats], Floats]:
        """The inverse of the Hessian's diagonal, for centred features: otherwise all would move with the bias."""
        bend = 2 * cost * _INSIDE_MARGIN
        bias_curvature = 1 / BIAS_SPREAD + bend * self._census.documents
        mean = bend * self._sums / bias_curvature
        curvature = np.maximum(bend * self._squares - bias_curvature * mean**2, 0).astype(np.float32)
        mean = mean.astype(np.float32)

        def precondition(penalty: Floats, gradient: Floats) -> Floats:
            step = (gradient[:-1] - mean * gradient[-1]) / (penalty[:-1] + curvature)
            return np.append(step, np.float32(gradient[-1] / bias_curvature - dot(mean, step)))

        return precondition

    def solve(self, setting: Setting) -> Solution:
        sizes, own_costs = self._census.sizes, setting.own_costs(self._census.sizes)
        penalties, precondition = list(self._penalties(setting.bayes)), self._preconditioner(setting.c)
        inside, outside = own_costs * sizes, setting.c * (self._census.documents - sizes)
        biases = ((inside - outside) / (inside + outside)).astype(np.float32)  # the best, were there no terms
        descents = [
            Lbfgs(np.append(start[:-1], bias), partial(precondition, penalty))
            for start, bias, penalty in zip(self._start, biases, penalties, strict=True)
        ]

        def take_round() -> float:
            point = Point(np.stack([descent.trial for descent in descents]), own_costs, setting.c)
            losses, gradient = self._examples.merged(hinge, point, summed)

            def tell(label: int) -> None:
                moved = point.weights[label] - self._start[label]
                pull = penalties[label] * moved
                descents[label].tell(float(losses[label]) + dot(moved, pull) / 2, gradient[label] + pull)

            parallel.each(tell, range(len(descents)))
            return sum(descent.loss for descent in descents)

        totals: list[float] = []
        with progress.task("Fitting") as advance:
            while len(totals) < self._svm.passes and not self._settled(totals):
                totals.append(take_round())
                advance(status=f"loss {totals[-1]:.6g}")
        return Solution(np.stack([descent.best for descent in descents]), len(totals), self._settled(totals))

    def _settled(self, totals: list[float]) -> bool:
        """The loss is quadratic near its least, so an error of `tolerance` in the scores costs about its square."""
        return len(totals) > _PATIENCE and totals[-1 - _PATIENCE] - totals[-1] <= self._svm.tolerance**2 * totals[-1]

"""The linear SVM, one label against the rest."""

from typing import ClassVar

import numpy as np

from wenlei import progress
from wenlei.arrays import Floats
from wenlei.learners.dual_descent import solve
from wenlei.learners.learner import Learner, Task
from wenlei.options import Count, Positive
from wenlei.scorers.linear import linear_scorer
from wenlei.scorers.scorer import Scorer


class LinearSvm(Learner, frozen=True):
    """A linear SVM with the squared hinge loss, solved for all labels at once."""

    multilabel: ClassVar[bool] = True
    sharpness: ClassVar[float] = 4.0

    c: Positive = 0.7
    tolerance: Positive = 0.1
    passes: Count = 20

    def fit(self, task: Task) -> Scorer:
        with progress.task("Fitting", task.targets.labels) as advance:

            def fit_block(labels: slice) -> Floats:
                costs = np.where(task.targets.dense(labels), np.float32(self.c), np.float32(-self.c))
                weights = solve(task.vectors, costs, task.seed, tolerance=self.tolerance, passes=self.passes)
                advance(labels.stop - labels.start)
                return weights

            return linear_scorer(task.vectors.width, task.targets.labels, fit_block)

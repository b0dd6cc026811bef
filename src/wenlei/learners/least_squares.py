"""The linear least-squares fit."""

from typing import ClassVar

from wenlei.learners.estimators import one_against_rest
from wenlei.learners.learner import Learner, Task
from wenlei.options import Positive
from wenlei.scorers.scorer import Scorer


class LeastSquares(Learner, frozen=True):
    """The linear least-squares fit of +1 inside a label and -1 outside it, with an L2 penalty of alpha."""

    multilabel: ClassVar[bool] = True
    sharpness: ClassVar[float] = 4.0

    alpha: Positive = 1.0
    tolerance: Positive = 0.01

    def fit(self, task: Task) -> Scorer:
        from sklearn.linear_model import Ridge

        return one_against_rest(task, lambda: Ridge(self.alpha, solver="lsqr", tol=self.tolerance, copy_X=False))

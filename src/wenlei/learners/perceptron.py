"""The perceptron."""

from functools import partial
from typing import ClassVar

from wenlei.learners.estimators import one_against_rest
from wenlei.learners.learner import Learner, Task
from wenlei.options import Count
from wenlei.scorers.scorer import Scorer


class Perceptron(Learner, frozen=True):
    """A perceptron for each label, by default with its weights averaged over training."""

    multilabel: ClassVar[bool] = True
    sharpness: ClassVar[float] = 6.0

    passes: Count = 5
    average: bool = True

    def fit(self, task: Task) -> Scorer:
        from sklearn.linear_model import SGDClassifier

        rule = {"loss": "perceptron", "penalty": None, "learning_rate": "constant", "eta0": 1.0, "tol": None}
        estimator = partial(SGDClassifier, **rule, max_iter=self.passes, average=self.average, random_state=task.seed)
        return one_against_rest(task, estimator)

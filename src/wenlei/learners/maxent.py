"""Maximum entropy: multinomial logistic regression."""

from wenlei import progress
from wenlei.fitting import scikit_learn
from wenlei.learners.estimators import both_labels, limit_table, matrix
from wenlei.learners.learner import Learner, Task
from wenlei.options import Count, Positive
from wenlei.scorers.linear import from_weights
from wenlei.scorers.scorer import Scorer


class MaxEnt(Learner, frozen=True):
    """Maximum entropy (multinomial logistic regression) with an L2 penalty of 1 / c."""

    c: Positive = 20.0
    tolerance: Positive = 0.05
    passes: Count = 100

    def fit(self, task: Task) -> Scorer:
        from sklearn.linear_model import LogisticRegression

        limit_table("maxent", task, features=task.vectors.width, texts=task.vectors.height)
        model = LogisticRegression(
            C=self.c, solver="sag", tol=self.tolerance, max_iter=self.passes, random_state=task.seed
        )
        with scikit_learn(), progress.task("Fitting"):
            model.fit(matrix(task), task.targets.classes)
        return from_weights(both_labels(model.coef_.T), both_labels(model.intercept_))

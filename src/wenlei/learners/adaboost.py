"""Boosted decision trees."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec
import numpy as np

from wenlei import parallel, progress
from wenlei.errors import OptionError
from wenlei.fitting import scikit_learn
from wenlei.learners.estimators import both_labels, limit_table, matrix
from wenlei.learners.learner import Learner, Task
from wenlei.learners.tree_export import exported, joined
from wenlei.options import Count
from wenlei.scorers.scorer import Scorer

#: The logistic loss grows a tree for each label in each round.
MAX_TREES = 50_000
#: The logit of a label for which all of AdaBoost's trees vote.
_UNANIMOUS = 15.0


class AdaBoost(Learner, frozen=True):
    """Boosted decision trees: AdaBoost (SAMME), or with the logistic loss as in LogitBoost."""

    stages: ClassVar[Mapping[str, Any]] = {"select": {"method": "chi", "features": 5000}, "weight": "boolean"}

    loss: Literal["exponential", "logistic"] = "exponential"
    rounds: Count = 100
    leaves: Annotated[int, msgspec.Meta(ge=2, le=100_000)] = 128
    rate: Annotated[float, msgspec.Meta(ge=1e-3, le=2)] = 0.5
    candidates: Literal["sqrt", "log2", "all"] = "sqrt"  # the features that each split draws and chooses from

    def fit(self, task: Task) -> Scorer:
        limit_table("adaboost", task, texts=task.vectors.height)
        shape = {"max_leaf_nodes": self.leaves, "max_features": None if self.candidates == "all" else self.candidates}
        with scikit_learn():
            return self._exponential(task, shape) if self.loss == "exponential" else self._logistic(task, shape)

    def _exponential(self, task: Task, shape: dict[str, Any]) -> Scorer:
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.tree import DecisionTreeClassifier

        booster = AdaBoostClassifier(
            DecisionTreeClassifier(**shape), n_estimators=self.rounds, learning_rate=self.rate, random_state=task.seed
        )
        vectors, classes = matrix(task).tocsc(), task.targets.classes
        with progress.task("Fitting"):
            try:
                booster.fit(vectors, classes)
            except ValueError:  # the first tree was no better than chance, so there is nothing to boost
                tree = DecisionTreeClassifier(**shape, random_state=task.seed).fit(vectors, classes)
                return joined([exported(tree, tree.tree_.value[:, 0])], task)
        says = _UNANIMOUS * booster.estimator_weights_ / booster.estimator_weights_.sum()
        trees = []
        for tree, say in zip(booster.estimators_, says, strict=False):
            votes = tree.tree_.value[:, 0].argmax(axis=1)[:, None] == np.arange(task.targets.labels)
            trees.append(exported(tree, votes * say))
        return joined(trees, task)

    def _logistic(self, task: Task, shape: dict[str, Any]) -> Scorer:
        from sklearn.ensemble import GradientBoostingClassifier

        labels = task.targets.labels
        if self.rounds * labels > MAX_TREES:
            raise OptionError(
                f"The logistic loss needs {self.rounds:,} rounds x {labels:,} labels of trees, and the limit is "
                f"{MAX_TREES:,}. Lower score.rounds, or use score.loss=exponential."
            )
        booster = GradientBoostingClassifier(
            **shape,
            n_estimators=self.rounds,
            learning_rate=self.rate,
            max_depth=None,
            init="zero",
            random_state=task.seed,
        )
        with progress.task("Fitting", self.rounds) as advance:

            def after_round(*_: Any) -> None:
                parallel.check_stopped()
                advance()

            booster.fit(matrix(task), task.targets.classes, monitor=after_round)
        outputs = np.arange(booster.estimators_.shape[1])
        trees = [
            exported(tree, both_labels(tree.tree_.value[:, 0] * self.rate * (outputs == output)))
            for (_, output), tree in np.ndenumerate(booster.estimators_)
        ]
        return joined(trees, task)

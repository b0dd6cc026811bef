"""Bagged decision trees."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np

from wenlei import parallel, progress
from wenlei.fitting import scikit_learn
from wenlei.learners.estimators import limit_table, matrix
from wenlei.learners.learner import Learner, Task
from wenlei.learners.tree_export import Exported, exported, joined
from wenlei.options import Count, CountOrZero
from wenlei.scorers.scorer import Scorer


class Bagging(Learner, frozen=True):
    """The mean of decision trees, each grown on texts drawn with replacement."""

    stages: ClassVar[Mapping[str, Any]] = {"select": {"method": "chi", "features": 5000}, "weight": "boolean"}
    sharpness: ClassVar[float] = 8.0

    trees: Count = 30
    candidates: Literal["sqrt", "log2", "all"] = "sqrt"  # the features that each split draws and chooses from
    depth: CountOrZero = 0  # 0 is no limit
    min_leaf: Count = 1

    def fit(self, task: Task) -> Scorer:
        from sklearn.tree import DecisionTreeClassifier

        documents = task.vectors.height
        limit_table("bagging", task, texts=documents)
        vectors = matrix(task).tocsc()
        with scikit_learn(), progress.task("Fitting", self.trees) as advance:

            def grow(number: int) -> Exported:
                random = np.random.default_rng([task.seed, number])
                draws = np.bincount(random.integers(documents, size=documents), minlength=documents)
                tree = DecisionTreeClassifier(
                    max_depth=self.depth or None,
                    min_samples_leaf=self.min_leaf,
                    max_features=None if self.candidates == "all" else self.candidates,
                    random_state=random.integers(2**32),
                ).fit(vectors, task.targets.classes, sample_weight=draws)
                advance()
                return exported(tree, tree.tree_.value[:, 0] / self.trees)

            return joined(parallel.each(grow, range(self.trees)), task)

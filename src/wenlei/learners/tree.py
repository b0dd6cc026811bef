"""A decision tree, pruned by cost and complexity."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import numpy as np

from wenlei import progress
from wenlei.fitting import scikit_learn
from wenlei.learners.estimators import limit_table, matrix
from wenlei.learners.learner import Learner, Task
from wenlei.learners.tree_export import exported, joined
from wenlei.options import Count, CountOrZero, NonNegative
from wenlei.scorers.scorer import Scorer


class DecisionTree(Learner, frozen=True):
    """A pruned decision tree (CART), which prints as if-then rules over words."""

    stages: ClassVar[Mapping[str, Any]] = {
        "terms": "jieba",
        "select": {"method": "chi", "features": 5000},
        "weight": "boolean",
    }
    sharpness: ClassVar[float] = 0.7

    criterion: Literal["gini", "entropy"] = "gini"
    prune: NonNegative = 1.5  # a leaf must remove this many texts' worth of impurity
    depth: CountOrZero = 0  # 0 is no limit
    min_leaf: Count = 1

    def fit(self, task: Task) -> Scorer:
        from sklearn.tree import DecisionTreeClassifier

        limit_table("tree", task, texts=task.vectors.height)
        tree = DecisionTreeClassifier(
            criterion=self.criterion,
            max_depth=self.depth or None,
            min_samples_leaf=self.min_leaf,
            ccp_alpha=self.prune / task.vectors.height,
            random_state=task.seed,
        )
        with scikit_learn(), progress.task("Fitting"):
            tree.fit(matrix(task), task.targets.classes)
        counts = tree.tree_.value[:, 0] * tree.tree_.n_node_samples[:, None]
        # The softmax of these is a leaf's shares, after adding one text that is spread over all the labels.
        return joined([exported(tree, np.log1p(counts * task.targets.labels))], task)

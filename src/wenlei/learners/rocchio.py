"""Rocchio's classifier: a prototype vector for each label."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from wenlei.arrays import Array
from wenlei.features.nearest import Similarity
from wenlei.learners.class_sums import class_sums
from wenlei.learners.learner import Learner, Task
from wenlei.options import NonNegative, Positive
from wenlei.scorers.linear import linear_scorer
from wenlei.scorers.scorer import Scorer


class Rocchio(Learner, frozen=True):
    """Rocchio: a label's vector is beta times the mean of its texts, less gamma times the mean of the others."""

    stages: ClassVar[Mapping[str, Any]] = {"weight": {"method": "etfidf", "sublinear": True}}
    sharpness: ClassVar[float] = 60.0

    beta: Positive = 16.0
    gamma: NonNegative = 4.0
    similarity: Similarity = "cosine"

    def fit(self, task: Task) -> Scorer:
        sums, total = class_sums(task.vectors, task.targets)

        def prototypes(labels: slice) -> Array:
            # The text's own length or spread is the same for every label, so only the prototype is standardised.
            inside, sizes = sums(labels), task.targets.sizes[labels]
            vectors = self.beta * inside / sizes - self.gamma * (total - inside) / (task.targets.documents - sizes)
            if self.similarity == "correlation":
                vectors -= vectors.mean(axis=0)
            if self.similarity != "dot":
                vectors /= np.maximum(np.linalg.norm(vectors, axis=0), 1e-12)
            return np.vstack([vectors, np.zeros(len(sizes))])

        return linear_scorer(task.vectors.width, task.targets.labels, prototypes)

"""K nearest neighbours."""

from typing import Annotated, ClassVar

import msgspec

from wenlei.features.nearest import Index, Similarity
from wenlei.learners.learner import Learner, Task
from wenlei.options import NonNegative
from wenlei.scorers.neighbours import MAX_NEIGHBOURS, Neighbours
from wenlei.scorers.scorer import Scorer


class Knn(Learner, frozen=True):
    """K nearest neighbours: a label scores the sum of the similarities of its texts among the k nearest."""

    sharpness: ClassVar[float] = 1.5

    k: Annotated[int, msgspec.Meta(ge=1, le=MAX_NEIGHBOURS)] = 15
    similarity: Similarity = "cosine"
    threshold: NonNegative = 0.0  # give no answer unless some label's sum is above this

    def fit(self, task: Task) -> Scorer:
        index = Index.of(task.vectors, self.similarity)
        return Neighbours(index, task.targets.classes, task.targets.labels, self.k, self.threshold)

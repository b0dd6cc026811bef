"""Each label's sum of vectors, from which Rocchio and naive Bayes follow in closed form."""

from collections.abc import Callable

import numpy as np

from wenlei.arrays import Array, Rows
from wenlei.features.targets import Targets


def class_sums(vectors: Rows, targets: Targets) -> tuple[Callable[[slice], Array], Array]:
    """The sums for a range of labels, shape (features, labels), and the sum of all the vectors, shape (features, 1)."""
    matrix, members = vectors.to_scipy(), targets.rows.to_scipy().T.tocsr()

    def sums(labels: slice) -> Array:
        return np.asarray((members[labels] @ matrix).toarray().T, np.float64)

    return sums, np.asarray(matrix.T @ np.ones((vectors.height, 1), np.float32), np.float64)

"""A linear model that imitates given scores: ridge regression on sparse vectors, by conjugate gradients."""

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Floats, Rows
from wenlei.scorers.linear import linear_scorer
from wenlei.scorers.scorer import Scorer

_TOLERANCE = 0.01
_MOST_STEPS = 100


def imitate(vectors: Rows, wanted: Floats, penalty: float) -> Scorer:
    """Minimise |vectors W + bias - wanted|² + penalty |W|², for `wanted` of shape (documents, labels)."""
    matrix = vectors.to_scipy()
    centre, base = np.asarray(matrix.mean(axis=0), np.float32), wanted.mean(axis=0)

    def squared(columns: Array) -> Array:
        return np.asarray(np.einsum("ij,ij->j", columns, columns))

    def fit_block(labels: slice) -> Floats:
        residual = matrix.T @ (wanted[:, labels] - base[labels])
        weights, direction, size = np.zeros_like(residual), residual.copy(), squared(residual)
        enough = _TOLERANCE**2 * size
        for _ in range(_MOST_STEPS):
            if (size <= enough).all():
                break
            parallel.check_stopped()
            scores = matrix @ direction
            scores -= scores.mean(axis=0)  # as if the vectors were centred, which would make them dense
            step = size / np.maximum(squared(scores) + penalty * squared(direction), 1e-30)
            weights += step * direction
            residual -= step * (matrix.T @ scores + penalty * direction)
            earlier, size = size, squared(residual)
            direction = residual + size / np.maximum(earlier, 1e-30) * direction
        return np.vstack([weights, base[labels] - np.einsum("f,fl->l", centre, weights)])

    return linear_scorer(vectors.width, wanted.shape[1], fit_block)

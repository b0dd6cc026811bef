"""Latent semantic indexing: projecting vectors onto the leading singular vectors of the training matrix."""

from dataclasses import dataclass

import numpy as np

from wenlei import parallel, progress
from wenlei.arrays import Floats, Ints, Offsets, Rows, ensure, expect
from wenlei.errors import OptionError
from wenlei.features.dense import Dimensions, as_rows
from wenlei.features.reduction import Reducer, Reduction
from wenlei.features.weighting import numbering
from wenlei.fitting import scikit_learn
from wenlei.kernels import kernel
from wenlei.options import Count

#: Features times dimensions. The decomposition holds a few such tables of 4-byte numbers at once.
MAX_CELLS = 100_000_000
#: A singular value below this share of the largest is rounding error, and its axis is arbitrary.
_NEGLIGIBLE = 1e-4


@kernel
def _project(offsets: Offsets, columns: Ints, values: Floats, row_of: Ints, axes: Floats, points: Floats) -> None:
    for document in range(len(points)):
        for entry in range(offsets[document], offsets[document + 1]):
            row, value = row_of[columns[entry]], values[entry]
            if row >= 0:
                for dimension in range(points.shape[1]):
                    points[document, dimension] += value * axes[row, dimension]


@dataclass(frozen=True, eq=False)
class Projection(Reduction):
    row_of: Ints  # each feature's row of `axes`, or -1
    axes: Floats  # shape (features used, dimensions)
    unit_length: bool

    @property
    def width(self) -> int:
        return int(self.axes.shape[1])

    def apply(self, vectors: Rows) -> Rows:
        offsets, columns, values, _ = vectors
        points = np.zeros((vectors.height, self.width), np.float32)
        parallel.each(
            lambda span: _project(offsets[span.start :], columns, values, self.row_of, self.axes, points[span]),
            parallel.shares(vectors.height, len(columns)),
        )
        return as_rows(points, self.unit_length)

    def check(self, features: int) -> None:
        expect(self.axes, np.float32, (None, None))
        expect(self.row_of, np.int32, (features,), low=-1, below=len(self.axes))
        ensure(self.axes.size, "a projection is empty")


class Lsi(Reducer, frozen=True):
    """Latent semantic indexing: a truncated singular value decomposition."""

    dimensions: Dimensions = 200
    features: Count = 50_000  # of more than these, only the heaviest are used: the model holds a row for each
    unit_length: bool = True

    def fit(self, vectors: Rows, seed: int) -> Reduction:
        from sklearn.utils.extmath import randomized_svd

        matrix, used = vectors.to_scipy(), np.arange(vectors.width)
        if self.features < vectors.width:
            weights = np.bincount(vectors.columns, np.square(vectors.values), vectors.width)
            used = np.sort(np.argsort(-weights, kind="stable")[: self.features])
            matrix = matrix[:, used]
        dimensions = min(self.dimensions, *matrix.shape)
        if len(used) * dimensions > MAX_CELLS:
            raise OptionError(
                f"LSI of {len(used):,} features to {dimensions:,} dimensions would hold over {MAX_CELLS:,} numbers. "
                "Lower reduce.features or reduce.dimensions."
            )
        with scikit_learn(), progress.task("Decomposing"):
            _, singular, axes = randomized_svd(matrix, dimensions, n_iter=4, random_state=seed)
        axes = axes[singular >= _NEGLIGIBLE * singular[0]]
        return Projection(numbering(used, vectors.width), np.ascontiguousarray(axes.T, np.float32), self.unit_length)

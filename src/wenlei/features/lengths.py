"""The sums and lengths of vectors."""

from typing import Literal

import numpy as np

from wenlei.arrays import Array, Floats, Offsets, Rows
from wenlei.kernels import kernel


@kernel
def _add_rows(offsets: Offsets, values: Floats, squared: bool, sums: Array) -> None:
    for row in range(len(sums)):
        for entry in range(offsets[row], offsets[row + 1]):
            value = np.float64(values[entry])
            sums[row] += value * value if squared else value


def row_sums(vectors: Rows, power: Literal[1, 2] = 1) -> Array:
    """The sum of each vector's values, or of their squares."""
    sums = np.zeros(vectors.height)
    _add_rows(vectors.offsets, vectors.values, power == 2, sums)
    return sums


def unit_length(vectors: Rows) -> Rows:
    """The vectors' directions. A zero vector stays zero."""
    lengths = np.sqrt(row_sums(vectors, 2))
    divisors = np.repeat(np.where(lengths, lengths, 1), np.diff(vectors.offsets))
    return vectors._replace(values=(vectors.values / divisors).astype(np.float32))

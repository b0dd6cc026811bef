"""A kernel machine for each pair of labels, over one set of support vectors."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wenlei.arrays import Floats, Offsets, Rows, ensure, expect, expect_offsets
from wenlei.features.lengths import row_sums
from wenlei.features.nearest import Index
from wenlei.kernels import kernel
from wenlei.scorers.scorer import Scorer

MAX_DEGREE = 10


@dataclass(frozen=True)
class Kernel:
    """(gamma x · y + constant) ** degree, or exp(-gamma |x - y|²)."""

    function: Literal["polynomial", "rbf"]
    gamma: float
    degree: int
    constant: float

    def values(self, products: Floats, row_squares: Floats, column_squares: Floats) -> Floats:
        """From the dot products of two sets of vectors, and their squared lengths."""
        if self.function == "rbf":
            return np.asarray(np.exp(self.gamma * np.minimum(2 * products - row_squares[:, None] - column_squares, 0)))
        bases = np.clip(self.gamma * products + self.constant, -self.largest_base, self.largest_base)
        return np.asarray(bases**self.degree)

    @property
    def largest_base(self) -> float:
        """Past this, a power would soon overflow."""
        return float(1e18 ** (1 / self.degree))


@kernel
def _worst_margins(values: Floats, starts: Offsets, duals: Floats, biases: Floats, margins: Floats) -> None:
    labels = len(starts) - 1
    for document in range(len(values)):
        row, pair = values[document], 0
        for first in range(labels):
            for second in range(first + 1, labels):
                margin = np.float64(biases[pair])
                for vector in range(np.uint64(starts[first]), np.uint64(starts[first + 1])):
                    margin += row[vector] * duals[second - 1, vector]
                for vector in range(np.uint64(starts[second]), np.uint64(starts[second + 1])):
                    margin += row[vector] * duals[first, vector]
                margins[document, first] = min(margins[document, first], margin)
                margins[document, second] = min(margins[document, second], -margin)
                pair += 1


@dataclass(frozen=True, eq=False)
class SupportVectors(Scorer):
    """A label's score is its least margin against any other, so one that wins all its pairs comes first.

    The arrays are laid out as in libsvm.
    """

    index: Index  # the support vectors, label by label
    squares: Floats  # their squared lengths
    kernel: Kernel
    starts: Offsets  # where each label's vectors start
    duals: Floats  # shape (labels - 1, vectors): a vector's coefficient against each other label
    biases: Floats  # of the pairs (0, 1), (0, 2), ..., (1, 2), ...

    def score(self, vectors: Rows) -> Floats:
        squares = row_sums(vectors, 2).astype(np.float32)
        margins = np.full((vectors.height, len(self.starts) - 1), np.finfo(np.float32).max)

        def weigh(span: slice, products: Floats) -> None:
            values = self.kernel.values(products, squares[span], self.squares)
            _worst_margins(values, self.starts, self.duals, self.biases, margins[span])

        self.index.compare(vectors, weigh)
        return margins

    def check(self, features: int, labels: int) -> None:
        self.index.check(features)
        expect(self.squares, np.float32, (self.index.size,))
        expect_offsets(self.starts, labels, self.index.size)
        expect(self.duals, np.float32, (labels - 1, self.index.size))
        expect(self.biases, np.float32, (labels * (labels - 1) // 2,))
        settings = self.kernel
        in_range = 1 <= settings.degree <= MAX_DEGREE and 0 < settings.gamma <= 1e9 and 0 <= settings.constant <= 1e9
        ensure(in_range, "the kernel's settings are out of range")

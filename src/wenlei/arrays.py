"""The array types that pass between stages, and the checks that a loaded array must pass."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wenlei.errors import ModelFileError

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]
Codes = NDArray[np.uint32]


class Rows(NamedTuple):
    """A sparse matrix with a row a document (CSR). A row holds each column at most once, in no set order."""

    offsets: Offsets
    columns: Ints
    values: Floats
    width: int

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    def owners(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.int32), np.diff(self.offsets))

    def ones(self) -> Rows:
        """The same entries, each with the value 1."""
        return self._replace(values=np.ones_like(self.values))

    def take(self, rows: Array) -> Rows:
        return Rows.of(self.to_scipy()[rows])

    def to_scipy(self) -> Any:
        """A view for SciPy. Copy it before anything that sorts it in place, as scikit-learn may."""
        from scipy.sparse import csr_array

        offsets = self.offsets.astype(np.int32) if len(self.columns) < 2**31 else self.offsets
        return csr_array((self.values, self.columns, offsets), shape=(self.height, self.width))

    @staticmethod
    def of(matrix: Any) -> Rows:
        """From a SciPy matrix, or from a dense array, whose zeros are kept."""
        if isinstance(matrix, np.ndarray):
            height, width = matrix.shape
            columns = np.tile(np.arange(width, dtype=np.int32), height)
            return Rows(
                np.arange(height + 1, dtype=np.int64) * width, columns, matrix.astype(np.float32).ravel(), width
            )
        csr = matrix.tocsr()
        columns, values = csr.indices.astype(np.int32, copy=False), csr.data.astype(np.float32, copy=False)
        return Rows(csr.indptr.astype(np.int64), columns, values, int(csr.shape[1]))

    @staticmethod
    def stacked(parts: Sequence[Rows]) -> Rows:
        """One matrix below another."""
        offsets = offsets_of(np.concatenate([np.diff(part.offsets) for part in parts]))
        columns, values = (np.concatenate([part[field] for part in parts]) for field in (1, 2))
        return Rows(offsets, columns, values, parts[0].width)

    def check(self, height: int | None, width: int) -> None:
        expect(self.columns, np.int32, (None,), below=width)
        expect(self.values, np.float32, self.columns.shape)
        expect_offsets(self.offsets, height, len(self.columns))
        ensure(self.width == width, "a matrix has the wrong width")


def offsets_of(lengths: Array) -> Offsets:
    """Where each of several runs starts when they are laid end to end, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def ensure(condition: object, problem: str) -> None:
    if not condition:
        raise ModelFileError(problem)


def expect(array: Array, dtype: type, shape: tuple[int | None, ...], low: int = 0, below: int | None = None) -> None:
    """Check a loaded array's type and shape (None: any length) and, given `below`, that it lies in [low, below)."""
    ensure(array.dtype == dtype and array.ndim == len(shape), "an array has the wrong type")
    ensure(
        all(want in (None, got) for want, got in zip(shape, array.shape, strict=True)), "an array has the wrong shape"
    )
    if below is not None and array.size:
        ensure(low <= array.min() and array.max() < below, "an index is out of range")


def expect_offsets(offsets: Array, runs: int | None, total: int) -> None:
    """Check that `offsets` cuts `total` entries into `runs` runs."""
    expect(offsets, np.int64, (None if runs is None else runs + 1,), below=total + 1)
    ensure(len(offsets) and offsets[0] == 0 and offsets[-1] == total, "offsets do not cover their array")
    ensure((np.diff(offsets) >= 0).all(), "offsets are out of order")

"""A column of texts, from any container, handed to kernels as batches of code points."""

from __future__ import annotations

import codecs
import sys
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from wenlei.arrays import Codes, Offsets, offsets_of
from wenlei.errors import DataError

MAX_TEXT_LENGTH = 100_000_000
#: Characters in a batch: its buffers then stay in the second-level cache.
BATCH = 32_768
#: What an empty text counts as, which bounds the rows of a batch.
_ROW_COST = 8
#: How Arrow's strings are decoded, since Spark and Parquet let any bytes into them.
_MEND = "wenlei.mend"


def _mend(error: Any) -> tuple[str, int]:
    """The mark of a damaged byte for each byte that Arrow counts as a character, so that its lengths stay true."""
    return "\ufffd" * sum(byte & 0xC0 != 0x80 for byte in error.object[error.start : error.end]), error.end


codecs.register_error(_MEND, _mend)


class Packed(NamedTuple):
    """Texts laid end to end: text i is `codes[offsets[i] : offsets[i + 1]]`."""

    codes: Codes
    offsets: Offsets

    @staticmethod
    def of(strings: Sequence[str]) -> Packed:
        return Packed(code_points("".join(strings)), offsets_of(np.fromiter(map(len, strings), np.int64, len(strings))))

    @staticmethod
    def one(text: str) -> Packed:
        return Packed(code_points(text), np.array((0, len(text)), np.int64))

    def strings(self) -> list[str]:
        joined = str(self.codes.data, f"utf-32-{sys.byteorder[0]}e", "surrogatepass")
        return [joined[start:end] for start, end in pairwise(self.offsets.tolist())]


def code_points(text: str) -> Codes:
    return np.frombuffer(text.encode("utf-32", "surrogatepass"), np.uint32, -1, 4)  # past the byte order mark


def is_missing(value: object) -> bool:
    """None, NaN, or pandas's NA and NaT."""
    return (
        value is None
        or type(value).__name__ == "NAType"
        or (np.isscalar(value) and value != value)
        or (type(value).__name__ in ("NaTType", "MaskedConstant"))
    )


def as_list(column: Any, name: str) -> list[Any]:
    """The values of a list, or of a NumPy, pandas, Polars or Arrow column."""
    if type(column) is list:
        return column
    if isinstance(column, str | bytes):
        raise DataError(f"{name} must be a list, not one string. For a single one, write [{column[:20]!r}].")
    shape = getattr(column, "shape", (0,))
    if isinstance(column, Mapping | Set) or not isinstance(column, Iterable) or len(shape) != 1:
        kind = type(column).__name__ + (f" of shape {shape}" if len(shape) != 1 else "")
        raise DataError(f"{name} must be a list or a single column, not a {kind}.")
    for converter in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, converter):
            return list(getattr(column, converter)())
    return list(column)


def _as_strings(column: Any) -> list[str]:
    values = as_list(column, "texts")
    if set(map(type, values)) <= {str}:
        return values
    for position, value in enumerate(values):
        if not isinstance(value, str) and not is_missing(value):
            raise DataError(f"Text {position} is of type {type(value).__name__}: {value!r:.40}. Texts must be strings.")
    return [value if isinstance(value, str) else "" for value in values]


def _as_arrow(column: Any) -> Any:
    """One Arrow array with no nulls, if the strings already lie in Arrow's memory; otherwise None."""
    library = type(column).__module__.partition(".")[0]
    if library not in ("pyarrow", "polars") and getattr(getattr(column, "dtype", None), "storage", "") != "pyarrow":
        return None
    import pyarrow as pa

    if not hasattr(column, "__arrow_c_stream__") and not isinstance(column, pa.Array):
        return None
    chunks = pa.chunked_array([column] if isinstance(column, pa.Array) else column)
    if chunks.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return None
    return chunks.cast(pa.large_string()).fill_null("").combine_chunks()


class Texts:
    """Validated texts, in which a missing value is an empty text."""

    def __init__(self, column: Any) -> None:
        self._arrow = _as_arrow(column)
        if self._arrow is None:
            self._strings = _as_strings(column)
            lengths = np.fromiter(map(len, self._strings), np.int64, len(self._strings))
        else:
            from pyarrow.compute import utf8_length

            lengths = np.from_dlpack(utf8_length(self._arrow)).view(np.int64)
        if len(lengths) and lengths.max() > MAX_TEXT_LENGTH:
            raise DataError(
                f"Text {lengths.argmax()} has {lengths.max():,} characters; the limit is {MAX_TEXT_LENGTH:,}. Split it."
            )
        self.offsets = offsets_of(lengths)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def strings(self, span: slice = slice(None)) -> list[str]:
        if self._arrow is None:
            return self._strings[span]
        try:
            return list(self._arrow[span].to_pylist())
        except UnicodeDecodeError:
            return [content.decode("utf-8", _MEND) for content in self._arrow[span].cast("large_binary").to_pylist()]

    def packed(self, span: slice) -> Packed:
        if self._arrow is None:
            joined = "".join(self._strings[span])
        else:
            _, byte_offsets, utf8 = self._arrow.buffers()
            bounds = np.frombuffer(byte_offsets, np.int64)[self._arrow.offset :]
            joined = str(memoryview(utf8)[bounds[span.start] : bounds[span.stop]], "utf-8", _MEND)
        return Packed(code_points(joined), self.offsets[span.start : span.stop + 1] - self.offsets[span.start])

    def batches(self, size: int = BATCH) -> list[slice]:
        """Consecutive spans of about `size` characters. They depend on the texts alone, not on the threads."""
        costs = self.offsets + _ROW_COST * np.arange(len(self.offsets))
        edges = [*np.searchsorted(costs, np.arange(0, costs[-1], size)).tolist(), len(self)]
        return [slice(start, stop) for start, stop in pairwise(edges) if start < stop]

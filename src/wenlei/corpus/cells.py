"""Columns of cells of any type: building them from Python values, and reading them as text."""

import datetime
from collections.abc import Sequence
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

#: A column whose cells differ in type, or nest, holds each as JSON, so that a writer can give it back as it was.
MIXED = pa.json_()

_INVISIBLE = "\u200b\u200e\u200f\u2060\ufeff"
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + _INVISIBLE

_TYPES: dict[frozenset[Any], pa.DataType] = {
    frozenset(): pa.string(),
    frozenset({str}): pa.string(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({bool}): pa.bool_(),
    frozenset({datetime.date}): pa.date32(),
    frozenset({datetime.datetime}): pa.timestamp("us"),
    frozenset({datetime.time}): pa.time64("us"),
    frozenset({datetime.timedelta}): pa.duration("us"),
    frozenset({list}): pa.list_(pa.string()),
    frozenset({list, (list, str)}): pa.list_(pa.string()),
    frozenset({list, (list, int)}): pa.list_(pa.int64()),
}

to_json = msgspec.json.Encoder(enc_hook=str).encode


def kinds_of(values: Sequence[Any]) -> set[Any]:
    """The types that occur among `values`. The union of these over a column's batches decides its Arrow type."""
    kinds: set[Any] = set(map(type, values)) - {type(None)}
    if kinds == {int} and max(map(abs, filter(None, values)), default=0) >= 1 << 63:
        kinds.add(object)
    if kinds == {list}:
        kinds |= {(list, kind) for kind in kinds_of(list(chain.from_iterable(filter(None, values))))}
    return kinds


def column_of(values: Sequence[Any], kinds: set[Any]) -> pa.Array:
    if (arrow_type := _TYPES.get(frozenset(kinds))) is not None:
        return pa.array(values, arrow_type)
    return pa.array([None if value is None else to_json(value) for value in values], pa.string()).cast(MIXED)


def values_of(column: pa.ChunkedArray) -> list[Any]:
    """The cells as Python values."""
    try:
        if column.type == MIXED:
            return [cell and msgspec.json.decode(cell) for cell in column.cast(pa.string()).to_pylist()]
        if pa.types.is_timestamp(column.type):
            return list(column.cast(pa.timestamp("us", column.type.tz)).to_pylist())
        return list(column.to_pylist())
    except (ValueError, OverflowError):  # such as a time that is finer, or later, than Python's
        return list(column.cast(pa.string()).to_pylist())


def is_list(column: pa.ChunkedArray) -> bool:
    return hasattr(column.type, "value_field")


def is_string(column: pa.ChunkedArray) -> bool:
    return column.type in (pa.string(), pa.large_string())


def text_of(value: Any) -> str:
    """One cell as a person would type it."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return to_json(value).decode() if isinstance(value, list | dict | bool) else str(value)


def without_nan(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if not pa.types.is_floating(column.type):
        return column
    return pc.if_else(pc.is_nan(column), pa.scalar(None, column.type), column)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as strings. Missing ones, NaN among them, are null."""
    kind = column.type
    if is_string(column):
        return column
    if pa.types.is_dictionary(kind):
        return as_text(column.cast(kind.value_type))
    if pa.types.is_temporal(kind):
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+(Z|[+-]\d+)?$", r"\1")
    if not (kind == MIXED or pa.types.is_nested(kind)):
        try:
            return without_nan(column).cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # bytes that are not text, or an extension type
            pass
    return pa.chunked_array([[None if value is None else text_of(value) for value in values_of(column)]], pa.string())


def trimmed(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells as strings with no padding. Missing ones are empty."""
    return pc.fill_null(pc.utf8_trim(as_text(column), _PADDING), "")


def trim(text: str) -> str:
    return text.strip(_PADDING)


def is_filled(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.not_equal(trimmed(column), "") if is_string(column) else pc.is_valid(column)

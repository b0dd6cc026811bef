"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from wenlei.corpus import limits
from wenlei.corpus.cells import column_of, kinds_of
from wenlei.corpus.decoding import Text, mended, split_lines
from wenlei.corpus.grid import read_grid
from wenlei.corpus.table import BATCH_ROWS, TEXT, NumberedRows, Table, unnamed
from wenlei.errors import DataError

Record = dict[str, Any]
Numbered = tuple[list[Record], list[int]]

_START = re.compile(r'\s*(\{\s*["}]|\[\s*(\{\s*"|\[\s*["\d]|"[^\n]*"\s*[,\]]|\]\s*$))')
_TWO_VALUES = re.compile(r'\s*(\{[^\r\n]*\}|\[[^\r\n]*\]|"[^\r\n]*")[ \t]*[\r\n]\s*[{\["]')
_decode = msgspec.json.Decoder().decode


def looks_like_json(start: str) -> bool:
    return _START.match(start) is not None


def read_json(reopen: Callable[[], AbstractContextManager[Text]], expected: Collection[str]) -> Table:
    """A key or a type can first appear on any line, so JSON Lines is read twice: for its columns, then its rows."""
    with reopen() as text:
        name, head = text.name, text.whole(0)
        if not _TWO_VALUES.match(head):
            content = head + text.whole(limits.MAX_WHOLE)
            limits.check_size(len(content), limits.MAX_WHOLE, name)
            return _read_value(_parse(content, name, 1), name, expected)

    def batches() -> Iterator[Numbered]:
        with reopen() as text:
            yield from _line_batches(text)

    return Table(name, _rows(batches, name), "JSON Lines", typed=True)


def _parse(content: str, name: str, first_line: int) -> Any:
    try:
        return _decode(content)
    except (msgspec.DecodeError, RecursionError):
        pass
    # The standard parser is slower, but takes what Python programs write (NaN, half an emoji) and names the line.
    try:
        value = json.loads(content, strict=False, parse_constant=lambda _: None)
        return json.loads(mended(json.dumps(value, ensure_ascii=False)))
    except json.JSONDecodeError as error:
        where = f"{name}, line {first_line + error.lineno - 1}, character {error.colno}"
        raise DataError(f"{where}, is not valid JSON ({error.msg}). Correct it, or export the file again.") from None
    except (RecursionError, ValueError):
        raise DataError(
            f"{name}, line {first_line}, nests too deeply or holds an endless number. Correct it."
        ) from None


def _line_batches(text: Text) -> Iterator[Numbered]:
    first = 1
    while block := text.block():
        lines = split_lines(block)
        numbers = [number for number, line in enumerate(lines, first) if line.strip()]
        try:
            values = list(map(_decode, filter(str.strip, lines)))
        except (msgspec.DecodeError, RecursionError):
            values = [_parse(lines[number - first], text.name, number) for number in numbers]
        yield _as_records(values), numbers
        first += len(lines)


def _read_value(value: Any, name: str, expected: Collection[str]) -> Table:
    items = _items(value, name)
    if items and all(isinstance(item, list) for item in items):
        table = read_grid(name, "JSON", items, expected)
        table.typed = True
        return table
    records = _as_records(items)

    def batches() -> Iterator[Numbered]:
        for start in range(0, len(records), BATCH_ROWS):
            batch = records[start : start + BATCH_ROWS]
            yield batch, list(range(start + 1, start + 1 + len(batch)))

    return Table(name, _rows(batches, name), "JSON", typed=True)


def _items(value: Any, name: str) -> list[Any]:
    """The list of rows in a JSON value: itself, the one list that an object wraps, or an object of columns."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    lists = {
        key: inner
        for key, inner in value.items()
        if isinstance(inner, list) and inner and isinstance(inner[0], dict | list)
    }
    members = list(value.values())
    if len(lists) > 1:
        raise DataError(
            f"{name} holds several lists of rows: {', '.join(lists)}. Save the one you want as its own file."
        )
    lengths = {len(member) if isinstance(member, list) else -1 for member in members}
    if (
        len(members) > 1
        and len(lengths) == 1
        and -1 not in lengths
        and not any(isinstance(inner[0], dict) for inner in lists.values())
    ):
        return [dict(zip(value, row, strict=True)) for row in zip(*members, strict=True)]
    if lists:
        return next(iter(lists.values()))
    if members and all(isinstance(member, dict) for member in members):
        if all(map(str.isdigit, members[0])):  # pandas's default: each column maps row numbers to cells
            return [{key: column.get(row) for key, column in value.items()} for row in members[0]]
        return members if len(members) > 1 else _items(members[0], name)
    return members[0] if len(members) == 1 and isinstance(members[0], list) else [value]


def _as_records(values: list[Any]) -> list[Record]:
    if set(map(type, values)) <= {dict}:
        return values
    return [_as_record(value) for value in values]


def _as_record(value: Any) -> Record:
    if isinstance(value, list):
        return {unnamed(index): cell for index, cell in enumerate(value)}
    return value if isinstance(value, dict) else {TEXT: value}


def _rows(batches: Callable[[], Iterator[Numbered]], name: str) -> Iterator[NumberedRows]:
    kinds: dict[str, set[Any]] = {}
    for records, _ in batches():
        keys = dict.fromkeys(chain.from_iterable(records))
        limits.check_columns(len(kinds.keys() | keys), name)
        for key in keys:
            kinds.setdefault(key, set()).update(kinds_of([record.get(key) for record in records]))
    for records, numbers in batches() if kinds else ():
        columns = {key: column_of([record.get(key) for record in records], kinds[key]) for key in kinds}
        yield NumberedRows(pa.table(columns), np.array(numbers, np.int64))

"""Label cells to labels: single, several a row, or paths through a hierarchy."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wenlei.corpus import limits
from wenlei.corpus.cells import MIXED, is_list, text_of, trim, trimmed, values_of
from wenlei.errors import DataError
from wenlei.progress import log

Label = str | int
#: One row's label or labels. None is an unlabelled row; an empty tuple is an example of "none".
Cell = Label | tuple[Label, ...] | None

_LEVEL_SEPARATORS = ["/", ">", "::", "→", "\x1f"]
_JOINERS = ["|", ",", "，", ";", "；", "、", "+", "/", "#", " "]
WRITTEN_LIST = r"""\[\s*(["'].*["']|\d+(\s*,\s*\d+)*)?\s*\]"""
_FLAGS = {"": False, "0": False, "0.0": False, "false": False, "1": True, "1.0": True, "true": True}


@dataclass(frozen=True, eq=False)
class Levels:
    """A label's levels, until the separator to join them is known."""

    levels: tuple[str, ...]


def from_columns(cells: pa.Table, typed: bool, separator: str | None, name: str) -> list[Cell | Levels]:
    """A label for each row of the label columns. `separator` is what parts several labels in one cell."""
    if cells.num_columns == 1:
        return list(_from_column(cells.column(0), typed, separator))
    rows = list(zip(*(trimmed(column).to_pylist() for column in cells.columns), strict=True))
    distinct = set(rows)
    labels: dict[tuple[str, ...], Cell | Levels]
    if {cell.lower() for row in distinct for cell in row} <= _FLAGS.keys():
        columns = cells.column_names
        labels = {
            row: tuple(column for column, cell in zip(columns, row, strict=True) if _FLAGS[cell.lower()])
            if any(row)
            else None
            for row in distinct
        }
    elif separator or any(map(is_list, cells.columns)):
        raise DataError(
            f"In {name}, several label columns are read as levels, so a cell cannot hold several labels. "
            "Use one column of whole paths, with --label-separator and --level-separator."
        )
    else:
        labels = {row: path_of(row[: (*row, "").index("")]) for row in distinct}
    return list(map(labels.__getitem__, rows))


def path_of(levels: Iterable[str]) -> Levels | None:
    levels = tuple(map(trim, levels))
    return Levels(levels) if levels else None


def _from_column(column: pa.ChunkedArray, typed: bool, separator: str | None) -> list[Cell]:
    values: list[Any]
    if is_list(column) or column.type == MIXED:
        values = [tuple(map(_hashable, v)) if isinstance(v, list) else _hashable(v) for v in values_of(column)]
        labels = {value: _label(value, typed, separator) for value in set(values)}
        return list(map(labels.__getitem__, values))
    encoded = trimmed(column).combine_chunks().dictionary_encode()
    values = encoded.dictionary.to_pylist()
    kind = column.type.value_type if pa.types.is_dictionary(column.type) else column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        if all(value.lstrip("-").isdecimal() for value in values if value):
            values = [int(value) if value else None for value in values]
    elif all(re.fullmatch(WRITTEN_LIST, value) for value in values if value):
        values = list(map(_written_list, values))
    distinct = [_label(value, typed, separator) for value in values]
    return list(map(distinct.__getitem__, pc.fill_null(encoded.indices, 0).to_numpy().tolist()))


def _hashable(value: Any) -> Label | None:
    return value if value is None or type(value) in (str, int) else text_of(value)


def _written_list(cell: str) -> tuple[Label, ...] | str:
    """A list as pandas writes one into a CSV cell."""
    try:
        return tuple(map(text_of, ast.literal_eval(cell)))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return cell


def _label(value: Any, typed: bool, separator: str | None) -> Cell:
    if isinstance(value, tuple):
        labels = (_label(item, typed, None) for item in value)
        return tuple(dict.fromkeys(label for label in labels if isinstance(label, Label)))
    if isinstance(value, int) and typed and not separator:
        return value
    text = trim(text_of(value))
    if separator and text:
        return () if text == "[]" else _label(tuple(text.split(separator)), typed, None)
    return text or None


def settle(cells: list[Cell | Levels], level_separator: str | None, multilabel: bool) -> tuple[list[Cell], str | None]:
    """Bring the labels of every file to one form. Also gives the separator of their levels, if they have levels."""
    distinct = set(cells) - {None}
    paths = [cell.levels for cell in distinct if isinstance(cell, Levels)]
    if level_separator is None and any(len(levels) > 1 for levels in paths):
        used = "\n".join(chain.from_iterable(paths))
        level_separator = next(separator for separator in _LEVEL_SEPARATORS if separator not in used)
    members = {member for cell in distinct for member in (cell if isinstance(cell, tuple) else [cell])}
    as_integers = level_separator is None and all(isinstance(member, int) for member in members)

    def single(label: Any) -> Label:
        if as_integers:
            return int(label)
        text = (level_separator or "").join(label.levels) if isinstance(label, Levels) else str(label)
        return (
            level_separator.join(filter(None, map(trim, text.split(level_separator)))) or text
            if level_separator
            else text
        )

    def several(cell: Any) -> tuple[Label, ...]:
        return tuple(dict.fromkeys(map(single, cell if isinstance(cell, tuple) else [cell])))

    settled: dict[Cell | Levels, Cell] = {
        cell: several(cell) if multilabel else single(_only(cell)) for cell in distinct
    }
    return list(map(settled.get, cells)), level_separator


def _only(cell: Any) -> Any:
    return cell[0] if isinstance(cell, tuple) else cell


def check_count(counts: Counter[Label], rows: int, where: str) -> None:
    if len(counts) > limits.MAX_LABELS:
        cause = f"over the limit of {limits.MAX_LABELS:,}"
    elif rows >= 10 and len(counts) >= (rows if rows < 100 else 0.9 * rows) and counts.total() < 1.1 * len(counts):
        cause = "so it looks like an id or a text"
    else:
        return
    raise DataError(
        f"{where} has {len(counts):,} different values in {rows:,} rows, {cause}. Choose another with --label."
    )


def warn_if_multilabel(
    texts: Sequence[str], labels: Sequence[Cell], counts: Counter[Label], level_separator: str | None
) -> None:
    """Point out single labels that seem to stand for several."""
    names = {label for label in counts if isinstance(label, str)}
    for joiner in _JOINERS:
        parts = {name: list(map(trim, name.split(joiner))) for name in sorted(names) if joiner in name}
        joined = [name for name in parts if joiner == "|" or names.issuperset(parts[name])]
        if joined and joiner != level_separator:
            log.warning(
                f'{len(joined):,} labels look like several joined, such as "{joined[0]}". Each is taken as one class; '
                f'if a text can have several labels, add --label-separator "{joiner}".'
            )
            break
    last = dict(zip(texts, labels, strict=True))
    if len(last) < len(texts):
        repeated = {text for text, label in zip(texts, labels, strict=True) if last[text] != label}
        if len(repeated) >= max(3, 0.05 * len(last)):
            log.warning(
                f"{len(repeated):,} texts are repeated under different labels. If a text can have several labels, "
                'give it one row, join its labels with | and add --label-separator "|".'
            )

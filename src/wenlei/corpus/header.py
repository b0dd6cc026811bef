"""Finding where a table starts in a grid of cells: under any title rows, with or without a header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import median_high

from wenlei.corpus import names
from wenlei.corpus.cells import trim
from wenlei.corpus.table import distinct_names, unnamed

SAMPLE_ROWS = 500

_MAX_TITLE_ROWS = 30
_USUAL_HEADING, _MAX_HEADING = 12, 40  # characters
_FIGURE = re.compile(r"[\W_]*\d[\d\W_]*")  # a number, a date or a time

Row = Sequence[str]


@dataclass(frozen=True)
class Start:
    """The header, if there is one, and the index of the first row of data."""

    header: Row | None
    first_row: int

    def column_names(self, width: int) -> list[str]:
        header = [*(self.header or []), *[""] * width][:width]
        return distinct_names(name or unnamed(index) for index, name in enumerate(header))

    def __str__(self) -> str:
        if self.header:
            return f"header in row {self.first_row}"
        return "no header" + (f", data from row {self.first_row + 1}" if self.first_row else "")


def find_start(grid: Sequence[Row], expected: Collection[str]) -> Start:
    """`grid` is a file's first rows, and `expected` the column names that the user or the model gave."""
    numbered = [(index, row) for index, raw in enumerate(grid) if any(row := list(map(trim, raw)))]
    if not numbered:
        return Start(None, 0)
    rows = [row for _, row in numbered]
    usual = median_high(map(_filled, rows))
    if _is_pandas_header(rows):
        return Start(rows[0], numbered[0][0] + 1)
    # Positions of the rows that are wide enough to be more than a title.
    wide = [position for position, row in enumerate(rows) if _filled(row) >= min(usual, 2)]
    top = [position for position in wide if position < _MAX_TITLE_ROWS][: None if usual > 1 else 1]
    wanted = set(map(names.key, expected))
    header = next((position for position in top if not wanted.isdisjoint(map(names.key, rows[position]))), None)
    if header is None:
        header = _find_header(rows, top, usual)
    if header is not None:
        return Start(rows[header], numbered[header][0] + 1)
    # With no header, a first row that lacks a cell is data, unless it is too short to hold one.
    is_title = all(len(row) < len(rows[wide[0]]) for row in rows[: wide[0]])
    return Start(None, numbered[wide[0] if is_title else 0][0])


def _find_header(rows: Sequence[Row], top: Sequence[int], usual: int) -> int | None:
    for position in top:
        row, below = rows[position], rows[position + 1 :]
        is_full = _filled(row) >= usual
        # A line such as "exported: 2024-01-31" may have two cells, but the header under it is better named.
        outdone = usual > 1 and any(
            _usual_headings(lower) > _usual_headings(row) + is_full and not _is_like_data(lower, below)
            for lower in below[:5]
            if _filled(lower) >= _filled(row) and _could_be_header(lower)
        )
        if not outdone and _is_header(row, below):
            return position
        if not outdone and is_full:
            break
    return None


def _is_pandas_header(rows: Sequence[Row]) -> bool:
    """pandas leaves its index unnamed, and numbers the columns that have no name."""
    first = list(filter(None, rows[0]))
    if [row[0] for row in rows[:3]] == ["", "0", "1"] and len(first) == len(rows[0]) - 1:
        return True
    is_numbered = len(first) > 1 and first == list(map(str, range(len(first))))
    return is_numbered and not all(map(_FIGURE.fullmatch, filter(None, rows[-1])))


def _filled(row: Row) -> int:
    return sum(map(bool, row))


def _usual_headings(row: Row) -> int:
    return sum(map(names.is_usual_heading, row))


def _could_be_header(row: Row) -> bool:
    return all(len(cell) <= _MAX_HEADING and not _FIGURE.fullmatch(cell) for cell in row)


def _columns(row: Row, below: Sequence[Row]) -> list[tuple[str, list[str]]]:
    """Each filled cell of `row`, with the filled cells under it. Repeats of the row itself are left out."""
    below = [lower for lower in below if lower != row]
    pairs = ((cell, [lower[i] for lower in below if i < len(lower) and lower[i]]) for i, cell in enumerate(row) if cell)
    return [(cell, under) for cell, under in pairs if under]


def _is_like_data(row: Row, below: Sequence[Row]) -> bool:
    return any(cell in under for cell, under in _columns(row, below))


def _is_header(row: Row, below: Sequence[Row]) -> bool:
    headings = _usual_headings(row)
    if headings >= min(2, _filled(row)):
        return True
    if not _could_be_header(row) or _is_like_data(row, below):
        return False
    columns = _columns(row, below)
    if headings and max(map(len, row)) <= _USUAL_HEADING:
        return True
    if any(all(map(_FIGURE.fullmatch, under)) for _, under in columns):
        return True
    # Otherwise it takes both a new value over a column of repeating ones, and a short one over long texts.
    repeating = any(median_high(Counter(under).values()) > 1 for _, under in columns)
    return repeating and any(2 * len(cell) <= median_high(map(len, under)) for cell, under in columns)

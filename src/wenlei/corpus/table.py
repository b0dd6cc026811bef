"""What every reader yields: batches of rows in Arrow, each row with its place in its file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wenlei.corpus.cells import is_filled

BATCH_ROWS = 32_768

#: The columns made for input that has none of its own.
TEXT, LABEL, FILE = "text", "label", "file"


@dataclass(frozen=True)
class NumberedRows:
    cells: pa.Table
    #: Counted from 1, as a spreadsheet or an editor shows them.
    numbers: NDArray[np.int64]

    @classmethod
    def counted_from(cls, first: int, cells: pa.Table) -> "NumberedRows":
        return cls(cells, np.arange(first, first + cells.num_rows))

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, part: slice) -> "NumberedRows":
        return NumberedRows(self.cells[part], self.numbers[part])

    def where(self, kept: NDArray[np.bool_]) -> "NumberedRows":
        return self if kept.all() else NumberedRows(self.cells.filter(kept), self.numbers[kept])


@dataclass
class Table:
    """One file's rows, to be read once. Every batch has the same columns."""

    name: str
    batches: Iterator[NumberedRows]
    #: How the file was understood, such as "CSV, no header".
    form: str
    #: Whether its integers are meant as integers, as in Parquet and JSON, and are not just what was typed.
    typed: bool = False
    #: The first batch that has rows; None if there are none.
    head: NumberedRows | None = field(init=False)

    def __post_init__(self) -> None:
        batches = filter(None, self.batches)
        self.head = next(batches, None)
        self.batches = chain([self.head] if self.head else [], batches)


def unnamed(index: int) -> str:
    return f"column_{index + 1}"


def distinct_names(names: Iterable[str], taken: Sequence[str] = ()) -> list[str]:
    """The names, with _2, _3 and so on after any that is already in use."""
    names = list(names)
    used, reserved, result = set(taken), set(names), []
    for name in names:
        candidate, count = name, 1
        while candidate in used or (count > 1 and candidate in reserved):
            count += 1
            candidate = f"{name}_{count}"
        used.add(candidate)
        result.append(candidate)
    return result


def filled_rows(cells: pa.Table) -> NDArray[np.bool_]:
    filled = np.zeros(cells.num_rows, bool)
    for column in cells.columns:
        filled |= pc.fill_null(is_filled(column), False).to_numpy(zero_copy_only=False)
    return filled


def without_blank_end(batches: Iterable[NumberedRows]) -> Iterator[NumberedRows]:
    held: list[NumberedRows] = []
    for rows in filter(None, batches):
        end = len(rows)
        if not filled_rows(rows.cells[-1:])[0]:
            end = int(np.flatnonzero(filled_rows(rows.cells)).max(initial=-1)) + 1
        if end:
            yield from held
            held.clear()
            yield rows[:end]
        if end < len(rows):
            held.append(rows[end:])

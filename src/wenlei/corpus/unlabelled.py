"""Streaming the rows of files whose texts are to be classified, with every column."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wenlei.corpus.cells import as_text
from wenlei.corpus.columns import Chooser, Columns, joined_text, listed
from wenlei.corpus.decoding import mended
from wenlei.corpus.inputs import Inputs, Paths, open_inputs
from wenlei.corpus.layout import Layout
from wenlei.corpus.table import FILE, TEXT, Table, distinct_names
from wenlei.errors import DataError
from wenlei.progress import log


@dataclass(frozen=True)
class Batch:
    cells: pa.Table
    texts: pa.ChunkedArray
    #: The columns that the texts came from.
    text_columns: tuple[str, ...]
    #: As a spreadsheet or an editor shows them; 0 for a text that is a whole file.
    numbers: NDArray[np.int64]

    @property
    def files(self) -> list[str] | None:
        """Each row's file, if the rows are whole files."""
        if self.numbers.any():
            return None
        return list(self.cells[FILE].to_pylist())


@dataclass(frozen=True)
class TextStream:
    #: Read once. Every batch has the same columns.
    batches: Iterator[Batch]
    #: The files on disk that are being read.
    paths: set[Path]


@contextmanager
def open_texts(
    source: Paths,
    text: Columns = None,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    remembered: Layout | None = None,
) -> Iterator[TextStream]:
    """The arguments are those of `read`."""
    layout = remembered or Layout()
    with open_inputs(source, sheet, encoding, [*listed(text), *layout.text]) as inputs:
        batches = _batches(inputs, text, layout)
        try:
            yield TextStream(batches, inputs.paths)
        finally:
            batches.close()


@contextmanager
def given_texts(texts: Sequence[str]) -> Iterator[TextStream]:
    """Texts that are already in hand, as a table of one column."""
    cells = pa.table({TEXT: pa.array(list(map(mended, texts)), pa.string())})
    yield TextStream(iter([Batch(cells, cells[TEXT], (TEXT,), np.arange(1, len(texts) + 1))]), set())


def _tables(inputs: Inputs) -> Iterator[Table]:
    if inputs.documents:
        yield inputs.document_table()
    for file in inputs.tables:
        with inputs.open(file) as table:
            yield table


def _batches(inputs: Inputs, text: Columns, layout: Layout) -> Generator[Batch, None, None]:
    several = len(inputs.tables) + bool(inputs.documents) > 1
    schema = _common_schema(inputs) if several else None
    empty = True
    for table in _tables(inputs):
        if table.head is None:
            continue
        empty = False
        columns: tuple[str, ...] = (TEXT,)
        if table.head.numbers.any():  # documents have no row numbers, and no columns to choose from
            chooser = Chooser(table.head.cells, table.name)
            columns = chooser.named(text, "--text") or chooser.text(layout.text, ())
            log.info(f"{table.name} ({table.form}): the text is in {' + '.join(columns)}.")
        for rows in table.batches:
            cells = _conformed(rows.cells, schema, table.name) if schema else rows.cells
            yield Batch(cells, joined_text(rows, columns, table.name), columns, rows.numbers)
    if empty:
        raise DataError(f"{inputs.name} has no rows. Check that it is the right file, and that it was saved.")


def _common_schema(inputs: Inputs) -> pa.Schema:
    """Every file's columns, after one for the file's name. A column whose type differs between files is text."""
    types: dict[str, pa.DataType] = {}
    for table in _tables(inputs):
        for column in table.head.cells.schema if table.head else ():
            types[column.name] = column.type if types.get(column.name, column.type) == column.type else pa.string()
    return pa.schema({distinct_names([FILE], list(types))[0]: pa.string(), **types})


def _conformed(cells: pa.Table, schema: pa.Schema, name: str) -> pa.Table:
    columns = [pa.repeat(name, cells.num_rows)]
    for wanted in list(schema)[1:]:
        if wanted.name not in cells.column_names:
            columns.append(pa.nulls(cells.num_rows, wanted.type))
        else:
            column = cells[wanted.name]
            columns.append(column if column.type == wanted.type else as_text(column).cast(wanted.type))
    return pa.table(columns, schema=schema)

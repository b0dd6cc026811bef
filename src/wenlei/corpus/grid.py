"""A table from rows of Python values, as a workbook or a web page holds them."""

import datetime
from collections.abc import Collection, Sequence
from itertools import islice, zip_longest
from typing import Any

import pyarrow as pa

from wenlei.corpus import limits
from wenlei.corpus.cells import column_of, kinds_of, text_of
from wenlei.corpus.header import SAMPLE_ROWS, find_start
from wenlei.corpus.table import BATCH_ROWS, NumberedRows, Table, unnamed, without_blank_end

_EXACT_IN_A_FLOAT = 1 << 63


def read_grid(name: str, form: str, grid: Sequence[Sequence[Any]], expected: Collection[str]) -> Table:
    start = find_start([list(map(text_of, row)) for row in grid[:SAMPLE_ROWS]], expected)
    columns = [_column(values) for values in zip_longest(*islice(grid, start.first_row, None))]
    limits.check_columns(len(columns), name)
    named = dict(zip(start.column_names(len(columns)), columns, strict=True))
    # Margins, and columns that only a title reached into.
    cells = pa.table(
        {
            heading: column
            for index, (heading, column) in enumerate(named.items())
            if heading != unnamed(index) or column.null_count < len(column)
        }
    )
    rows = NumberedRows.counted_from(start.first_row + 1, cells)
    batches = (rows[first : first + BATCH_ROWS] for first in range(0, len(rows), BATCH_ROWS))
    return Table(name, without_blank_end(batches), f"{form}, {start}")


def _column(values: Sequence[Any]) -> pa.Array:
    """A spreadsheet holds every number as a float, and gives a time of midnight as a date."""
    kinds = kinds_of(values)
    if float in kinds:
        whole = [int(v) if type(v) is float and v.is_integer() and abs(v) < _EXACT_IN_A_FLOAT else v for v in values]
        if kinds != {float} or float not in kinds_of(whole):
            values, kinds = whole, kinds_of(whole)
    if kinds == {datetime.date, datetime.datetime}:
        values = [datetime.datetime.combine(v, datetime.time()) if type(v) is datetime.date else v for v in values]
        kinds = {datetime.datetime}
    return column_of(values, kinds)

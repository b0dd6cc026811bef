"""Writing an xlsx sheet in which every value stays what it was."""

import datetime
import math
from decimal import Decimal
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from wenlei.corpus.cells import text_of, values_of
from wenlei.errors import OutputError

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_767  # UTF-16 units

_EXACT = 10**15  # Excel keeps 15 digits of a number
_FIRST_DAY = datetime.date(1900, 3, 1).toordinal()  # its calendar is wrong before this
_FORMATS = {
    int: "0",  # the general format would show a long number as 1.23E+11
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class Sheet:
    def __init__(self, file: BinaryIO, name: str, scratch: str) -> None:
        self._name = name
        self._book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
        self._sheet = self._book.add_worksheet()
        self._formats = {kind: self._book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
        self._row = 0

    def write(self, table: pa.Table) -> None:
        if max(self._row, 1) + table.num_rows > MAX_ROWS or table.num_columns > MAX_COLUMNS:
            raise self._refusal(f"a sheet holds at most {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns")
        if not self._row:
            self._start(table)
        for values in zip(*map(values_of, table.columns), strict=True):
            self._write_row(values)

    def save(self) -> None:
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from error

    def release(self) -> None:
        """Close the scratch file of rows, which Windows could not otherwise delete."""
        self._sheet.row_data_fh.close()

    def _start(self, table: pa.Table) -> None:
        for index, (name, column) in enumerate(zip(table.column_names, table[:100].columns, strict=True)):
            width = max(len(text_of(value).encode("gb18030")) for value in [name, *values_of(column)])
            self._sheet.set_column(index, index, min(width + 2, 60))
        self._sheet.freeze_panes(1, 0)
        self._write_row(table.column_names)

    def _write_row(self, values: Any) -> None:
        for column, value in enumerate(values):
            if type(value) is str:
                self._write_text(column, value)
            elif type(value) is bool:
                self._sheet.write_boolean(self._row, column, value)
            elif _is_exact_number(value):
                self._sheet.write_number(self._row, column, value, self._formats.get(type(value)))
            elif _is_exact_time(value):
                self._sheet.write_datetime(self._row, column, value, self._formats[type(value)])
            elif value is not None and value == value:  # NaN is an empty cell
                self._write_text(column, text_of(value))
        self._row += 1

    def _write_text(self, column: int, text: str) -> None:
        if 2 * len(text) > MAX_CELL and len(text.encode("utf-16-le")) > 2 * MAX_CELL:
            raise self._refusal(
                f"a cell holds at most {MAX_CELL:,} characters, and row {self._row + 1} has {len(text):,}"
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would pass this on as its own markup
            self._sheet.write_rich_string(self._row, column, text[:1], text[1:2], text[2:])
        elif text:
            self._sheet.write_string(self._row, column, text)

    def _refusal(self, cause: str) -> OutputError:
        return OutputError(f"Cannot write {self._name}: in Excel {cause}. Write .csv, .jsonl or .parquet instead.")


def _is_exact_number(value: Any) -> bool:
    if type(value) is Decimal:
        return len(value.as_tuple().digits) <= 15
    return math.isfinite(value) if type(value) is float else type(value) is int and abs(value) < _EXACT


def _is_exact_time(value: Any) -> bool:
    if type(value) not in _FORMATS or type(value) is int or getattr(value, "tzinfo", None):
        return False
    return not isinstance(value, datetime.date) or value.toordinal() >= _FIRST_DAY

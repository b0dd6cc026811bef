"""Telling what a file is, by its content before its name, and reading it as a table."""

import re
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

import pyarrow as pa

from wenlei.corpus import delimited, lines, names, records
from wenlei.corpus.decoding import Decoder, Text
from wenlei.corpus.files import File
from wenlei.corpus.table import BATCH_ROWS, NumberedRows, Table, distinct_names
from wenlei.errors import DataError

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_DELIMITED_SUFFIXES = {".csv", ".tsv", ".tab", ".xls", ".xlsx"}
TABLE_SUFFIXES = _JSON_SUFFIXES | _DELIMITED_SUFFIXES | {".xlsm", ".xlsb", ".ods", ".parquet"}

_BATCH_BYTES = 4 << 20
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_ARCHIVE = re.compile(rb"Rar!\x1a|7z\xbc\xaf|\xfd7zXZ|BZh\d1AY|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]", re.DOTALL)
_CONTROL = re.compile("[\x01-\x08\x0e-\x1a]")
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|!--|html|head|meta|style|body|table|div)", re.IGNORECASE)


def open_table(
    file: File, decoder: Decoder, sheet: str | int | None, expected: Collection[str], stack: ExitStack
) -> Table:
    """`expected` holds column names that would mark a header. The file stays open until `stack` closes."""
    with file.open() as stream:
        magic = stream.read(512)
    if magic.startswith(b"PAR1"):
        return Table(file.name, _parquet_batches(file), "Parquet", typed=True)
    if magic.startswith(_WORKBOOK_MAGIC):
        from wenlei.corpus.workbooks import read_workbook

        return read_workbook(file, sheet, expected)
    if _OTHER_ARCHIVE.match(magic):
        raise DataError(f"{file.name} is an archive other than zip or gzip. Unpack it, and give the folder.")
    reopen = partial(open_text, file, decoder)
    with reopen() as text:
        start = text.whole(0)
    if not start.strip():
        return Table(file.name, iter([]), "empty")
    if len(_CONTROL.findall(start[:2000])) > 3 + len(start[:2000]) // 20:
        raise DataError(f"{file.name} is not text, a workbook or Parquet. Export its data as xlsx or CSV.")
    if file.suffix in _JSON_SUFFIXES or records.looks_like_json(start):
        return records.read_json(reopen, expected)
    if _MARKUP.match(start) and file.suffix in {".xls", ".xlsx"}:
        from wenlei.corpus.markup import read_markup_table

        with reopen() as text:
            return read_markup_table(text, expected)
    text = stack.enter_context(reopen())
    head = text.block()
    if lines.is_fasttext(head):
        return lines.read_fasttext(text, head)
    delimiter = _delimiter(head, file.suffix, expected)
    if delimiter == "\t" and file.suffix not in _DELIMITED_SUFFIXES and lines.is_pairs(head, expected):
        return lines.read_pairs(text, head)
    if delimiter:
        return delimited.read_delimited(text, head, delimiter, expected)
    return lines.read_lines(text, head)


@contextmanager
def open_text(file: File, decoder: Decoder) -> Iterator[Text]:
    with file.open() as stream, decoder.open(stream, file.name) as text:
        yield text


def _delimiter(head: str, suffix: str, expected: Collection[str]) -> str | None:
    """None for plain lines. Commas are common in those, so a comma needs the file's name or a header on its side."""
    delimiter, agreement = delimited.find_delimiter(head)
    if suffix in _DELIMITED_SUFFIXES:
        return delimiter if agreement > 0.3 else "\t" if suffix in {".tsv", ".tab"} else ","
    if delimiter == "\t":
        return delimiter if agreement > 0.5 else None
    headings = [cell.strip('" \r') for cell in head.lstrip().partition("\n")[0].split(delimiter)]
    named = any(heading in expected or names.is_usual_heading(heading) for heading in headings)
    return delimiter if agreement > 0.5 and named and len(headings) > 1 else None


def _parquet_batches(file: File) -> Iterator[NumberedRows]:
    import pyarrow.parquet

    first = 1
    with file.open() as stream:
        try:
            source = pyarrow.parquet.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            columns = distinct_names(source.schema_arrow.names)
            size = sum(source.metadata.row_group(index).total_byte_size for index in range(source.num_row_groups))
            step = min(BATCH_ROWS, 1 + _BATCH_BYTES * source.metadata.num_rows // max(size, 1))
            for batch in source.iter_batches(step, use_threads=False):
                batch.validate(full=True)
                yield NumberedRows.counted_from(first, pa.table(batch).rename_columns(columns))
                first += batch.num_rows
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise DataError(f"{file.name} is a damaged Parquet file ({error}). Export or download it again.") from error

"""Writing tables as CSV, xlsx, JSON Lines or Parquet: a batch at a time, and all or nothing."""

import codecs
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wenlei.atomic import replacing
from wenlei.corpus.cells import MIXED, as_text, column_of, kinds_of, values_of, without_nan
from wenlei.errors import OutputError
from wenlei.progress import log

#: Takes the next batch. Every batch has the same columns.
Write = Callable[[pa.Table], None]

# Excel also evaluates a cell that starts with + - or @, but that does harm only where it calls something.
_FORMULA = r"^(=|[-+@][[:ascii:]]*[A-Za-z][(|])"


@contextmanager
def writing(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Iterator[Write]:
    """Write a table in the format that the suffix of `path` names. A path that will not do is refused on entry."""
    if (writer := _WRITERS.get(Path(path).suffix.lower())) is None:
        raise OutputError(
            f"Cannot tell the format to write from the name {path}. End it with one of {', '.join(_WRITERS)}."
        )
    with replacing(path, inputs) as file, writer(file, str(path)) as write:
        yield write


def table_of(columns: Mapping[str, Sequence[Any]]) -> pa.Table:
    """A table to write, from columns of Python values of any type."""
    return pa.table({name: column_of(values, kinds_of(values)) for name, values in columns.items()})


@contextmanager
def _csv(file: BinaryIO, name: str) -> Iterator[Write]:
    guarded = 0
    started = False

    def guard(column: pa.ChunkedArray) -> pa.ChunkedArray:
        nonlocal guarded
        if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
            return without_nan(column)
        text = as_text(column)
        suspects = text.filter(pc.less(text, "A"))  # a formula's first character sorts before any letter
        count = pc.sum(pc.match_substring_regex(suspects, _FORMULA), min_count=0).as_py()
        guarded += count
        return pc.replace_substring_regex(text, _FORMULA, r"'\1", max_replacements=1) if count else text

    def write(table: pa.Table) -> None:
        nonlocal started
        header = table.column_names if started else guard(pa.chunked_array([table.column_names])).to_pylist()
        options = pyarrow.csv.WriteOptions(include_header=not started, eol="\r\n")
        sink = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.table(list(map(guard, table.columns)), header), sink, options)
        file.write(sink.getvalue())
        started = True

    file.write(codecs.BOM_UTF8)  # without it, Chinese Excel takes the file for GBK
    yield write
    if guarded:
        log.warning(
            f"{guarded:,} cells of {name} would be run as formulas by a spreadsheet, so each has a leading '. "
            "Write xlsx to keep them as they are."
        )


@contextmanager
def _json_lines(file: BinaryIO, name: str) -> Iterator[Write]:
    encoder = msgspec.json.Encoder(enc_hook=str)

    def write(table: pa.Table) -> None:
        names = table.column_names
        rows = zip(*map(values_of, table.columns), strict=True)
        file.write(encoder.encode_lines(dict(zip(names, row, strict=True)) for row in rows))

    yield write


@contextmanager
def _parquet(file: BinaryIO, name: str) -> Iterator[Write]:
    import pyarrow.parquet

    with ExitStack() as stack:
        writer = None

        def write(table: pa.Table) -> None:
            nonlocal writer
            table = pa.table([as_text(c) if c.type == MIXED else c for c in table.columns], table.column_names)
            writer = writer or stack.enter_context(pyarrow.parquet.ParquetWriter(file, table.schema))
            writer.write_table(table)

        yield write


@contextmanager
def _xlsx(file: BinaryIO, name: str) -> Iterator[Write]:
    from wenlei.corpus.excel import Sheet

    with tempfile.TemporaryDirectory(prefix="wenlei-", ignore_cleanup_errors=True) as scratch:
        sheet = Sheet(file, name, scratch)
        try:
            yield sheet.write
            sheet.save()
        finally:
            sheet.release()


_WRITERS: dict[str, Callable[[BinaryIO, str], AbstractContextManager[Write]]] = {
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".jsonl": _json_lines,
    ".parquet": _parquet,
}

"""Everything that one call was asked to read, as tables."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from wenlei.corpus import files, folders
from wenlei.corpus.decoding import Decoder
from wenlei.corpus.documents import document_batches
from wenlei.corpus.files import File
from wenlei.corpus.formats import open_table
from wenlei.corpus.table import Table
from wenlei.errors import OptionError

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class Inputs:
    name: str
    #: The files that are one text each, and those that hold rows.
    documents: list[File]
    tables: list[File]
    _decoder: Decoder
    _sheet: str | int | None
    _expected: Sequence[str]

    @property
    def paths(self) -> set[Path]:
        return {file.path for file in self.documents + self.tables}

    def document_table(self) -> Table:
        return Table(self.name, document_batches(self.documents, self._decoder), "a text a file")

    @contextmanager
    def open(self, file: File) -> Iterator[Table]:
        with ExitStack() as stack:
            yield open_table(file, self._decoder, self._sheet, self._expected, stack)


@contextmanager
def open_inputs(
    source: Paths,
    sheet: str | int | None,
    encoding: str | None,
    columns: Sequence[str | int],
    split: folders.Split | None = None,
) -> Iterator[Inputs]:
    """`columns` are those that were named or remembered. `split` is given where labels are wanted."""
    paths = list(source) if isinstance(source, list | tuple) else [source]
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise OptionError(f"Give the path of a file or a folder, or a list of paths, not {source!r:.60}.")
    decoder = Decoder(encoding)
    with ExitStack() as stack:
        sources = list({found.name: found for path in paths for found in files.find(path, decoder, stack)}.values())  # type: ignore[arg-type]
        name = sources[0].name + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")
        expected = [column for column in columns if isinstance(column, str) and not column.isdecimal()]
        yield Inputs(name, *folders.documents_and_tables(sources, split), decoder, sheet, expected)
    decoder.report()

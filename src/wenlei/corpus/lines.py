"""A text a line, alone or with fastText's __label__ marks."""

import re
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from wenlei.corpus.decoding import Text
from wenlei.corpus.table import LABEL, TEXT, Rows, Table

FASTTEXT = "fastText lines"

_MARK = re.compile(r"(?<!\S)__label__(\S+)(?:\s+,(?=\s))?")  # fastText's own examples put " , " after the label


def is_fasttext(head: str) -> bool:
    lines = list(filter(str.strip, head.split("\n", 100)[:100]))
    return 2 * sum(map(bool, map(_MARK.search, lines))) > len(lines)


def read_lines(text: Text, head: str) -> Table:
    return Table(text.name, _lines(text, head), "a text a line")


def read_fasttext(text: Text, head: str) -> Table:
    return Table(text.name, map(_split_marks, _lines(text, head)), FASTTEXT)


def _lines(text: Text, block: str) -> Iterator[Rows]:
    first = 1
    while block:
        block = block.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        lines = pc.split_pattern(pa.array([block.encode()], pa.string()), "\n").flatten()
        yield Rows.counted_from(first, pa.table({TEXT: lines}))
        first += len(lines)
        block = text.block()


def _split_marks(rows: Rows) -> Rows:
    pieces = list(map(_MARK.split, rows.cells[TEXT].to_pylist()))
    texts = pa.array(["".join(line[::2]).strip() for line in pieces], pa.string())
    labels = pa.array([line[1::2] or None for line in pieces], pa.list_(pa.string()))
    return Rows(pa.table({TEXT: texts, LABEL: labels}), rows.numbers)

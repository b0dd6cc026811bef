"""A text a line: alone, with a label and a tab, or with fastText's __label__ marks. Quotes mean nothing here."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import chain
from statistics import median_low

import pyarrow as pa
import pyarrow.compute as pc

from wenlei.corpus.decoding import Text, split_lines
from wenlei.corpus.header import SAMPLE_ROWS, Start, find_start
from wenlei.corpus.table import LABEL, TEXT, NumberedRows, Table, unnamed, without_blank_end
from wenlei.errors import DataError

FASTTEXT = "fastText lines"

_MARK = re.compile(r"(?<!\S)__label__(\S+)(?:\s+,(?=\s))?")  # fastText's own examples put " , " after the label
_QUOTED_CELL = re.compile(r'(?<![^\t])"[^"]*"(?![^\t])')
_DOUBLED_QUOTE = re.compile(r'(?<![^\t])"[^"]*""')


def is_fasttext(head: str) -> bool:
    lines = _filled_lines(head)[:SAMPLE_ROWS]
    return 2 * sum(map(bool, map(_MARK.search, lines))) > len(lines)


def is_pairs(head: str, expected: Collection[str]) -> bool:
    """Whether these are bare lines of a label and a text, with no header and nothing of a spreadsheet's quoting."""
    lines = _filled_lines(head)
    grid = [line.split("\t") for line in lines[:SAMPLE_ROWS]]
    quoted = any(map(_DOUBLED_QUOTE.search, lines)) or all(map(_QUOTED_CELL.search, lines[1:]))
    bare = all("\t" in line for line in lines) and not quoted
    return bare and median_low(map(len, grid)) == 2 and find_start(grid, expected) == Start(None, 0)


def read_lines(text: Text, head: str) -> Table:
    return Table(text.name, _lines(text, head), "a text a line")


def read_fasttext(text: Text, head: str) -> Table:
    return Table(text.name, map(_split_marks, _lines(text, head)), FASTTEXT)


def read_pairs(text: Text, head: str) -> Table:
    pairs = [line.partition("\t") for line in _filled_lines(head)[:SAMPLE_ROWS]]
    text_first = sum(len(first) - len(second) for first, _, second in pairs) > 0
    batches = map(partial(_split_pairs, text_first=text_first, name=text.name), _lines(text, head))
    return Table(text.name, without_blank_end(batches), "two cells a line, no header")


def _filled_lines(block: str) -> list[str]:
    return list(filter(str.strip, split_lines(block)))


def _lines(text: Text, head: str) -> Iterator[NumberedRows]:
    first = 1
    for block in chain([head], iter(text.block, "")):
        lines = pa.array(split_lines(block), pa.string())
        yield NumberedRows.counted_from(first, pa.table({TEXT: lines}))
        first += len(lines)


def _split_pairs(rows: NumberedRows, text_first: bool, name: str) -> NumberedRows:
    """Any further tab on a line is part of its text."""
    lines = pc.replace_substring_regex(rows.cells[TEXT], r"^\s*$", "\t")
    if (index := pc.index(pc.match_substring(lines, "\t"), False).as_py()) >= 0:
        raise DataError(
            f"{name}, row {rows.numbers[index]}, has no tab between a label and a text: {lines[index].as_py()[:60]}. "
            "Add the tab, or join the row to the one above."
        )
    cells = pc.split_pattern(lines, "\t", max_splits=1, reverse=text_first)
    return NumberedRows(pa.table({unnamed(side): pc.list_element(cells, side) for side in (0, 1)}), rows.numbers)


def _split_marks(rows: NumberedRows) -> NumberedRows:
    pieces = list(map(_MARK.split, rows.cells[TEXT].to_pylist()))
    texts = pa.array(["".join(line[::2]).strip() for line in pieces], pa.string())
    labels = pa.array([line[1::2] or None for line in pieces], pa.list_(pa.string()))
    return NumberedRows(pa.table({TEXT: texts, LABEL: labels}), rows.numbers)

"""CSV and TSV. PyArrow parses them; what it would misread in silence, stray quotes above all, is settled first."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from wenlei.corpus import limits
from wenlei.corpus.decoding import Text
from wenlei.corpus.header import SAMPLE_ROWS, Start, find_start
from wenlei.corpus.table import NumberedRows, Table, without_blank_end
from wenlei.errors import DataError

_FORMS = {"\t": "TSV", ",": "CSV", ";": "CSV with semicolons"}
_DECLARED_DELIMITER = re.compile(r'"?sep=([\t,;])"?[\r\n]')  # a first line that Excel understands
_QUOTED = re.compile(r'(?<![^\t,;\r\n])"[^"]*(?:""[^"]*)*"(?![^\t,;\r\n])')
_CLOSING = re.compile(r'(?:[^"]++|"")*+"')
_LINE = re.compile(r"[^\r\n]+")
_TAB_PADDING = re.compile(r"(?<![^,])\t++|(?<!\t)\t++(?![^,])")  # exports add tabs to keep long numbers as text


def find_delimiter(head: str) -> tuple[str, float]:
    """The delimiter that gives the most rows one same number of cells, and the share of rows that it does."""
    if declared := _DECLARED_DELIMITER.match(head):
        return declared[1], 1.0
    lines = list(islice(filter(str.strip, _LINE.findall(_QUOTED.sub("x", head))), SAMPLE_ROWS))
    lines = [_TAB_PADDING.sub("", line) if "," in line else line for line in lines]

    def agreement(delimiter: str) -> float:
        counts = Counter(filter(None, (line.count(delimiter) for line in lines)))
        return max(counts.values(), default=0) / max(len(lines), 1)

    best = max(_FORMS, key=agreement)
    return best, agreement(best)


def read_delimited(text: Text, head: str, delimiter: str, expected: Collection[str]) -> Table:
    """`head` is the block that has already been read from `text`."""
    blocks = _sound_blocks(text, head, delimiter)
    try:
        first = next(blocks)
    except _UnclosedQuoteError as error:
        raise error.explained(text.name, 1, delimiter) from None
    grid, offsets = _rows_of(first, delimiter, SAMPLE_ROWS)
    start = find_start(grid, expected)
    width = _width(grid, start)
    limits.check_columns(width, text.name)
    body = first[offsets[start.first_row] :]
    batches = _parse(chain([body], blocks), text.name, delimiter, start.column_names(width), start.first_row + 1)
    return Table(text.name, without_blank_end(batches), f"{_FORMS[delimiter]}, {start}")


def _rows_of(block: str, delimiter: str, limit: int | None) -> tuple[list[list[str]], list[int]]:
    """Rows of any width, and the offset at which each starts."""
    csv.field_size_limit(max(csv.field_size_limit(), 3 * limits.MAX_TEXT))
    stream = io.StringIO(block, newline="")
    grid: list[list[str]] = []
    offsets = [0]
    for row in islice(csv.reader(stream, delimiter=delimiter), limit):
        grid.append([] if not grid and _DECLARED_DELIMITER.match(block) else row)
        offsets.append(stream.tell())
    return grid, offsets


def _width(grid: list[list[str]], start: Start) -> int:
    """The header's width, give or take a delimiter that ends only the header, or only the other rows."""
    body = [row for row in grid[start.first_row :] if any(map(str.strip, row))]
    usual = Counter(map(len, body)).most_common(1)[0][0] if body else 1
    if not start.header:
        return usual
    narrow = min(usual, len(start.header))
    return len(start.header) if any("".join(row[narrow:]).strip() for row in [start.header, *body]) else usual


class _UnclosedQuoteError(Exception):
    """`before` is the sound part of the block, from which the row's number follows."""

    def __init__(self, before: str, cell: str) -> None:
        self.before, self.cell = before, cell

    def explained(self, name: str, first: int, delimiter: str) -> DataError:
        number = first + len(_rows_of(self.before + "x", delimiter, None)[0]) - 1
        return DataError(
            f"{name}, row {number}, opens a quote that is never closed: {self.cell[:60]}. "
            'Close it, or write the cell in quotes with each " doubled.'
        )


def _sound_blocks(text: Text, block: str, delimiter: str) -> Iterator[str]:
    """Blocks of whole rows, in which a quote at the start of a cell does enclose that cell."""
    edge = rf"{delimiter}\r\n"
    sound = re.compile(rf'(?:[^"]++|(?<![^{edge}])"(?:[^"]++|"")*+"(?![^{edge}])|(?<=[^{edge}])")*+')
    padded = re.compile(rf'("(?:[^"]++|"")*+")[^\S{edge}]++(?![^{edge}])')
    bare = re.compile(rf"[^{edge}]*")
    while block:
        pieces: list[str] = []
        done = position = 0
        while (position := _end(sound, block, position)) < len(block):
            if not _CLOSING.match(block, position + 1) and (rest := _until_quote(text)):
                block += rest
                if _CLOSING.match(block, position + 1):
                    continue
            if match := padded.match(block, position):
                cell, end = match[1], match.end()
            else:  # the quote belongs to the text, as in: "满意"的服务
                end = _end(bare, block, position)
                if delimiter != "\t" and block.count('"', position, end) == 1:
                    raise _UnclosedQuoteError("".join(pieces) + block[done:position], block[position:end])
                cell = '"' + block[position:end].replace('"', '""') + '"'
            pieces += [block[done:position], cell]
            done = position = end
        yield "".join(pieces) + block[done:]
        block = text.block()


def _end(pattern: re.Pattern[str], block: str, position: int) -> int:
    match = pattern.match(block, position)
    return match.end() if match else position


def _until_quote(text: Text) -> str:
    """The next lines, up to one that could close a quoted cell."""
    lines, length = [], 0
    while length <= limits.MAX_TEXT and (line := text.line()):
        lines.append(line)
        length += len(line)
        if _CLOSING.match(line):
            break
    return "".join(lines)


def _parse(blocks: Iterator[str], name: str, delimiter: str, columns: list[str], first: int) -> Iterator[NumberedRows]:
    odd: list[pyarrow.csv.InvalidRow] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd.append(row)
        return "error" if row.text.replace(delimiter, "").strip(" \t\u3000\x1a") else "skip"

    parse = pyarrow.csv.ParseOptions(
        delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=set_aside
    )
    convert = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string()), check_utf8=False)
    try:
        for block in filter(None, blocks):
            data = block.encode()
            read = pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=columns)
            cells = pyarrow.csv.read_csv(pa.BufferReader(data), read, parse, convert)
            count = cells.num_rows + len(odd)
            yield NumberedRows(cells, np.delete(np.arange(first, first + count), [row.number - 1 for row in odd]))
            first += count
            odd.clear()
    except pa.ArrowInvalid as error:
        raise _ragged(name, first + odd[-1].number - 1, odd[-1]) from error
    except _UnclosedQuoteError as error:
        raise error.explained(name, first, delimiter) from None


def _ragged(name: str, number: int, row: pyarrow.csv.InvalidRow) -> DataError:
    return DataError(
        f"{name}, row {number}, should have {row.expected_columns} cells but has {row.actual_columns}: "
        f"{row.text[:60]}. Put quotes around a cell that holds a delimiter or a line break, "
        "or delete the row if it is not data."
    )

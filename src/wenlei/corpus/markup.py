"""Tables in HTML or in Excel 2003's XML, which export tools like to name .xls."""

from collections.abc import Collection
from typing import Any

import lxml.html

from wenlei.corpus import limits
from wenlei.corpus.decoding import Text
from wenlei.corpus.grid import read_grid
from wenlei.corpus.table import Table
from wenlei.errors import DataError


def read_markup_table(text: Text, expected: Collection[str]) -> Table:
    content = text.whole(limits.MAX_WHOLE)
    limits.check_size(len(content), limits.MAX_WHOLE, text.name)
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = lxml.html.document_fromstring(content.encode() + b"<p>", parser)
    for line_break in page.iter("br"):
        line_break.tail = "\n" + (line_break.tail or "")
    tables = [rows for table in page.iter("table") if len(rows := table.xpath("tr|row|*[not(self::table)]/tr")) > 1]
    if len(tables) != 1:
        raise DataError(
            f"{text.name} is a web page or XML with {len(tables)} tables, where one is needed. "
            "Open it in Excel and save it as xlsx."
        )
    return read_grid(text.name, "a table in markup", _grid(tables[0], text.name), expected)


def _grid(rows: list[Any], name: str) -> list[list[str | None]]:
    grid: list[dict[int, str | None]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        left = 0
        for cell in row.iterchildren("td", "th", "cell"):
            left = max(left, _count(cell, "ss:index", 0) - 1)
            while left in grid[top]:
                left += 1
            height = _count(cell, "rowspan", 1) + _count(cell, "ss:mergedown", 0)
            width = _count(cell, "colspan", 1) + _count(cell, "ss:mergeacross", 0)
            limits.check_columns(left + width, name)
            for spanned in grid[top : top + height]:
                spanned.update(dict.fromkeys(range(left, left + width)))
                spanned[left] = str(cell.text_content()) or None
            left += width
    return [list(map(row.get, range(max(row, default=-1) + 1))) for row in grid]


def _count(cell: Any, attribute: str, default: int) -> int:
    value = cell.get(attribute, "")
    return max(int(value[:9]), default) if value.isdecimal() else default

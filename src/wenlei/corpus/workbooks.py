"""Excel and OpenDocument workbooks."""

import io
import math
import zipfile
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from wenlei.corpus import limits
from wenlei.corpus.files import File, open_package
from wenlei.corpus.grid import read_grid
from wenlei.corpus.table import Table
from wenlei.errors import ChoiceError, DataError
from wenlei.progress import log

#: A merged cell's first row and column, and its last, from 0.
Range = tuple[tuple[int, int], tuple[int, int]]

_NOTES_ROWS = 10
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(file: File, sheet: str | int | None, expected: Collection[str]) -> Table:
    data = file.read()
    try:
        package = open_package(data, file.name) if data.startswith(b"PK") else None
        is_ods = package is not None and "content.xml" in package.namelist()
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            titles = _visible_sheets(book, file.name) if sheet is None else [_named_sheet(book, sheet, file.name)]
            chosen = _data_sheet(
                [book.get_sheet_by_name(title, load_merged_cells=not is_ods) for title in titles], file.name
            )
        if math.prod(last + 1 for last in chosen.end or ()) > limits.MAX_CELLS:
            raise DataError(f"{file.name} spans over {limits.MAX_CELLS:,} cells, the limit. Delete the stray ones.")
        grid = chosen.to_python(skip_empty_area=False, empty_as_none=True)
        _fill_merged(grid, _ods_merged(package, chosen.name) if package and is_ods else chosen.merged_cell_ranges)
    except PasswordError as error:
        raise DataError(f"{file.name} has a password. Save a copy without one.") from error
    except (DataError, KeyboardInterrupt):
        raise
    except BaseException as error:  # a damaged workbook fails in many ways, and a Rust panic is not an Exception
        raise DataError(
            f"{file.name} is not a workbook that can be read ({error}). Open it in Excel and save it again as xlsx."
        ) from error
    return read_grid(file.name, f'sheet "{chosen.name}"', grid, expected)


def _named_sheet(book: CalamineWorkbook, sheet: str | int, name: str) -> str:
    numbered = {str(number): title for number, title in enumerate(book.sheet_names, 1)}
    if title := str(sheet) if sheet in book.sheet_names else numbered.get(str(sheet)):
        return title
    raise DataError(f'{name} has no sheet "{sheet}". Give --sheet one of: {", ".join(book.sheet_names)}.')


def _visible_sheets(book: CalamineWorkbook, name: str) -> list[str]:
    wanted = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    if titles := [sheet.name for sheet in book.sheets_metadata if (sheet.typ, sheet.visible) == wanted]:
        return titles
    raise DataError(f"{name} has no visible sheet. Give --sheet one of: {', '.join(book.sheet_names)}.")


def _data_sheet(sheets: list[CalamineSheet], name: str) -> CalamineSheet:
    """The longest sheet, provided that the others are empty or a few lines of notes."""
    longest = max(sheets, key=lambda sheet: sheet.height)
    others = [sheet for sheet in sheets if sheet.height and sheet is not longest]
    if any(sheet.height > min(_NOTES_ROWS, longest.height / 4) for sheet in others):
        listed = ", ".join(f"{sheet.name} ({sheet.height:,} rows)" for sheet in sheets if sheet.height)
        raise ChoiceError(
            f'{name} has several sheets: {listed}. Choose one, as in --sheet "{longest.name}".',
            "sheet",
            [sheet.name for sheet in sheets if sheet.height],
        )
    if others:
        log.warning(f"Passed over the short sheets of {name}: {', '.join(sheet.name for sheet in others)}.")
    return longest


def _ods_merged(package: zipfile.ZipFile, title: str) -> Iterator[Range]:
    """calamine does not give the merged cells of an OpenDocument sheet."""
    from lxml import etree

    content = package.read("content.xml")
    if b"number-rows-spanned" not in content:
        return
    document = etree.fromstring(content, etree.XMLParser(resolve_entities=False, huge_tree=True))
    sheet = next(table for table in document.iter(f"{_ODS}table") if table.get(f"{_ODS}name") == title)
    top = 0
    for row in sheet.iter(f"{_ODS}table-row"):
        left = 0
        for cell in row:
            if (height := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                yield (top, left), (top + height - 1, left)
            left += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _fill_merged(grid: list[list[Any]], ranges: Iterable[Range]) -> None:
    """Give a merged cell's value to each row that it spans."""
    for (top, left), (bottom, _) in ranges:
        if top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]

"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Collection, Iterable
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from wenlei.corpus import limits
from wenlei.corpus.files import File
from wenlei.corpus.grid import read_grid
from wenlei.corpus.table import Table
from wenlei.errors import ChoiceError, DataError

Range = tuple[tuple[int, int], tuple[int, int]]


def read_workbook(file: File, sheet: str | int | None, expected: Collection[str]) -> Table:
    data = file.read()
    try:
        if zipfile.is_zipfile(io.BytesIO(data)) and data.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(data)).infolist()
            limits.check_size(sum(member.file_size for member in members), limits.MAX_WHOLE, file.name)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            chosen = _choose_sheet(book, sheet, file.name)
            grid = chosen.to_python(skip_empty_area=False, empty_as_none=True)
            fill_merged(grid, chosen.merged_cell_ranges)
    except PasswordError as error:
        raise DataError(f"{file.name} has a password. Save a copy without one.") from error
    except (CalamineError, zipfile.BadZipFile) as error:
        raise DataError(
            f"{file.name} is not a workbook that can be read ({error}). Open it in Excel and save it again as xlsx."
        ) from error
    return read_grid(file.name, f'sheet "{chosen.name}"', grid, expected)


def _choose_sheet(book: CalamineWorkbook, sheet: str | int | None, name: str) -> CalamineSheet:
    if sheet is not None:
        numbered = {str(number): title for number, title in enumerate(book.sheet_names, 1)}
        title = sheet if sheet in book.sheet_names else numbered.get(str(sheet))
        if title is None:
            raise DataError(f'{name} has no sheet "{sheet}". Its sheets are: {", ".join(book.sheet_names)}.')
        return book.get_sheet_by_name(str(title), load_merged_cells=True)
    shown = [
        m.name
        for m in book.sheets_metadata
        if (m.typ, m.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    ]
    sheets = [book.get_sheet_by_name(title, load_merged_cells=True) for title in shown]
    filled = [sheet for sheet in sheets if sheet.height]
    if len(filled) > 1:
        listed = ", ".join(f"{sheet.name} ({sheet.height:,} rows)" for sheet in filled)
        largest = max(filled, key=lambda sheet: sheet.height)
        raise ChoiceError(
            f'{name} has several sheets: {listed}. Choose one, such as --sheet "{largest.name}".',
            "sheet",
            [sheet.name for sheet in filled],
        )
    if not sheets:
        raise DataError(f"{name} has no visible sheet. Name a hidden one with --sheet: {', '.join(book.sheet_names)}.")
    return (filled or sheets)[0]


def fill_merged(grid: list[list[Any]], ranges: Iterable[Range]) -> None:
    """Give a merged cell's value to each row that it spans."""
    for (top, left), (bottom, _) in ranges:
        if top < len(grid) and left < len(grid[top]):
            for row in grid[top + 1 : bottom + 1]:
                row[left] = grid[top][left]

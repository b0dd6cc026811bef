"""Sizes far above real use, past which input is refused."""

from wenlei.errors import DataError

MAX_TEXT = 10_000_000  # characters
MAX_UNPACKED = 4 << 30  # bytes out of one zip or gzip file
MAX_WHOLE = 1 << 30  # bytes of a file that cannot be streamed: a workbook, a document or one JSON value
MAX_CELLS = 100_000_000  # of a sheet, up to its last filled row and column
MAX_COLUMNS = 16_384
MAX_LABELS = 10_000


def check_text(length: int, where: str) -> None:
    if length > MAX_TEXT:
        raise DataError(f"{where} holds a text of over {MAX_TEXT:,} characters, the limit for one text. Split it.")


def check_size(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise DataError(
            f"{name} holds over {limit >> 30} GB once unpacked, the limit for a file of its kind. "
            "Plain CSV, JSON Lines and Parquet files have no limit."
        )


def check_columns(count: int, name: str) -> None:
    if count > MAX_COLUMNS:
        raise DataError(f"{name} has over {MAX_COLUMNS:,} columns, which is the limit. Each text should have a row.")

"""The terminal: results on standard output, notes and progress on standard error.

Everything printed passes through here, so that no text of a user's acts as markup or as a control code.
"""

import errno
import io
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from wenlei import progress
from wenlei.cli.bars import Bars
from wenlei.errors import OutputError

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FIGURE = re.compile(r"[-+±]?[\d,.]+ ?(%|[a-zA-Zµ]{1,2})?|-?")
_bars = Bars()


class PipeClosedError(Exception):
    """Whatever was reading standard output has had enough."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note("Note: " * (record.levelno >= logging.WARNING) + record.getMessage())


@contextmanager
def attached() -> Iterator[None]:
    """Speak UTF-8 whatever the locale, and show the library's notes and progress."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler, level = _Notes(), progress.log.level
    progress.log.addHandler(handler)
    progress.log.setLevel(logging.INFO)
    try:
        with progress.shown_on(_bars.task if sys.stderr.isatty() else None):
            yield
    finally:
        progress.log.removeHandler(handler)
        progress.log.setLevel(level)


def inert(text: str) -> str:
    """The text with its control characters spelt out, as JSON spells them. Tabs and line feeds stay."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def one_line(text: str, width: int | None = None) -> str:
    """The text on one line, cut with … if it is wider than `width` columns."""
    text = inert(" ".join(text[: None if width is None else 4 * width + 1000].split()))
    if width is None:
        return text
    from rich.cells import cell_len, set_cell_size

    return text if cell_len(text) <= width else set_cell_size(text, width - 1).rstrip() + "…"


def out(text: str = "") -> None:
    """Print a result."""
    try:
        with _bars.set_aside(sys.stdout):
            print(inert(text), flush=True)
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):  # Windows reports a closed pipe as EINVAL
            raise PipeClosedError from error
        raise OutputError(f"Cannot write to standard output: {error.strerror}.") from error


def out_json(*values: Any) -> None:
    """Print each value as a line of JSON. It may hold dataclasses, msgspec structs, paths and NumPy values."""
    import msgspec

    encoder = msgspec.json.Encoder(enc_hook=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    out(encoder.encode_lines(values).decode().removesuffix("\n"))


def note(text: str = "") -> None:
    """Print something that is not the result."""
    with suppress(OSError), _bars.set_aside(sys.stderr):
        print(inert(text), file=sys.stderr, flush=True)


def table(rows: Iterable[Sequence[object]], header: Sequence[str] = (), max_width: int = 60) -> str:
    """Rows that line up in Chinese, for `out` or `note`. Columns of figures, but for the first, are set right."""
    from rich.cells import cell_len

    body = [[one_line("" if cell is None else str(cell), max_width) for cell in row] for row in rows]
    lines = [[one_line(name, max_width) for name in header], *body] if header else body
    columns = []
    for index, cells in enumerate(zip(*lines, strict=True)):
        width = max(map(cell_len, cells))
        right = index > 0 and all(map(_FIGURE.fullmatch, cells[bool(header) :]))
        gaps = (" " * (width - cell_len(cell)) for cell in cells)
        columns.append([gap + cell if right else cell + gap for cell, gap in zip(cells, gaps, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))

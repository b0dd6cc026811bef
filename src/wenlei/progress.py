"""Notes and progress from long work. The library is quiet unless a front listens."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Protocol

#: `log.info` tells what was done; `log.warning` what the user should look at.
log = logging.getLogger("wenlei")


class Advance(Protocol):
    def __call__(self, steps: float = 1, status: str = "") -> None:
        """Count finished steps, and show a status such as the current error. Safe from any thread."""


Display = Callable[[str, float | None], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def _ignore(steps: float = 1, status: str = "") -> None:
    pass


def task(description: str, total: float | None = None) -> AbstractContextManager[Advance]:
    """A piece of long work, of `total` steps if that is known."""
    display = _display.get()
    return display(description, total) if display else nullcontext(_ignore)


@contextmanager
def shown_on(display: Display | None) -> Iterator[None]:
    """Send the tasks started inside this block to `display`; None hides them."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)

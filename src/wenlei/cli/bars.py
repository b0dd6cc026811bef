"""Progress bars on standard error, for work that lasts. Short work shows nothing and never imports Rich."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, TextIO

from wenlei.progress import Advance

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

PATIENCE = 0.7  # seconds before a bar appears


@dataclass
class _Task:
    description: str
    total: float | None
    done: float = 0
    status: str = ""
    shown_as: "TaskID | None" = None
    finished: bool = False


class Bars:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._display: Progress | None = None

    @contextmanager
    def task(self, description: str, total: float | None) -> Iterator[Advance]:
        task = _Task(description, total)

        def advance(steps: float = 1, status: str = "") -> None:
            with self._lock:
                task.done += steps
                task.status = status or task.status
                if self._display and task.shown_as is not None:
                    self._display.update(task.shown_as, completed=task.done, status=task.status)

        timer = threading.Timer(PATIENCE, self._show, [task])
        timer.daemon = True
        timer.start()
        try:
            yield advance
        finally:
            timer.cancel()
            self._finish(task)

    @contextmanager
    def set_aside(self, stream: TextIO) -> Iterator[None]:
        """Take the bars off the screen while something is printed there."""
        with self._lock:
            display = self._display if self._display and stream.isatty() else None
            if display:
                display.stop()
            try:
                yield
            finally:
                if display:
                    display.start()

    def _show(self, task: _Task) -> None:
        with self._lock:
            if not task.finished:
                self._display = self._display or _new_display()
                task.shown_as = self._display.add_task(task.description, total=task.total, status=task.status)
                self._display.update(task.shown_as, completed=task.done)
                self._display.start()

    def _finish(self, task: _Task) -> None:
        with self._lock:
            task.finished = True
            if self._display and task.shown_as is not None:
                self._display.remove_task(task.shown_as)
                task.shown_as = None
                if not self._display.tasks:
                    self._display.stop()
                    self._display = None


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )

"""Spreadsheets from the page. The service keeps nothing: a file is on disk only while its own request runs."""

import logging
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import anyio
import pyarrow.compute as pc
from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from wenlei.analysis.corrections import write_corrections
from wenlei.analysis.labelling import label_file
from wenlei.analysis.review import review
from wenlei.api import Model
from wenlei.corpus.cells import is_string
from wenlei.corpus.unlabelled import Batch, TextStream, open_texts
from wenlei.errors import WenleiError
from wenlei.progress import log
from wenlei.server import wire
from wenlei.server.live import LiveModel
from wenlei.server.messages import MAX_UPLOAD, CorrectionsRequest

R = TypeVar("R")

FILE_TYPE = "application/octet-stream"

Name = Annotated[str, Query(max_length=255, description="The file's name.")]
Text = Annotated[list[str] | None, Query(description="The text columns, by name or number. Found if not given.")]
Sheet = Annotated[str | None, Query(description="A workbook's sheet, by name or number.")]

_SUFFIX = re.compile(r"(\.[a-z0-9]{1,8})?(\.gz)?\Z")
_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)


def _divert(record: logging.LogRecord) -> bool:
    notes = _notes.get()
    if notes is not None and record.levelno >= logging.WARNING:
        notes.append(record.getMessage())
    return notes is None


@contextmanager
def _private_folder() -> Iterator[tuple[Path, list[str]]]:
    """A scratch folder, and the library's warnings. They may quote a user's file, so they do not reach the log."""
    notes: list[str] = []
    log.addFilter(_divert)
    token = _notes.set(notes)
    try:
        with tempfile.TemporaryDirectory(prefix="wenlei-") as folder:
            yield Path(folder), notes
    finally:
        _notes.reset(token)


def _renamed(batch: Batch, path: str, name: str) -> Batch:
    """The rows of an archive start with their file's path, which should begin with the name that its user knows."""
    column, heading = batch.cells.column(0), batch.cells.column_names[0]
    if not is_string(column):
        return batch
    return replace(batch, cells=batch.cells.set_column(0, heading, pc.replace_substring(column, path, name)))


def _download(path: Path) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{path.name}"'}
    return Response(path.read_bytes(), headers=disposition, media_type=FILE_TYPE)


class Sheets:
    def __init__(self, live: LiveModel) -> None:
        self._live = live
        self._turns = anyio.CapacityLimiter(2)  # a workbook is read whole, so memory bounds how many can be open

    async def review(self, request: Request, name: Name = "sheet", text: Text = None, sheet: Sheet = None) -> Response:
        """How a file was read, how many rows get each label, and the least confident rows."""

        def work(model: Model, stream: TextStream, folder: Path) -> dict[str, Any]:
            return review(stream, model.trained)

        found, notes = await self._with_upload(request, name, text, sheet, work)
        return wire.json_response(found | {"notes": notes})

    async def label(
        self,
        request: Request,
        name: Name = "sheet",
        text: Text = None,
        sheet: Sheet = None,
        format: Literal["xlsx", "csv", "jsonl", "parquet"] = "xlsx",
    ) -> Response:
        """The file's rows and columns with the answers beside them, as `wenlei predict -o` writes them."""

        def work(model: Model, stream: TextStream, folder: Path) -> Response:
            label_file(stream, model.answer, output := folder / f"labelled.{format}")
            return _download(output)

        return (await self._with_upload(request, name, text, sheet, work))[0]

    async def corrections(self, request: Request) -> Response:
        """Texts and their right labels, as a CSV file that `wenlei update` takes with no options."""
        given = wire.decoded(await wire.body(request, MAX_UPLOAD), CorrectionsRequest)

        def work() -> Response:
            with _private_folder() as (folder, _):
                write_corrections(
                    self._live.current.model.trained, given.texts, given.labels, folder / "corrections.csv"
                )
                return _download(folder / "corrections.csv")

        return await run_in_threadpool(work)

    async def _with_upload(
        self,
        request: Request,
        name: str,
        text: list[str] | None,
        sheet: str | None,
        work: Callable[[Model, TextStream, Path], R],
    ) -> tuple[R, list[str]]:
        with _private_folder() as (folder, notes):
            suffix = _SUFFIX.search(name.lower())
            upload = folder / f"upload{suffix[0] if suffix else ''}"  # nothing else of the name reaches the disk

            def reworded(message: str) -> str:
                return message.replace(str(upload), name).replace(f"{folder}{os.sep}", "")

            def read_and_work() -> R:
                model = self._live.current.model
                with open_texts(upload, text, sheet=sheet, remembered=model.layout) as stream:
                    batches = (_renamed(batch, str(upload), name) for batch in stream.batches)
                    return work(model, replace(stream, batches=batches), folder)

            async with await anyio.open_file(upload, "wb") as file:
                async for chunk in wire.chunks(request, MAX_UPLOAD):
                    await file.write(chunk)
            try:
                result = await anyio.to_thread.run_sync(read_and_work, limiter=self._turns)
            except WenleiError as error:
                error.args = (reworded(str(error)),)
                raise
            return result, list(map(reworded, notes))

"""Labelling a file: its rows stream through a model, and out again with the answers beside them."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

import pyarrow as pa

from wenlei import progress
from wenlei.corpus.table import distinct_names
from wenlei.corpus.unlabelled import Batch, TextStream
from wenlei.corpus.write import writing
from wenlei.progress import log

#: From an Arrow column of texts to its `Answers`, as `Model.answer` is.
Answer = Callable[[pa.ChunkedArray], Any]


def answered(stream: TextStream, answer: Answer) -> Iterator[tuple[Batch, Any]]:
    """Each batch with its answers. The next is scored while the caller writes this one and another is read."""
    with progress.task("Labelling") as advance, ThreadPoolExecutor(1) as scorer:
        count = 0
        jobs = ((batch, scorer.submit(copy_context().run, answer, batch.texts)) for batch in stream.batches)
        job = next(jobs, None)
        while job:
            (batch, answers), job = job, next(jobs, None)
            yield batch, answers.result()
            count += len(batch.texts)
            advance(status=f"{count:,} rows")


def label_file(stream: TextStream, answer: Answer, output: str | os.PathLike[str]) -> int:
    """Write every row and column of `stream` (see `open_texts`) to `output`, with the answers. Gives the row count."""
    count = 0
    with writing(output, stream.paths) as write:
        for batch, answers in answered(stream, answer):
            cells, added = batch.cells, answers.to_arrow()
            names = distinct_names(added.column_names, cells.column_names)
            if not count and (renamed := [name for name in names if name not in added.column_names]):
                log.warning(
                    f"The input has columns named as the answers are, so the new ones are {', '.join(renamed)}."
                )
            write(pa.table(cells.columns + added.columns, cells.column_names + names))
            count += cells.num_rows
    return count

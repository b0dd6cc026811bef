"""Prediction and training on Spark DataFrames, for corpora that outgrow one machine."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from operator import itemgetter
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pyarrow as pa

from wenlei import parallel
from wenlei.api import Model
from wenlei.corpus.layout import Layout
from wenlei.corpus.table import distinct_names
from wenlei.errors import DataError, OptionError, WenleiError, require
from wenlei.training.distributed.partitions import Item, Partitions, Result, Shared

require("pyspark", "spark")

from pyspark import RDD, Broadcast, SparkContext, StorageLevel, TaskContext  # noqa: E402
from pyspark.errors import AnalysisException  # noqa: E402
from pyspark.sql import Column, DataFrame, SparkSession, functions, types  # noqa: E402
from pyspark.sql.pandas.types import from_arrow_schema  # noqa: E402

if TYPE_CHECKING:
    from wenlei.model.recipe import RecipeSource
    from wenlei.model.trained import Trained

__all__ = ["predict", "register", "train"]

#: Results are merged this many at a time, so the driver receives fewer than this many.
_FAN_IN = 4
_TEXT_TYPES = (types.StringType, types.CharType, types.VarcharType, types.NullType)

_sent: WeakKeyDictionary[Trained, tuple[SparkContext, Broadcast[Model]]] = WeakKeyDictionary()


def predict(
    model: Model, frame: DataFrame, text: str | Column = "text", *, top: int = 1, min_confidence: float | None = None
) -> DataFrame:
    """The frame with the columns of `model.answer(...).to_arrow()` added, under other names where those are taken."""
    texts = _column(frame, text, "text")
    answer = _answering(model, frame.sparkSession, top, min_confidence)
    fields = answer.returnType.names
    *names, whole = distinct_names([*fields, "answer"], [name.lower() for name in frame.columns])
    added = [functions.col(whole)[field].alias(name) for field, name in zip(fields, names, strict=True)]
    return frame.select("*", answer(texts).alias(whole)).select("*", *added).drop(whole)


def register(
    model: Model, session: SparkSession, name: str = "classify", *, top: int = 1, min_confidence: float | None = None
) -> Callable[[str | Column], Column]:
    """Define a Spark SQL function from a text to a struct of `predict`'s columns. Also returns it, for Columns."""
    return session.udf.register(name, _answering(model, session, top, min_confidence))


def train(
    frame: DataFrame,
    text: str | Column = "text",
    label: str | Column = "label",
    recipe: RecipeSource = "linear",
    *,
    settings: Mapping[str, Any] | None = None,
    level_separator: str | None = None,
) -> Model:
    """Train a linear recipe without collecting the texts. Labels are strings or integers, or arrays of them."""
    from wenlei.model.recipe import Recipe
    from wenlei.training.distributed import train as training

    chosen = Recipe.of(recipe, settings)
    columns = _column(frame, text, "text").alias("text"), _column(frame, label, "label").alias("label")
    _context(frame.sparkSession)
    if frame.isStreaming:
        raise DataError("A stream has no end, so it cannot be trained on. Train on a table of its rows.")
    layout = Layout(level_separator=str(level_separator)) if level_separator else None
    batches = frame.select(*columns).mapInArrow(_pickled, "batch binary").rdd
    with _Partitions(batches).kept(_tables, None) as tables:
        return Model(training.train(chosen, tables, layout))


def _column(frame: DataFrame, column: str | Column, role: str) -> Column:
    if not isinstance(frame, DataFrame):
        raise DataError(f"frame must be a Spark DataFrame, not {type(frame).__name__}. See spark.createDataFrame.")
    if not isinstance(column, str | Column):
        raise OptionError(f"{role} must be a column or its name, not {column!r:.40}. Join several with concat_ws.")
    if isinstance(column, str) and column in frame.columns:  # or else a dot in it would name a struct's field
        column = f"`{column.replace('`', '``')}`"
    try:
        (field,) = frame.select(column).schema
    except (AnalysisException, ValueError) as error:
        names = ", ".join(frame.columns)
        raise DataError(f"The frame has no single column {column}. Its columns are: {names}. Set {role}=.") from error
    if role == "text" and not isinstance(field.dataType, _TEXT_TYPES):
        raise DataError(f"The column {column} holds {field.dataType.simpleString()}, not text. Cast it to string.")
    return functions.col(column) if isinstance(column, str) else column


def _context(session: SparkSession) -> SparkContext:
    context = getattr(session, "sparkContext", None)
    if not isinstance(context, SparkContext):
        raise OptionError(
            "This needs a classic SparkSession, since Spark Connect cannot broadcast. Set spark.api.mode=classic."
        )
    return context


def _task_cores() -> int | None:
    task = TaskContext.get()
    return task.cpus() if task else None


def _answering(model: Model, session: SparkSession, top: int, min_confidence: float | None) -> Any:
    """An Arrow UDF. A Python worker unpickles a broadcast once, and keeps it for its later tasks."""
    if not isinstance(model, Model):
        raise OptionError(f"model must be a wenlei.Model, not {type(model).__name__}. Open a file with wenlei.load.")
    schema = from_arrow_schema(model.answer([], top, min_confidence).to_arrow().schema)
    context = _context(session)
    if model.trained not in _sent or _sent[model.trained][0] is not context:
        _sent[model.trained] = context, context.broadcast(model)
    broadcast = _sent[model.trained][1]

    def classify(texts: pa.Array) -> pa.Array:
        answers = broadcast.value.answer(texts, top, min_confidence, threads=_task_cores())
        return answers.to_arrow().to_struct_array().combine_chunks()

    return functions.arrow_udf(classify, schema)  # type: ignore[attr-defined]  # missing from PySpark's stubs


def _pickled(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A row for each batch, since an RDD would otherwise get a Python object for each text."""
    for batch in batches:
        yield pa.record_batch({"batch": [pickle.dumps(batch)]})


def _tables(rows: Iterable[types.Row], _: None) -> Iterator[pa.RecordBatch]:
    return (pickle.loads(row.batch) for row in rows)


def _outcome(work: Callable[..., Result], *arguments: Any) -> Result | WenleiError:
    """A user's mistake travels as a value. Raised in a task, it would be retried and then wrapped by Java."""
    try:
        with parallel.limit(_task_cores()):
            return work(*arguments)
    except WenleiError as error:
        return error


def _in_order(outcomes: Iterable[tuple[int, Result | WenleiError]]) -> Iterator[Result]:
    """Results by partition rather than as they arrive, so that sums round the same way each time."""
    for _, outcome in sorted(outcomes, key=itemgetter(0)):
        if isinstance(outcome, WenleiError):
            raise outcome
        yield outcome


class _Partitions(Partitions[Item]):
    """An RDD, as `training.distributed` needs it."""

    def __init__(self, items: RDD[Item]) -> None:
        self._items = items

    @contextmanager
    def kept(
        self, work: Callable[[Iterable[Item], Shared], Iterable[Result]], shared: Shared
    ) -> Iterator[Partitions[Result]]:
        broadcast = self._items.context.broadcast((shared,))

        def run(items: Iterable[Item]) -> Iterator[Result]:
            with parallel.limit(_task_cores()):
                yield from work(items, *broadcast.value)

        results = self._items.mapPartitions(run).persist(StorageLevel.MEMORY_AND_DISK)
        try:
            yield _Partitions(results)
        finally:
            results.unpersist()
            broadcast.destroy()

    def merged(
        self,
        work: Callable[[Iterable[Item], Shared], Result],
        shared: Shared,
        merge: Callable[[Iterable[Result]], Result],
    ) -> Result:
        broadcast = self._items.context.broadcast((shared,))
        try:
            outcomes = self._items.mapPartitionsWithIndex(
                lambda index, items: [(index, _outcome(work, items, *broadcast.value))]
            )
            while (count := outcomes.getNumPartitions()) >= _FAN_IN:
                groups = outcomes.partitionBy(-(-count // _FAN_IN), lambda index: index // _FAN_IN)
                outcomes = groups.mapPartitionsWithIndex(
                    lambda index, group: [(index, _outcome(merge, _in_order(group)))]
                )
            collected = outcomes.collect()
            outcomes.cleanShuffleDependencies()  # or each round's gradients would stay on the executors' disks
            return merge(_in_order(collected))
        finally:
            broadcast.destroy()

"""On the `local-cluster` master, whose executors are separate processes."""

import os
import pickle
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import wenlei

pyspark = pytest.importorskip("pyspark")

ODD_TEXTS = [None, "", " \n", "ⴰⵣ", "退款\x00😀", "ＡＰＰ閃退"]


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    home = tmp_path_factory.mktemp("spark")  # executors write their logs into it
    for part in Path(pyspark.__path__[0]).iterdir():
        (home / part.name).symlink_to(part)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_HOME", str(home))
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")  # starts sooner
        patch.setenv("SPARK_SCALA_VERSION", "2.13")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.master": "local-cluster[2,1,1024]",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.execution.arrow.maxRecordsPerBatch": "100",
        }
        with pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate() as session:
            yield session


def frame_of(session, rows, schema, partitions=2):
    return session.createDataFrame(session.sparkContext.parallelize(rows, partitions), schema)


def rows_of(frame):
    return [row.asDict(recursive=True) for row in frame.collect()]


class Watched(wenlei.Model):
    """On a worker it gives, as each answer's reason, the process, the load that made it and its limit on threads."""

    def __reduce__(self):
        def load(model):
            token = os.urandom(8).hex()

            def answer(*arguments, threads):
                table = model.answer(*arguments).to_arrow()
                table = table.set_column(2, "reason", table["reason"].fill_null(f"{os.getpid()} {token} {threads}"))
                return SimpleNamespace(to_arrow=lambda: table)

            return SimpleNamespace(answer=answer)

        class Loading:
            def __reduce__(_):
                return load, (wenlei.Model(self.trained),)

        return pickle.loads, (pyspark.cloudpickle.dumps(Loading()),)  # a worker cannot import this module


def test_predictions_equal_local_ones_nulls_included(session, model, tickets):
    texts = [*ODD_TEXTS, *tickets[0], *(text[:2] for text in tickets[0])]
    frame = frame_of(session, list(enumerate(texts)), "id long, text string")
    expected = model.answer(texts, top=2, min_confidence=0.6).to_arrow().to_pylist()
    assert {row["reason"] for row in expected} == {None, "empty text", "no known term", "low confidence"}
    assert rows_of(wenlei.spark.predict(model, frame, top=2, min_confidence=0.6)) == [
        {"id": number, "text": text, **answer}
        for number, (text, answer) in enumerate(zip(texts, expected, strict=True))
    ]


def test_columns_of_the_same_name_are_kept(session, model):
    frame = frame_of(
        session, [("我要退款", "旧", 1, 2)], "`工单.内容` string, Predicted string, answer int, reason int"
    )
    (row,) = rows_of(wenlei.spark.predict(model, frame, text="工单.内容"))
    assert list(row)[4:] == ["predicted_2", "confidence", "reason_2", "best_guess"]
    assert list(row.values())[:5] == ["我要退款", "旧", 1, 2, *model.predict(["我要退款"])]


def test_the_sql_function_takes_nulls_and_damaged_bytes(session, model):
    wenlei.spark.register(model, session, "sort_ticket")
    damaged = f"cast(x'ff{'我要退款'.encode().hex()}' as string)"
    query = f"select sort_ticket(text).predicted, sort_ticket(null).reason from values ({damaged}), (null) as t(text)"
    assert list(map(tuple, session.sql(query).collect())) == [
        (*model.predict(["我要退款"]), "empty text"),
        (None, "empty text"),
    ]


def test_a_worker_loads_the_model_once_and_keeps_to_its_cores(session, tickets):
    model = Watched(wenlei.train(*tickets, "linear").trained)
    frame = session.range(0, 1200, 1, 6).selectExpr("'我要退款' as text")
    stamps = {row.reason for _ in range(2) for row in wenlei.spark.predict(model, frame).collect()}
    processes, _, threads = zip(*map(str.split, stamps), strict=True)
    assert len(stamps) == len(set(processes)) < 12 and str(os.getpid()) not in processes
    assert set(threads) == {"1"}


def test_partitions_sorted_by_class_or_empty_train_an_ordinary_model(session, tickets, tmp_path):
    rows = [(None, "甲"), ("没有标签", None), *sorted(zip(*tickets, strict=True), key=lambda row: row[1])]
    frame = frame_of(session, rows, "`内容` string, `分类` string", 4).union(
        frame_of(session, [], "a string, b string", 1)
    )
    wenlei.spark.train(frame, text="内容", label="分类").save(tmp_path / "model.wenlei")
    model, local = wenlei.load(tmp_path / "model.wenlei"), wenlei.train(*tickets, "linear")
    assert model.labels == local.labels and model.trained.origin.documents == len(tickets[0])
    assert abs(model.predict_proba(tickets[0]) - local.predict_proba(tickets[0])).mean() < 0.005
    assert not session.sparkContext._jsc.getPersistentRDDs()


def test_arrays_of_integers_train_a_multilabel_model(session):
    rows = [("便宜好吃", [1, 2]), ("很便宜", [1]), ("真好吃", [2]), ("一般", []), ("没有标签", None)] * 5
    frame = frame_of(session, rows, "text string, label array<int>")
    answered = wenlei.spark.predict(wenlei.spark.train(frame), frame.limit(4)).collect()
    assert [sorted(row.predicted) for row in answered] == [[1, 2], [1], [2], []]


def test_a_mistake_found_on_an_executor_is_a_wenlei_error(session):
    with pytest.raises(wenlei.WenleiError, match=r"string or an integer, not 0\.5"):
        wenlei.spark.train(session.range(0, 4, 1, 4).selectExpr("'好' as text", "id / 2 as label"))


def test_wrong_arguments_are_refused_before_any_job(session, model):
    frame = session.range(1).selectExpr("id", "'好' as text")
    mistakes = {
        "no single column label. Its columns are: id, text": lambda: wenlei.spark.train(frame),
        "holds bigint, not text": lambda: wenlei.spark.predict(model, frame, text="id"),
        "concat_ws": lambda: wenlei.spark.predict(model, frame, text=["id", "text"]),
        "top must be": lambda: wenlei.spark.predict(model, frame, top=0),
        "wenlei.load": lambda: wenlei.spark.predict("model.wenlei", frame),
        "must be a Spark DataFrame": lambda: wenlei.spark.predict(model, ["好"]),
        "held-out folds": lambda: wenlei.spark.train(frame, label="id", recipe="auto"),
    }
    for message, mistake in mistakes.items():
        with pytest.raises(wenlei.WenleiError, match=message):
            mistake()

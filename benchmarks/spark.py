"""Spark training against local training, and Spark prediction against a pandas UDF around the fastest peer.

python benchmarks/spark.py CORPORA_FOLDER [--only training|prediction] [--corpus tnews|sogou]
"""

import argparse
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import fasttext
import pandas as pd
import peers
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
from measure import load, print_table, timed
from pyspark.sql.functions import pandas_udf

import wenlei

#: How many rows each prediction labels.
ROWS = {"tnews": 2_000_000, "sogou": 40_000}
PARTITIONS = 8
#: The peers learn from about this many characters. A smaller model only makes them faster.
PEER_CHARACTERS = 100_000
CORES = os.cpu_count()


def start_cluster(home):
    """An executor for each core, each a process of its own on loopback, with their logs under `home`."""
    for part in Path(pyspark.__path__[0]).iterdir():
        (home / part.name).symlink_to(part)
    os.environ.update(
        SPARK_HOME=str(home), SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13", PYSPARK_PYTHON=sys.executable
    )
    builder = pyspark.sql.SparkSession.builder.master(f"local-cluster[{CORES},1,1024]")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
    session = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
    session.sparkContext.addPyFile(peers.__file__)
    return session


def frame_of(session, table, partitions):
    """The table's rows, in order, read from Parquet with a file a partition."""
    folder, size = Path(tempfile.mkdtemp(dir=os.environ["SPARK_HOME"])), -(-len(table) // partitions)
    for number in range(partitions):
        pq.write_table(table.slice(number * size, size), folder / f"{number}.parquet", use_dictionary=False)
    session.conf.set("spark.sql.files.openCostInBytes", "1g")
    frame = session.read.parquet(str(folder))
    assert frame.rdd.getNumPartitions() == partitions
    return frame


def training(session, folder):
    texts, labels, *test = load(folder)
    frame = frame_of(session, pa.table({"text": texts, "label": labels}).sort_by("label"), PARTITIONS)
    model = wenlei.spark.train(frame)
    local, spark = (100 * each.evaluate(*test).accuracy for each in (wenlei.train(texts, labels, "linear"), model))
    yield folder.name, f"{local:.2f}", f"{spark:.2f}", f"{spark - local:+.2f}", " ".join(model.notes)


class SavedFastText:
    """Unpickles as the model in a file, since fastText's own cannot be pickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return fasttext.load_model, (self.path,)


def fastest_peer(texts, labels, test_texts):
    count = PEER_CHARACTERS * len(texts) // sum(map(len, texts))
    sample = list(map(list, zip(*random.Random(0).sample(list(zip(texts, labels, strict=True)), count), strict=True)))
    trained = {name: train(*sample) for name, train in peers.PEERS.items()}
    name = min(trained, key=lambda name: timed(trained[name], test_texts[: 2 * count], runs=3)[0])
    peer = trained[name]
    if isinstance(peer, peers.FastText):
        peer.save(path := Path(os.environ["SPARK_HOME"], "peer.bin"))
        peer.model = SavedFastText(str(path))
    return name, peer


def seconds_to_compute(frame):
    start = time.perf_counter()
    frame.write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start


def prediction(session, folder):
    texts, labels, test_texts, _ = load(folder)
    model, (name, peer) = wenlei.train(texts, labels, "linear"), fastest_peer(texts, labels, test_texts)
    sent = session.sparkContext.broadcast(peer)

    @pandas_udf("string")
    def classify(batch: pd.Series) -> pd.Series:
        return pd.Series(sent.value(batch.tolist()))

    rows = ROWS[folder.name]
    column = pa.chunked_array([pa.array(test_texts)] * -(-rows // len(test_texts)))[:rows]
    frame = frame_of(session, pa.table({"text": column}), CORES)

    def race():
        labelled = wenlei.spark.predict(model, frame), frame.withColumn("predicted", classify("text"))
        return [seconds_to_compute(each) for each in labelled]

    race()  # starts the workers, loads the models and warms the JVMs
    for source in ("Parquet", "memory"):
        if source == "memory":
            frame.cache().count()
        ours, theirs = map(min, race(), race())
        yield folder.name, f"{rows:,}", source, f"{ours:.2f}", name, f"{theirs:.2f}", f"{theirs / ours:.1f}×"
    frame.unpersist()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--only", choices=["training", "prediction"])
    parser.add_argument("--corpus", choices=ROWS)
    arguments = parser.parse_args()
    folders = [arguments.corpora / name for name in ROWS if arguments.corpus in (None, name)]
    tables = {
        training: ["Corpus", "Local accuracy", "Spark accuracy", "Difference", "The model's note"],
        prediction: ["Corpus", "Rows", "Read from", "wenlei, s", "Fastest peer", "Its pandas UDF, s", "Speed-up"],
    }
    with tempfile.TemporaryDirectory() as home, start_cluster(Path(home)) as session:
        for measure, header in tables.items():
            if arguments.only in (None, measure.__name__):
                print_table(header, (row for folder in folders for row in measure(session, folder)))


if __name__ == "__main__":
    main()

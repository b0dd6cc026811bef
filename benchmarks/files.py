"""Labelling a large CSV beside a pandas script, and the time and peak memory of each reader and writer.

python benchmarks/files.py CORPUS_FOLDER [--only race|readers|writers]      (a corpus of headlines)
"""

import argparse
import gzip
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import measure
import pyarrow as pa

import wenlei
from wenlei.analysis.labelling import label_file
from wenlei.corpus.unlabelled import open_texts
from wenlei.corpus.write import writing

RACE_ROWS = 1_000_000
PEER = "chars+fasttext"  # the fastest at predicting headlines
#: A usual number of rows for each kind of file. Ten times as many are measured too.
READ = {"csv": 100_000, "gbk.csv": 100_000, "csv.gz": 100_000, "txt": 100_000, "jsonl": 100_000, "parquet": 100_000}
READ |= {"xlsx": 10_000, "folder": 1_000, "zip": 1_000}
WRITE = {"csv": 200_000, "jsonl": 200_000, "parquet": 200_000, "xlsx": 10_000}

# It spells out the peer's preparation, as importing the peers would cost it the time to import scikit-learn.
PANDAS_SCRIPT = """
import sys, fasttext, pandas
path, source, target = sys.argv[1:]
frame = pandas.read_csv(source, dtype=str, keep_default_na=False)
spaced = [" ".join("".join(text.lower().split())) for text in frame["text"].tolist()]
found, confidences = fasttext.load_model(path).predict(spaced)
frame["predicted"] = [labels[0][9:] for labels in found]
frame["confidence"] = [values[0] for values in confidences]
frame.to_csv(target, index=False)
"""


def make(folder, kind, count, texts, labels):
    path = folder / f"{count}.{kind}"
    rows = list(islice(cycle(zip(texts, labels, strict=True)), count))
    if kind == "folder":
        for index, (text, label) in enumerate(rows):
            (path / label).mkdir(parents=True, exist_ok=True)
            (path / label / f"{index}.txt").write_bytes(text.encode("gb18030"))
    elif kind == "zip":
        shutil.make_archive(path.with_suffix(""), "zip", make(folder, "folder", count, texts, labels))
    elif kind == "txt":
        path.write_bytes("".join(f"{label}\t{text}\n" for text, label in rows).encode())
    elif kind in ("gbk.csv", "csv.gz"):
        content = make(folder, "csv", count, texts, labels).read_bytes()
        path.write_bytes(
            gzip.compress(content, 1) if kind == "csv.gz" else content.decode("utf-8-sig").encode("gb18030")
        )
    else:
        with writing(path) as write:
            write(pa.table(list(zip(*rows, strict=True)), ["text", "label"]))
    return path


def seconds(command):
    start = time.perf_counter()
    subprocess.run([sys.executable, *command], check=True, capture_output=True)
    return time.perf_counter() - start


def race(folder, model, corpus):
    """Whole processes, each loading a saved model."""
    import peers

    texts, labels, new_texts, new_labels = corpus
    source, target = make(folder, "csv", RACE_ROWS, new_texts, new_labels), folder / "out.csv"
    ours = statistics.median(seconds(["-m", "wenlei", "predict", model, source, "-o", target]) for _ in range(3))
    yield "wenlei predict", f"{ours:.2f}", "1.0"
    peers.PEERS[PEER](texts, labels).model.save_model(str(folder / "peer.bin"))
    theirs = seconds(["-c", PANDAS_SCRIPT, folder / "peer.bin", source, target])
    yield f"pandas and {PEER}", f"{theirs:.2f}", f"{theirs / ours:.1f}"


def cost(work, small, path):
    """Seconds and MB of `work(path)`, once a small file has loaded the code."""
    work(small)
    with measure.peak_memory() as peak:
        start = time.perf_counter()
        work(path)
        taken = time.perf_counter() - start
    return f"{taken:.2f}", f"{peak():.0f}"


def read_cost(small, path):
    return cost(wenlei.read, small, path)


def label_cost(small, path, model_path):
    model = wenlei.load(model_path)

    def label(source):
        with open_texts(source) as stream:
            label_file(stream, model.answer, source.with_stem("out"))

    return cost(label, small, path)


def costs(folder, sizes, corpus, function, *arguments):
    for kind, usual in sizes.items():
        small, *paths = (make(folder, kind, count, *corpus[:2]) for count in (200, usual, 10 * usual))
        figures = [measure.in_new_process(function, small, path, *arguments) for path in paths]
        yield kind, f"{usual:,}", *figures[0], *figures[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--only", choices=["race", "readers", "writers"])
    options = parser.parse_args()
    corpus = measure.load(options.corpus)
    columns = ["rows", "s", "MB", "s, 10 × rows", "MB, 10 × rows"]
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name), Path(name, "model.wenlei")
        wenlei.train(*corpus[:2]).save(model)
        tables = {
            "race": ([f"{RACE_ROWS:,} rows, CSV to CSV", "s", "× wenlei's"], race(folder, model, corpus)),
            "readers": (["wenlei.read", *columns], costs(folder, READ, corpus, read_cost)),
            "writers": (["labelled, into the same format", *columns], costs(folder, WRITE, corpus, label_cost, model)),
        }
        for table in [options.only] if options.only else tables:
            measure.print_table(*tables[table])


if __name__ == "__main__":
    main()

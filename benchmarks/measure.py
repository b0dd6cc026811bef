"""What the benchmarks share: corpora, fresh strings, timing, peak memory and tables."""

import multiprocessing
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pyarrow.parquet


def load(folder):
    """A corpus folder's training texts and labels, and test texts and labels."""
    tables = [pyarrow.parquet.read_table(Path(folder, f"{part}.parquet")) for part in ("train", "test")]
    return [table[column].to_pylist() for table in tables for column in ("text", "label")]


def corpus_names(root, asked, usual=()):
    """The corpora asked for; or else the usual ones, if the folder has them; or else all that it has."""
    present = sorted(path.parent.name for path in Path(root).glob("*/train.parquet"))
    return list(asked) or [name for name in usual if name in present] or present


def scores(truth, found):
    """Accuracy (micro F1 for lists of labels) and macro F1, in percent, by scikit-learn. No answer is a wrong one."""
    from sklearn.metrics import f1_score
    from sklearn.preprocessing import MultiLabelBinarizer

    several = isinstance(truth[0], list)
    true, said = (rows if several else [[] if label is None else [label] for label in rows] for rows in (truth, found))
    binarizer = MultiLabelBinarizer().fit([*true, *said])
    true, said = binarizer.transform(true), binarizer.transform(said)
    main = f1_score(true, said, average="micro") if several else (true == said).all(axis=1).mean()
    return 100 * main, 100 * f1_score(true, said, average="macro", zero_division=0)


def fresh(texts):
    """New string objects, which hold no encoded form that an earlier call left in them."""
    return [text.encode().decode() for text in texts]


def timed(work, texts, runs=5, patience=4.0):
    """The median seconds of `work(fresh(texts))` and its last result. No run starts after `patience` seconds."""
    seconds = []
    while len(seconds) < runs and sum(seconds) < patience:
        result, copies = None, fresh(texts)
        start = time.perf_counter()
        result = work(copies)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result


@contextmanager
def peak_memory(process=None):
    """Yields a function that gives how many MB a process's resident memory has risen, at most, inside the block."""
    process, done = process or psutil.Process(), threading.Event()
    samples = [process.memory_info().rss]

    def watch():
        while not done.wait(0.01):
            samples.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: (max(samples) - samples[0]) / 1e6
    finally:
        samples.append(process.memory_info().rss)
        done.set()


def in_new_process(function, *arguments):
    """Call a module-level function where nothing earlier has used memory."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def print_table(header, rows):
    """As Markdown, a row as soon as it is known."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)

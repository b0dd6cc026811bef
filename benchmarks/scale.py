"""Each feature through each interface, and awkward inputs, at a usual size and at ten times that.

    python benchmarks/scale.py CORPORA_FOLDER [start|python|command|http|shapes|recipes]...

The texts are new ones, each spliced from two of tnews's headlines with one label. A cell is "seconds, peak MB", from
one run in a new process after a small warm-up. For the command line that is the whole process.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import defaultdict
from functools import partial
from pathlib import Path

import psutil
from measure import in_new_process, load, peak_memory, print_table

import wenlei
from wenlei.analysis.audit import audit
from wenlei.analysis.compare import compare
from wenlei.analysis.report import report
from wenlei.corpus.write import table_of, writing
from wenlei.model.registry import recipe_names
from wenlei.text.texts import Texts
from wenlei.training.assessment import assess
from wenlei.training.dataset import Dataset

COLUMNS = ["usual size", "s, MB", "at ten times that"]


def spliced(root, count):
    by_label, chance = defaultdict(list), random.Random(count)
    for text, label in zip(*load(Path(root, "tnews"))[:2], strict=True):
        by_label[label].append(text)
    labels = chance.choices(sorted(by_label), k=count)
    return [chance.choice(by_label[label])[:11] + chance.choice(by_label[label])[-11:] for label in labels], labels


def many_labels(root, count):
    """Twenty texts a label, each with one of the label's three made-up words."""
    words = [
        [chr(0x4E00 + n % 997) + chr(0x6000 + n // 7) for n in range(3 * label, 3 * label + 3)]
        for label in range(count)
    ]
    texts, _ = spliced(root, 20 * count)
    return [words[row % count][row % 3] + text for row, text in enumerate(texts)], [
        row % count for row in range(len(texts))
    ]


def two_labels(root, count):
    texts, labels = spliced(root, count)
    return texts, [label < "news_g" for label in labels]


def with_english(root, count):
    (texts, labels), words = spliced(root, count), " ".join(load(Path(root, "r8"))[0]).split()
    chance = random.Random(0)
    return [" ".join([text, *chance.choices(words, k=4)]) for text in texts], labels


def traditional(root, count):
    from opencc import OpenCC

    texts, labels = spliced(root, count)
    return OpenCC("s2t").convert("\n".join(texts)).split("\n"), labels


def one_text(root, size):
    """A text of so many bytes of UTF-8."""
    return ["".join(load(Path(root, "sogou"))[2])[: size // 3]], [None]


def training(recipe):
    return lambda model, texts, labels: wenlei.train(texts, labels, recipe).predict(texts)


WORK = {
    "train linear": lambda model, texts, labels: wenlei.train(texts, labels, "linear"),
    "train auto": lambda model, texts, labels: wenlei.train(texts, labels),
    "only reading the strings": lambda model, texts, labels: [
        len(t.packed(s)) for t in [Texts(texts)] for s in t.batches()
    ],
    "predict": lambda model, texts, labels: model.predict(texts),
    "predict_proba": lambda model, texts, labels: model.predict_proba(texts),
    "rank": lambda model, texts, labels: model.rank(texts),
    "evaluate": lambda model, texts, labels: model.evaluate(texts, labels),
    "explain": lambda model, texts, labels: [model.explain(text).label for text in texts],
    "audit": lambda model, texts, labels: audit(Dataset.of(texts, labels)),
    "report": lambda model, texts, labels: report(model.trained, assess(model.trained, texts, labels), "zh"),
    "compare": lambda model, texts, labels: compare(
        Dataset.of(texts, labels), {n: wenlei.Recipe.of(n) for n in ("linear", "bayes")}
    ),
    "update": lambda model, texts, labels: model.update(texts, labels),
}
SIZES = dict.fromkeys(WORK, 100_000) | dict.fromkeys(
    ["train linear", "train auto", "audit", "report", "compare", "update"], 20_000
)
SIZES["explain"] = 200


def cost(name, make, size, root, model_path):
    work, model = WORK.get(name) or training(name), wenlei.load(model_path)
    work(model, *spliced(root, 300))
    data = make(root, size)
    with peak_memory() as megabytes:
        start = time.perf_counter()
        work(model, *data)
        seconds = time.perf_counter() - start
    return f"{seconds:.3g}, {megabytes():.0f}"


def in_python(root, model, cases):
    for title, name, make, size in cases:
        yield title, f"{size:,}", *(in_new_process(cost, name, make, n, root, model) for n in (size, 10 * size))


def process_cost(*arguments, **environment):
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, *map(str, arguments)], env=os.environ | environment, **quiet) as process:
        while process.status() != psutil.STATUS_ZOMBIE:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.003)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, peak / 1e6


def csv_of(root, count, folder):
    if not (path := folder / f"{count}.csv").exists():
        with writing(path) as write:
            write(table_of(dict(zip(("text", "label"), spliced(root, count), strict=True))))
    return path


def on_the_command_line(root, model):
    out = model.with_name("out")
    commands = {
        "train linear": ["train", "--recipe", "linear", "-o", out],
        "train auto": ["train", "-o", out],
        "predict": ["predict", model, "-o", out.with_suffix(".csv")],
        "evaluate": ["evaluate", model],
        "explain": ["explain", model],
        "audit": ["audit", "-o", out.with_suffix(".csv")],
        "report": ["evaluate", model, "--report", out],
        "compare": ["compare", "--recipe", "linear", "--recipe", "bayes"],
        "update": ["update", model, "-o", out],
    }
    for name, command in commands.items():
        sizes = (300, SIZES[name], 10 * SIZES[name])
        _, *costs = (process_cost("-m", "wenlei", *command, csv_of(root, n, model.parent)) for n in sizes)
        yield name, f"{SIZES[name]:,}", *(f"{seconds:.3g}, {peak:.0f}" for seconds, peak in costs)


def over_http(root, model):
    from service import serving

    from wenlei.server.run import run

    bodies = {
        ("predict", 1_000): lambda n: json.dumps({"texts": spliced(root, n)[0]}).encode(),
        ("explain", 5_000): lambda n: json.dumps({"text": one_text(root, 3 * n)[0][0]}).encode(),
        ("label?name=a.csv&format=csv", 20_000): lambda n: csv_of(root, n, model.parent).read_bytes(),
        ("review?name=a.csv", 20_000): lambda n: csv_of(root, n, model.parent).read_bytes(),
    }
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving(run, model, None) as url:
        server = max(psutil.Process().children(), key=lambda child: child.memory_info().rss)
        for (route, size), body in bodies.items():
            cells = []
            for n in (100, size, 10 * size):
                request = urllib.request.Request(f"{url}/{route}", body(n), {"Content-Type": "application/json"})
                with peak_memory(server) as megabytes:
                    start = time.perf_counter()
                    opener.open(request).read()
                    seconds = time.perf_counter() - start
                cells.append(f"{seconds:.3g}, {megabytes():.0f}")
            yield f"/{route.partition('?')[0]}", f"{size:,}", *cells[1:]


def starting(model):
    one, example = (
        ["-m", "wenlei", "predict", model, "--input", "今日股市"],
        ["-m", "wenlei", "train", "--example", "-o", model.with_name("out")],
    )
    warm = {
        "import numpy": ["-c", "import numpy"],
        "wenlei --help": ["-m", "wenlei", "--help"],
        "import sklearn.svm": ["-c", "import sklearn.svm"],
        "wenlei predict, one text": one,
        "wenlei train --example": example,
    }
    for name, command in warm.items():
        yield name, f"{statistics.median(process_cost(*command)[0] for _ in range(5)):.3f}"
    for name in ("wenlei predict, one text", "wenlei train --example"):
        with tempfile.TemporaryDirectory() as empty:
            yield f"{name}, first run", f"{process_cost(*warm[name], WENLEI_CACHE=empty)[0]:.1f}"


def main(root, *parts):
    shapes = [
        ("2 labels: auto, texts", "auto", two_labels, 20_000),
        ("many labels: linear, labels", "linear", many_labels, 200),
        ("many labels: auto, labels", "auto", many_labels, 200),
        ("Chinese and English: auto, texts", "auto", with_english, 20_000),
        ("Traditional: auto, texts", "auto", traditional, 20_000),
        ("one long text: predict, bytes", "predict", one_text, 1_000_000),
        ("one long text: explain, bytes", "explain", one_text, 1_000_000),
    ]
    recipes = [(name, name, spliced, 2_000) for name in recipe_names() if not name.startswith(("encoder", "keywords"))]
    with tempfile.TemporaryDirectory() as folder:
        wenlei.train(*load(Path(root, "tnews"))[:2]).save(model := Path(folder, "model.wenlei"))
        measured = partial(in_python, root, model)
        tables = {
            "start": (["whole process", "s"], starting(model)),
            "python": (["Python", *COLUMNS], measured([(name, name, spliced, size) for name, size in SIZES.items()])),
            "command": (["command line", *COLUMNS], on_the_command_line(root, model)),
            "http": (["HTTP, one request", *COLUMNS], over_http(root, model)),
            "shapes": (["input", *COLUMNS], measured(shapes)),
            "recipes": (["train and predict", *COLUMNS], measured(recipes)),
        }
        for part in parts or tables:
            print_table(*tables[part])


if __name__ == "__main__":
    main(*sys.argv[1:])

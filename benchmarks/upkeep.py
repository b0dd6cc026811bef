"""How well the audit finds wrong labels, and what updating and shrinking a model cost.

python benchmarks/upkeep.py CORPORA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import load, print_table

import wenlei
from wenlei.analysis.audit import audit
from wenlei.training.dataset import Dataset


def accuracy(model, texts, labels):
    return 100 * model.evaluate(texts, labels).accuracy


def flipped_labels(texts, labels):
    random, names = np.random.default_rng(0), sorted(set(labels))
    flipped = random.choice(len(labels), len(labels) // 10, replace=False)
    noisy = labels.copy()
    noisy[flipped] = [random.choice([name for name in names if name != label]) for label in labels[flipped]]
    top = [suspect.index for suspect in audit(Dataset.of(texts, noisy)).suspects[: len(flipped)]]
    yield (
        "10% of labels flipped: share of the audit's top 10% that are flipped",
        f"{np.isin(top, flipped).sum() / len(flipped):.1%}",
    )


def updates(texts, labels, test_texts, truth):
    order = np.random.default_rng(0).permutation(len(texts))
    texts, labels, half = texts[order], labels[order], len(order) // 2
    first = wenlei.train(texts[:half], labels[:half])
    models = (first, first.update(texts[half:], labels[half:]), wenlei.train(texts, labels))
    yield (
        "trained on half / updated with the rest / trained on all",
        " / ".join(f"{accuracy(model, test_texts, truth):.2f}" for model in models),
    )
    for kind in ("old", "new"):
        losses, recalls = [], []
        for label in sorted(set(labels)):
            rows, others = np.flatnonzero(labels == label)[:200], truth != label
            kept = labels != label if kind == "new" else ~np.isin(np.arange(len(labels)), rows)
            before = wenlei.train(texts[kept], labels[kept])
            after = before.update(texts[rows], labels[rows])
            losses.append(
                np.subtract(*(accuracy(model, test_texts[others], truth[others]) for model in (before, after)))
            )
            recalls.append(accuracy(after, test_texts[~others], truth[~others]))
        title = f"200 rows of one {kind} label, each in turn"
        yield f"{title}: points that the others lose, mean / most", f"{np.mean(losses):.2f} / {max(losses):.2f}"
        yield f"{title}: its own recall, mean", f"{np.mean(recalls):.1f}"


def shrinking(texts, labels, test_texts, truth):
    for size in (0, "250kB"):
        model = wenlei.train(texts, labels, settings={"max_size": size})
        with tempfile.TemporaryDirectory() as scratch:
            model.save(Path(scratch, "model"))
            kilobytes = Path(scratch, "model").stat().st_size / 1000
        yield f"accuracy at {kilobytes:,.0f} kB", f"{accuracy(model, test_texts, truth):.2f}"


def main(root):
    titles = [np.array(column, object) for column in load(Path(root, "thuc-titles"))]
    print_table(["thuc-titles", ""], [*flipped_labels(*titles[:2]), *updates(*titles)])
    print_table(["sogou", ""], shrinking(*load(Path(root, "sogou"))))


if __name__ == "__main__":
    main(*sys.argv[1:])

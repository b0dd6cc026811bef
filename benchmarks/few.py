"""The recipe `encoder` on few examples and on many, and the n-gram model that is distilled from it.

    python benchmarks/few.py CORPORA_FOLDER [few] [many] [distil] [speed]

With no part named it runs them all, which encodes about 39,000 texts.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
from measure import load, print_table, timed

import wenlei
from wenlei.text.texts import Texts
from wenlei.training.dataset import text_hashes

PILE = 20_000
#: The teacher is timed on this many test texts, and the student on all of them.
TIMED = 500


@cache
def trained(folder, recipe):
    return wenlei.train(*load(folder)[:2], recipe=recipe)


@cache
def tested(model, folder):
    return f"{100 * model.evaluate(*load(folder)[2:]).accuracy:.1f}"


def estimated(model):
    return f"{100 * model.estimate.accuracy:.1f}"


def accuracy(corpora, names):
    def row(name):
        folder = corpora / name
        auto, encoder = trained(folder, "auto"), trained(folder, "encoder")
        return name, f"{len(load(folder)[0]):,}", tested(auto, folder), tested(encoder, folder), estimated(encoder)

    print_table(["corpus", "training texts", "`auto`", "`encoder`", "its estimate"], map(row, names))


def pile(corpora):
    """The first training texts of tnews that are in neither its test set nor tnews-few's."""
    texts, _, tests, _ = load(corpora / "tnews")
    banned = text_hashes(Texts(tests + load(corpora / "tnews-few")[2]))
    return [texts[row] for row in np.flatnonzero(~np.isin(text_hashes(Texts(texts)), banned))[:PILE]]


@cache
def teacher_and_student(corpora):
    folder = corpora / "tnews-few"
    student = wenlei.train(*load(folder)[:2], recipe="encoder", unlabelled=pile(corpora))
    return {"teacher (`encoder`)": trained(folder, "encoder"), f"student, from {PILE:,} unlabelled texts": student}


def distil(corpora):
    models = teacher_and_student(corpora).items()
    rows = [(name, tested(model, corpora / "tnews-few"), estimated(model)) for name, model in models]
    print_table(["tnews-few", "accuracy", "its estimate"], rows)


def speed(corpora):
    models, texts = teacher_and_student(corpora), load(corpora / "tnews-few")[2]
    rates = []
    for model, sample in zip(models.values(), (texts[:TIMED], texts), strict=True):
        model.predict(texts[-2:])  # loads the encoder and the kernels
        rates.append(len(sample) / timed(model.predict, sample)[0])
    rows = [(name, f"{rate:,.0f}", f"{rate / rates[0]:,.0f}") for name, rate in zip(models, rates, strict=True)]
    print_table(["tnews-few", "texts a second", "times the teacher's"], rows)


PARTS = {
    "few": lambda corpora: accuracy(corpora, ["tnews-few", "eprstmt-few"]),
    "many": lambda corpora: accuracy(corpora, ["pcweb", "waimai"]),
    "distil": distil,
    "speed": speed,
}

if __name__ == "__main__":
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[2:] or PARTS:
        PARTS[part](Path(sys.argv[1]))

"""Word F1 and speed of each segmenter, and the word path and TextVectorizer against scikit-learn.

python benchmarks/segmenters.py CORPORA_FOLDER
"""

import sys
from itertools import accumulate, pairwise
from pathlib import Path

import rjieba
from measure import load, print_table, timed
from peers import PEERS
from sklearn.feature_extraction.text import TfidfVectorizer

import wenlei
from wenlei.text.texts import Texts

SEGMENTERS = ["jieba", "fmm", "bmm", "bimm", "shortest-path", "statistical"]
#: Long texts are sampled, since scikit-learn's vectoriser is slow on all of them.
CORPORA = {"thuc-titles": 1, "sogou": 10}


def cutter(method, training_texts):
    """Texts to texts with spaces between their words, on one thread."""
    pipeline = wenlei.Recipe.of({"terms": method}).members[0]
    scanner, _ = pipeline.terms.fit(Texts(training_texts), pipeline.normalise)

    def cut(strings):
        texts = Texts(strings)
        return [text for span in texts.batches() for text in scanner.prepared(texts.packed(span)).strings()]

    cut(["预热"])
    return cut


def cut_by_rjieba(texts):
    return [" ".join(rjieba.cut(text)) for text in texts]


def word_f1(found, gold):
    def spans(lines):
        return {
            (row, *span)
            for row, line in enumerate(lines)
            for span in pairwise([0, *accumulate(map(len, line.split()))])
        }

    found, gold = spans(found), spans(gold)
    return 200 * len(found & gold) / (len(found) + len(gold))


def segmenter_rows(corpora, gold):
    """Dictionaries and statistics come from the corpora's training texts; none of these is what is cut."""
    training = [text for texts, *_ in corpora.values() for text in texts]
    tests = [test for _, _, test, _ in corpora.values()]
    sentences, baseline = ["".join(line.split()) for line in gold], None
    for method in ["rjieba alone", *SEGMENTERS]:
        cut = cutter(method, training) if method in SEGMENTERS else cut_by_rjieba
        speeds = [sum(map(len, test)) / timed(cut, test)[0] / 1e6 for test in tests]
        baseline = baseline or speeds
        shown = [f"{speed:.1f} ({speed / base:.1f}×)" for speed, base in zip(speeds, baseline, strict=True)]
        yield method, f"{word_f1(cut(sentences), gold):.1f}", *shown


def compared(name, step, ours, theirs):
    return name, step, f"{ours:.3f}", f"{theirs:.3f}", f"{theirs / ours:.1f}×"


def fit_and_apply_seconds(fit, training, test):
    fit(training[:: len(training) // 200], len(training) // 200)(test[:9])  # load code before the clock starts
    fitting, apply = timed(lambda texts: fit(texts, 1), training, patience=1)
    return fitting, timed(apply, test, patience=1)[0]


def word_path_rows(corpora):
    for name, (training, labels, test, _) in corpora.items():

        def seconds(train, labels=labels, training=training, test=test):
            return fit_and_apply_seconds(lambda texts, every: train(texts, labels[::every]), training, test)

        theirs = seconds(PEERS["words+svm"])
        for method in ("jieba", "bimm"):
            ours = seconds(lambda *data, method=method: wenlei.train(*data, {"terms": method}).predict)
            for step, *pair in zip(("train", "predict"), ours, theirs, strict=True):
                yield compared(name, f"{method}, {step}", *pair)


def vectoriser_rows(corpora):
    def fitter(vectoriser):
        return lambda texts, _: (vectoriser.fit_transform(texts), vectoriser.transform)[1]

    for name, (training, _, test, _) in corpora.items():
        every_term = wenlei.sklearn.TextVectorizer(settings={"select.min_df": 1})  # as TfidfVectorizer keeps them all
        vectorisers = every_term, TfidfVectorizer(analyzer="char", ngram_range=(1, 2))
        ours, theirs = (fit_and_apply_seconds(fitter(vectoriser), training, test) for vectoriser in vectorisers)
        for step, *pair in zip(("fit_transform", "transform"), ours, theirs, strict=True):
            yield compared(name, step, *pair)


def main(folder):
    corpora = {name: [part[::step] for part in load(Path(folder, name))] for name, step in CORPORA.items()}
    gold = Path(folder, "raw", "ud-gsdsimp-words.txt").read_text("utf-8").splitlines()
    speeds = [f"{name}: million characters/s" for name in corpora]
    print_table(["Segmenter", "Word F1", *speeds], segmenter_rows(corpora, gold))
    print_table(["Corpus", "Words", "wenlei, s", "rjieba + scikit-learn, s", "Ratio"], word_path_rows(corpora))
    print_table(["Corpus", "Step", "TextVectorizer, s", "TfidfVectorizer, s", "Ratio"], vectoriser_rows(corpora))


if __name__ == "__main__":
    main(sys.argv[1])

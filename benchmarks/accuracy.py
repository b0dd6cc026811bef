"""The default recipe beside the peers and a tuned SVM, with its calibration and a 0.95 precision target.

    python benchmarks/accuracy.py CORPORA_FOLDER [CORPUS ...]

The score is accuracy, or micro F1 where a text has several labels. Nothing here is timed.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from measure import corpus_names, load, print_table, scores
from peers import PEERS, TUNED

import wenlei


def run(folder):
    texts, labels, test_texts, truth = load(folder)
    rivals = [scores(truth, list(fit(texts, labels)(test_texts))) for fit in [*PEERS.values(), TUNED]]
    model = wenlei.train(texts, labels, settings={"decide.target_precision": 0.95})
    ours = scores(truth, model.predict(test_texts, min_confidence=0))
    error = model.evaluate(test_texts, truth, min_confidence=0).calibration_error
    strict = model.evaluate(test_texts, truth)
    declined = not model.trained.decision.min_confidence
    target = ["declined", ""] if declined else [f"{strict.micro_precision:.3f}", f"{strict.answered:.0%}"]
    best = np.max(rivals[:-1], axis=0)
    estimate = 100 * (model.estimate.micro_f1 if model.multilabel else model.estimate.accuracy)
    return [ours[0], best[0], rivals[-1][0], ours[1], best[1], estimate], [f"{error:.3f}", *target]


def main(root, *names):
    corpora, figures = corpus_names(root, names), []

    def rows():
        with ProcessPoolExecutor(2) as pool:
            for corpus, (numbers, more) in zip(corpora, pool.map(run, [Path(root, c) for c in corpora]), strict=True):
                figures.append(numbers)
                yield [corpus, *(f"{number:.2f}" for number in numbers), *more]
        yield ["mean", *(f"{number:.2f}" for number in np.mean(figures, axis=0)), "", "", ""]

    header = ["corpus", "auto", "best peer", "tuned SVM", "auto's macro F1", "best peer's", "auto's estimate"]
    print_table([*header, "calibration error", "precision at 0.95", "answered"], rows())


if __name__ == "__main__":
    main(*sys.argv[1:])

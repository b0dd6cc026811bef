"""wenlei beside its peers: score, training time, prediction time, peak memory and model size.

    python benchmarks/speed.py CORPORA_FOLDER [CORPUS ...]

Each system runs in a new process, is warmed up, and is timed from fresh Python strings to labels. A time is the
median of five runs, or of as many as start within four seconds.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measure import corpus_names, in_new_process, load, peak_memory, print_table, scores, timed

CORPORA = ["thuc-titles", "tnews", "hotel", "iflytek", "sogou", "fudan"]
PEERS = ["words+svm", "chars+svm", "words+fasttext", "chars+fasttext"]
OURS = {"linear": ("linear", None), "linear, 1 thread": ("linear", 1), "auto": ("auto", None)}


def system(name):
    """Its `fit(texts, labels)`, and a function from what that returns to `predict(texts)`."""
    if name in PEERS:
        import peers

        return peers.PEERS[name], lambda model: model
    import wenlei

    recipe, threads = OURS[name]

    def fit(texts, labels):
        return wenlei.train(texts, labels, recipe, threads=threads)

    return fit, lambda model: (lambda texts: model.predict(texts, threads=threads)) if threads else model.predict


def run(name, folder):
    texts, labels, test_texts, truth = load(folder)
    fit, predictor = system(name)
    step = len(texts) // 200
    predictor(fit([text[:100] for text in texts[::step]], labels[::step]))(test_texts[:2])
    with peak_memory() as megabytes:
        train_s, model = timed(lambda copies: fit(copies, labels), texts)
        predict = predictor(model)
        predict_s, found = timed(predict, test_texts)
    result = {"score": scores(truth, list(found))[0], "train": train_s, "predict": predict_s, "memory": megabytes()}
    if sum(map(len, test_texts)) < 40 * len(test_texts):
        result["one"] = timed(lambda copies: [predict([text]) for text in copies], test_texts[:2000])[0] / 2000
    with tempfile.TemporaryDirectory() as scratch:
        model.save(Path(scratch, "model"))
        return result | {"size": Path(scratch, "model").stat().st_size / 1e6}


def main(root, *names):
    results = {corpus: {} for corpus in corpus_names(root, names, CORPORA)}

    def rows():
        for corpus, systems in results.items():
            for name in [*PEERS, *OURS]:
                r = systems[name] = in_new_process(run, name, Path(root, corpus))
                times = [
                    f"{r['train']:.3f}",
                    f"{1e3 * r['predict']:.1f}",
                    f"{1e6 * r['one']:.1f}" if "one" in r else "",
                ]
                yield [corpus, name, f"{r['score']:.2f}", *times, f"{r['memory']:.0f}", f"{r['size']:.1f}"]

    print_table(["corpus", "system", "score", "train s", "predict ms", "one text µs", "memory MB", "file MB"], rows())
    lines = []
    for name in OURS:
        for measure in ("predict", "train"):
            ratios = [min(r[peer][measure] for peer in PEERS) / r[name][measure] for r in results.values()]
            lines.append(
                [name, f"{measure}, times as fast", *(f"{x:.1f}" for x in [*ratios, statistics.geometric_mean(ratios)])]
            )
        gaps = [r[name]["score"] - max(r[peer]["score"] for peer in PEERS) for r in results.values()]
        lines.append([name, "score, points above", *(f"{gap:+.2f}" for gap in [*gaps, statistics.mean(gaps)])])
    print_table(["wenlei", "against the best peer at each", *results, "mean"], lines)


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The hypernetwork and RON under the papers' protocol: scores over three seeds, and training time against an MLP.

    python benchmarks/papers.py CORPORA_FOLDER [readings | updates]

`readings` compares readings of the hypernetwork paper's preprocessing, on folds of the training half alone.
`updates` measures what an update of RON costs the other labels.
"""

import sys
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import print_table
from sklearn.neural_network import MLPClassifier

import wenlei
from wenlei import parallel
from wenlei.analysis.reproduce.hypernetwork import PAPER
from wenlei.analysis.reproduce.protocol import read_split
from wenlei.analysis.reproduce.ron import FEATURES, REFIT_FEATURES
from wenlei.analysis.reproduce.runs import Runner, pipeline_of
from wenlei.learners.estimators import matrix, scikit_learn
from wenlei.training.dataset import Dataset
from wenlei.training.fit import prepare
from wenlei.training.folds import Folds

SEEDS = 3
CONTENT = ["n", "v", "a"]
READINGS = {
    "nouns, verbs and adjectives": {"pos": CONTENT, "stop_words": []},
    "and Latin words": {"pos": [*CONTENT, "eng"], "stop_words": []},
    "and Latin words, less stop words (the recipe)": {},
    "every word, less stop words": {"pos": []},
}


def settings_of(corpus):
    paper = PAPER[corpus]
    return {
        "hypernetwork": {"select": {"features": paper.features}, "score": {"order": paper.order}},
        "hypernetwork-weighted": {"select": {"features": 4000}},
        "ron": {"select": {"features": FEATURES}},
        "ron-refit": {"select": {"features": REFIT_FEATURES}},
    }


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def timing(runner, name, pipeline):
    """On one thread, from one matrix. The MLP gets the faster of the sparse and the dense form, and may stop early."""
    task = runner.matrices(pipeline)[0]
    with parallel.limit(1), scikit_learn(), warnings.catch_warnings(action="ignore"):
        ours = np.median(
            [seconds(lambda seed=seed: pipeline.score.fit(replace(task, seed=seed))) for seed in range(SEEDS)]
        )
        network = MLPClassifier((64,), max_iter=50, random_state=0)
        forms = (matrix(task), matrix(task).toarray())
        theirs = min(seconds(lambda form=form: network.fit(form, task.targets.classes)) for form in forms)
    return [name, runner.split.corpus, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}"]


def scores(splits):
    table, times = {}, []
    for split in splits:
        runner = Runner(split)
        for name, settings in settings_of(split.corpus).items():
            fixed, ready = pipeline_of({"base": name, **settings}), pipeline_of({"base": name})
            for pipeline in (fixed, ready):
                f1, features = runner.run(name, pipeline, SEEDS).f1, runner.matrices(pipeline)[0].vectors.width
                table.setdefault(name, []).append(f"{100 * f1:.1f} ({features:,})")
            if name in ("hypernetwork", "ron"):
                times.append(timing(runner, name, fixed))
    header = ["macro F1 (features)", "Fudan", "Fudan, left to the data", "Sogou", "Sogou, left to the data"]
    print_table(header, [[name, *cells] for name, cells in table.items()])
    print_table(["training", "corpus", "ours", "MLPClassifier", "ratio"], times)


def readings(splits):
    from sklearn.metrics import f1_score

    table = {name: [] for name in READINGS}
    for split in splits:
        texts, labels, _, _ = zip(*split.documents[: split.training_size], strict=True)
        data = Dataset.of(list(texts), list(labels))
        folds = Folds.of(data, 0, 4, None)
        for name, terms in READINGS.items():
            pipeline = pipeline_of(
                {"base": "hypernetwork", "terms": terms, **settings_of(split.corpus)["hypernetwork"]}
            )
            found = []
            for fold in range(folds.count):
                task, vectorised, _ = prepare(pipeline, data, folds.training(fold), 0)
                held_out = vectorised.vectoriser.apply(data.counted(pipeline)[1], folds.testing(fold))[0]
                for seed in range(SEEDS):
                    answers = pipeline.score.fit(replace(task, seed=seed)).score(held_out).argmax(axis=1)
                    found.append(f1_score(data.targets.classes[folds.testing(fold)], answers, average="macro"))
            table[name].append(f"{100 * np.mean(found):.1f}")
    print_table(["terms", "Fudan", "Sogou"], [[name, *cells] for name, cells in table.items()])


def updates(splits):
    (split,) = splits
    texts, labels = (np.array(column, object) for column in list(zip(*split.documents, strict=True))[:2])
    test_texts, truth = texts[split.test], labels[split.test]

    def row(recipe, label, is_new):
        own = np.flatnonzero(labels[split.train] == label)
        earlier = np.setdiff1d(split.train, own if is_new else own[:200])
        model = wenlei.train(texts[earlier], labels[earlier], recipe)
        models = (model, model.update(texts[own[:200]], labels[own[:200]]))
        right = [np.array(one.predict(test_texts), object) == truth for one in models]
        changes = (
            " → ".join(f"{100 * one[among].mean():.1f}" for one in right) for among in (truth != label, truth == label)
        )
        return [recipe, f"{label}, {'new' if is_new else 'known'}", *changes]

    cases = [(recipe, *case) for recipe in ("ron", "ron-refit") for case in (("教育", True), ("旅游", False))]
    print_table(
        ["recipe", "200 texts of", "accuracy on the other labels", "on that label"], (row(*case) for case in cases)
    )


if __name__ == "__main__":
    folder, *choice = sys.argv[1:]
    measure = {"readings": readings, "updates": updates}[choice[0]] if choice else scores
    measure(read_split(Path(folder, name)) for name in (["sogou"] if measure is updates else ["fudan", "sogou"]))

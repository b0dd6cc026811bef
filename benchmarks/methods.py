"""Score, time and memory of every classifier, selector, weighting, segmenter and reduction.

    python benchmarks/methods.py CORPORA_FOLDER [PART or METHOD]...

The parts are score, select, weight, terms and reduce, which run by default, and fudan, which checks that every ready
recipe trains on the whole of that corpus within 4 GB. Naming methods, such as `knn` or `chi`, runs only their rows.
"""

import sys
import time
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow
from measure import in_new_process, load, peak_memory, print_table

import wenlei
from wenlei.model.recipe import Recipe
from wenlei.model.registry import METHODS, name_of, recipe_names

CORPORA = ("thuc-titles", "sogou")  # the smaller first, so that one process gives the peak memory of each
MEMORY_LIMIT = 4000
#: These need what no corpus gives: a user's rules, a user's cut, or a downloaded model.
LEFT_OUT = ("keywords", "presegmented", "encoder", "encoder-head")
#: Each stage's methods are tried in the recipe `linear`, with these other settings.
STAGES = {
    "select": ("selector (5,000 terms)", {"select.features": 5000}),
    "weight": ("weighting", {}),
    "terms": ("terms", {}),
    "reduce": ("reduction", {"select.features": 20_000}),
}


def timed_once(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def accuracy(found, labels):
    return 100 * np.mean([one == other for one, other in zip(found, labels, strict=True)])


def measure_recipe(folder, recipe):
    """For each corpus: accuracy, seconds to train, seconds to predict, and the rise in memory."""
    corpora, results = [load(Path(folder, name)) for name in CORPORA], []
    texts, labels = (column[:: len(column) // 200] for column in corpora[0][:2])
    wenlei.train(texts, labels, recipe).predict(texts)  # loads the code
    with peak_memory() as megabytes:
        for texts, labels, test_texts, test_labels in corpora:
            training, model = timed_once(wenlei.train, texts, labels, recipe)
            predicting, found = timed_once(model.predict, test_texts)
            results.append((accuracy(found, test_labels), training, predicting, megabytes()))
            del model
    return results


def cells(results):
    return [cell for row in results for cell in map(format, row, (".1f", ".2f", ".2f", ",.0f"))]


def header(first, *more):
    columns = ("train s", "predict s", "MB", *more)
    return [first, *(cell for corpus in CORPORA for cell in (f"{corpus} %", *columns))]


def peer_of(name, documents):
    """scikit-learn's estimator for a ready recipe, with the same settings where it has them, on every core."""
    from centroids import Centroids
    from sklearn import ensemble, linear_model, naive_bayes, neighbors, neural_network, svm, tree

    learners = {name_of(member.score, METHODS["score"]): member.score for member in Recipe.of(name).members}
    ours = learners.get(name)
    makers = {
        "linear": lambda: svm.LinearSVC(C=ours.c),
        "svm": lambda: svm.LinearSVC(C=ours.c),
        "rocchio": Centroids,
        "bayes": lambda: naive_bayes.ComplementNB(alpha=ours.alpha),
        "knn": lambda: neighbors.KNeighborsClassifier(ours.k, weights="distance", metric="cosine", n_jobs=-1),
        "maxent": lambda: linear_model.LogisticRegression(C=ours.c),
        "least-squares": lambda: linear_model.RidgeClassifier(ours.alpha),
        "perceptron": lambda: linear_model.Perceptron(n_jobs=-1),
        "tree": lambda: tree.DecisionTreeClassifier(ccp_alpha=ours.prune / documents),
        "bp": lambda: neural_network.MLPClassifier(
            ours.hidden,
            alpha=ours.penalty_for(documents),
            learning_rate_init=ours.rate,
            max_iter=ours.epochs_for(documents),
        ),
        "adaboost": lambda: ensemble.AdaBoostClassifier(
            tree.DecisionTreeClassifier(max_leaf_nodes=ours.leaves, max_features=ours.candidates),
            n_estimators=ours.rounds,
            learning_rate=ours.rate,
        ),
        "bagging": lambda: ensemble.RandomForestClassifier(ours.trees, max_features=ours.candidates, n_jobs=-1),
        "vote": lambda: ensemble.VotingClassifier([(member, peer_of(member, documents)) for member in learners]),
    }
    return makers[name]() if name in makers else None


@cache
def word_vectors(folder):
    """The seconds that rjieba and TfidfVectorizer take over a corpus, and its vectors and labels."""
    from peers import spaced_words
    from sklearn.feature_extraction.text import TfidfVectorizer

    texts, labels, test_texts, test_labels = load(folder)
    vectoriser = TfidfVectorizer(sublinear_tf=True, min_df=2, token_pattern=r"\S+", dtype=np.float32)
    seconds, (train, test) = timed_once(
        lambda: (vectoriser.fit_transform(spaced_words(texts)), vectoriser.transform(spaced_words(test_texts)))
    )
    return seconds, train, np.array(labels), test, test_labels


def measure_peer(folder, name):
    """Accuracy, and seconds from texts to labels; None if scikit-learn does not have the method."""
    seconds, train, labels, test, test_labels = word_vectors(folder)
    if (estimator := peer_of(name, len(labels))) is None:
        return None
    np.random.seed(0)  # noqa: NPY002 - every estimator draws from it
    with warnings.catch_warnings(action="ignore"):  # that a solver stopped at its usual limit
        learning, found = timed_once(lambda: estimator.fit(train, labels).predict(test))
    return accuracy(found, test_labels), seconds + learning


def classifier_row(folder, name, misses):
    row = [name]
    for corpus, ours in zip(CORPORA, in_new_process(measure_recipe, folder, Recipe.of(name)), strict=True):
        peer = measure_peer(Path(folder, corpus), name)
        row += [*cells([ours]), *((f"{peer[0]:.1f}", f"{peer[1]:.2f}") if peer else ("-", "-"))]
        if peer and ours[0] < peer[0] - 1:
            misses.append(f"{name} is more than 1 point below its peer on {corpus}.")
        if peer and ours[1] + ours[2] > peer[1]:
            misses.append(f"{name} is slower than its peer on {corpus}.")
    return row


def stage_row(folder, stage, method):
    recipe = Recipe.of("linear", {stage: method} | STAGES[stage][1])
    return [method, *cells(in_new_process(measure_recipe, folder, recipe))]


def train_on_fudan(folder, name):
    """The whole process's peak memory, for both halves of the corpus together."""
    texts, labels, more_texts, more_labels = load(Path(folder, "fudan"))
    pyarrow.default_memory_pool().release_unused()  # what reading the corpus left behind
    before = psutil.Process().memory_info().rss / 1e6
    with peak_memory() as megabytes:
        wenlei.train(texts + more_texts, labels + more_labels, name)
    return before + megabytes()


def fudan_row(folder, name, misses):
    megabytes = in_new_process(train_on_fudan, folder, name)
    if megabytes > MEMORY_LIMIT:
        misses.append(f"{name} needs more than {MEMORY_LIMIT:,} MB on fudan.")
    return name, f"{megabytes:,.0f}"


def main(folder, *wanted):
    misses = []
    tables = {
        "score": (header("recipe", "peer %", "peer s"), recipe_names(), partial(classifier_row, folder, misses=misses)),
        **{stage: (header(STAGES[stage][0]), METHODS[stage], partial(stage_row, folder, stage)) for stage in STAGES},
        "fudan": (["all of fudan", "peak MB"], recipe_names(), partial(fudan_row, folder, misses=misses)),
    }
    parts = [part for part in wanted if part in tables] or list(tables)[:-1]
    methods = set(wanted) - set(tables)
    if unknown := methods - {name for _, names, _ in tables.values() for name in names}:
        sys.exit(f"There is no part or method called {', '.join(sorted(unknown))}.\n\n{__doc__}")
    for part in parts:
        titles, names, row = tables[part]
        if chosen := [name for name in names if name not in LEFT_OUT and (name in methods or not methods)]:
            print_table(titles, map(row, chosen))
    print("", *misses or ["No target is missed in these rows."], sep="\n")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)

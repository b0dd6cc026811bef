"""From a recipe and partitions of labelled rows to a trained model, with no text leaving its partition."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from wenlei.arrays import Array
from wenlei.corpus.layout import Layout
from wenlei.errors import DataError, OptionError
from wenlei.features.reduction import Reducer
from wenlei.features.weighting import ALL_TERMS, Weighting
from wenlei.lanes import LANES
from wenlei.learners.linear import LinearSvm, rarity
from wenlei.model.ensemble import Branch, Ensemble, Vectoriser
from wenlei.model.labels import Labels
from wenlei.model.recipe import Pipeline, Recipe
from wenlei.model.registry import METHODS, name_of
from wenlei.model.trained import Origin, Trained
from wenlei.progress import log
from wenlei.scorers.linear import from_weights
from wenlei.scorers.scorer import Scorer
from wenlei.text.scanner import Scanner
from wenlei.text.texts import Texts
from wenlei.training.calibration import uncalibrated
from wenlei.training.dataset import labels_to_learn
from wenlei.training.distributed.census import Census, merge, take_census
from wenlei.training.distributed.loss import Examples
from wenlei.training.distributed.partitions import LARGEST_MESSAGE, Partitions, blocks
from wenlei.training.distributed.solve import Solver
from wenlei.training.fit import chosen_terms
from wenlei.training.train import needs_trial

#: The other methods of the `terms` stage learn from the texts, unless they are given a dictionary.
_FIXED_TERMS = ("ngrams", "jieba")


def _parts_of(recipe: Recipe) -> tuple[Pipeline, Scanner, LinearSvm]:
    """The recipe's one pipeline, with its scanner before any term is known and its learner."""
    pipeline = recipe.members[0]
    terms = name_of(pipeline.terms, METHODS["terms"])
    if len(recipe.members) > 1:
        problem = "combines several classifiers"
    elif needs_trial(recipe):
        problem = "makes choices on held-out folds (a search, a target precision or a size)"
    elif type(pipeline.score) is not LinearSvm:
        problem = f"uses the classifier {name_of(pipeline.score, METHODS['score'])}"
    elif type(pipeline.reduce) is not Reducer:
        problem = "reduces dimensions"
    elif pipeline.normalise.drop_duplicates:
        problem = "drops duplicates"
    elif terms not in _FIXED_TERMS and not getattr(pipeline.terms, "dictionary", None):
        problem = f"takes its terms from the method {terms}"
    else:
        scanner, _ = pipeline.terms.fit(Texts([]), pipeline.normalise)
        assert isinstance(scanner, Scanner)
        return pipeline, scanner, pipeline.score
    raise OptionError(
        f"The recipe {recipe.name} {problem}, so it cannot be trained across partitions. "
        "Start from the recipe linear, or train this one on a sample with wenlei.train."
    )


def _labels_of(census: Census, layout: Layout | None) -> Labels:
    for count, lacking in ((census.unlabelled, "label"), (census.unwritten, "text")):
        if count:
            log.warning(f"Left out {count:,} rows with no {lacking}.")
    if not census.documents:
        raise DataError("No row has both a text and a label. Check that the right columns are named.")
    return labels_to_learn(census.labels, census.multilabel, layout)


def _features_of(pipeline: Pipeline, census: Census) -> tuple[Array, Weighting, list[str]]:
    """The chosen terms, the weighting of a scanner that knows only those, and notes on what had to be dropped."""
    notes = []
    terms = chosen_terms(pipeline, census)
    most = LARGEST_MESSAGE // (np.float32().itemsize * max(len(census.labels), LANES))
    if len(terms) > most:
        terms = msgspec.structs.replace(pipeline.select, features=most).select(census)
        notes.append(f"Kept the best {most:,} terms, which is the limit across partitions for this many labels.")
    if census.pruned:
        notes.append("The rarest terms were dropped while counting, so the counts of rare ones may be a little low.")
    return terms, replace(pipeline.weight.fit(census, terms), feature_of=ALL_TERMS), notes


def _vectorised(tables: Iterable[Any], reader: tuple[Scanner, Weighting, Labels]) -> Iterator[Examples]:
    scanner, weighting, labels = reader
    for block in blocks(tables, labels.values, labels.multilabel):
        counts = scanner.read(block.texts, slice(0, len(block.texts)))
        yield Examples(weighting.apply(counts, np.arange(len(block.texts)))[0], block.targets)


def _solved(solver: Solver, svm: LinearSvm, sizes: Array, notes: list[str]) -> Scorer:
    """The mean of the learner's SVMs. Adds to the `notes` how it went."""
    solutions = [solver.solve(setting) for setting in svm.settings]
    weights = np.mean([solution.weights for solution in solutions], axis=0)
    if not all(solution.settled for solution in solutions):
        notes.append("The loss was still falling in the last round. Raise score.passes to go on.")
    for note in notes:
        log.warning(note)
    rounds = sum(solution.rounds for solution in solutions)
    notes.append(f"Trained across partitions in {rounds + 2} passes: 2 to count and weigh terms, {rounds} of L-BFGS.")
    log.info(notes[-1])
    return from_weights(weights[:, :-1].T, weights[:, -1] + svm.lift * rarity(sizes))


def train(recipe: Recipe, tables: Partitions[Any], layout: Layout | None = None) -> Trained:
    """Fit to Arrow tables of (text, label), which are read twice and must be the same both times."""
    pipeline, scanner, svm = _parts_of(recipe)
    census = tables.merged(take_census, scanner, merge)
    labels = _labels_of(census, layout)
    terms, weighting, notes = _features_of(pipeline, census)
    census = census.take(terms)
    scanner, vectoriser = replace(scanner, vocabulary=census.vocabulary), Vectoriser(weighting, None)
    with tables.kept(_vectorised, (scanner, weighting, labels)) as examples:
        solver = Solver(examples, svm, census, svm.name_weights(labels.names, partial(vectoriser.read, scanner)))
        branch = Branch(0, vectoriser, _solved(solver, svm, census.sizes, notes), svm.sharpness)
    decision = uncalibrated(census.sizes / census.documents, svm.sharpness)
    origin = Origin(
        recipe.to_table(), 0, census.documents, census.sizes, census.frequencies, tuple(notes), None, layout
    )
    return Trained(labels, Ensemble((scanner,), (branch,), recipe.combine), decision, origin)

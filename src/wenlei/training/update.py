"""Teaching a trained model more, without the data that it was trained on."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from wenlei.arrays import Array
from wenlei.errors import DataError, OptionError
from wenlei.features.statistics import TermStatistics
from wenlei.features.weighting import Weighting, numbering
from wenlei.learners.learner import NOT_UPDATABLE, History, Task
from wenlei.model import file
from wenlei.model.ensemble import Branch, Ensemble, Vectoriser
from wenlei.model.recipe import Pipeline, Recipe, size_in_bytes
from wenlei.model.trained import Trained
from wenlei.progress import log
from wenlei.scorers.scorer import Names
from wenlei.text.scanner import Scanner
from wenlei.text.vocabulary import Tree
from wenlei.training.dataset import labels_to_learn, paired
from wenlei.training.fit import suited
from wenlei.training.shrink import shrunk

#: A model that fills this much of its size limit has had terms dropped to fit.
_FULL = 0.9
_DROPPED = (
    "The held-out estimate, the calibration and any precision threshold are dropped. Train again to get them back."
)


def update(model: Trained, texts: Any, labels: Any, max_size: int | str = 0) -> Trained:
    recipe, origin = Recipe.stored(model.origin.recipe), model.origin
    pipeline, branch, scanner = recipe.members[0], model.ensemble.branches[0], model.ensemble.sources[0]
    old = branch.vectoriser.weighting
    if len(recipe.members) > 1 or not isinstance(scanner, Scanner) or not old or branch.vectoriser.reduction:
        raise OptionError(NOT_UPDATABLE)
    limit = size_in_bytes(max_size) or recipe.max_size
    column, values, targets = paired(texts, labels, model.labels.values, model.labels.multilabel)
    if targets.multilabel != model.labels.multilabel:
        raise DataError("This model gives one label a text, so it cannot learn from lists of labels.")
    if all(type(label) is int for label in model.labels.values):  # a CSV file gives its numbers as text
        values = [int(value) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", str(value)) else value for value in values]
    now = replace(labels_to_learn(values, targets.multilabel, None), separator=model.labels.separator)

    if recipe.max_size:  # shrinking kept only the foldings that the old terms needed
        scanner = replace(scanner, folding=pipeline.normalise.folding())
    learnt, counts = scanner.relearn(column)
    tree = Tree()
    earlier = scanner.vocabulary.merged_into(tree)[old.terms]
    term_of = learnt.vocabulary.merged_into(tree)
    counts = counts._replace(rows=counts.rows._replace(columns=term_of[counts.rows.columns], width=len(tree)))
    scanner = replace(scanner, vocabulary=tree.vocabulary())

    documents = np.flatnonzero(counts.lengths)
    if not len(documents):
        raise DataError("Every text is empty, so there is nothing to learn.")
    targets = targets.take(documents)
    statistics = TermStatistics(counts.rows, documents, targets)
    added = _new_terms(pipeline, statistics, earlier, len(values) - len(model.labels))
    if recipe.max_size and len(file.to_bytes(model)) > _FULL * recipe.max_size:
        added = added[:0]  # common terms that were dropped look new, and would come to mean whatever label is taught
    terms = np.concatenate([earlier, added])
    weights = np.concatenate(
        [old.weights, _like_terms_as_common(old, origin.frequencies, statistics.frequencies[added])]
    )
    vectoriser = Vectoriser(replace(old, feature_of=numbering(terms, len(tree)), weights=weights), None)

    names = Names(partial(vectoriser.names, scanner), now.names)
    task = Task(vectoriser.apply(counts, documents)[0], targets, names, origin.seed, partial(vectoriser.read, scanner))
    history = History(branch.scorer, origin.documents, origin.sizes, origin.frequencies, weights)
    scorer = pipeline.score.update(suited(task, pipeline), history)
    ensemble = Ensemble((scanner,), (Branch(0, vectoriser, scorer, branch.weight),), model.ensemble.combine).trimmed()

    sizes = targets.sizes + np.pad(origin.sizes, (0, len(values) - len(origin.sizes)))
    total = origin.documents + len(documents)
    frequencies = statistics.frequencies[terms] + np.pad(origin.frequencies, (0, len(added)))
    note = f"Updated with {len(documents):,} texts and {len(added):,} new terms."
    origin = replace(origin, documents=total, sizes=sizes, frequencies=frequencies)
    decision = replace(model.decision, priors=(sizes / total).astype(np.float32))
    return _changed(Trained(now, ensemble, decision, origin), limit, note)


def shrink(model: Trained, max_size: int | str) -> Trained:
    """The model within a size. With no data to fit again to, this loses more than training to that size does."""
    limit = size_in_bytes(max_size)
    if shrunk(within := _remembering(model, limit), limit) is within:
        return within
    return _changed(model, limit, "Shrunk without fitting again.")


def _remembering(model: Trained, max_size: int) -> Trained:
    return replace(model, origin=replace(model.origin, recipe=model.origin.recipe | {"max_size": max_size}))


def _changed(model: Trained, max_size: int, note: str) -> Trained:
    """Drop what was measured before the change. Corrections are no fair sample, so they cannot measure it again."""
    if model.decision.calibrated:
        log.warning(_DROPPED)
    decision = replace(model.decision, calibrated=False, knots=model.decision.knots[:, :0], min_confidence=0.0)
    origin = replace(model.origin, notes=(note, _DROPPED), estimate=None)
    return shrunk(_remembering(replace(model, decision=decision, origin=origin), max_size), max_size)


def _new_terms(pipeline: Pipeline, statistics: TermStatistics, earlier: Array, new_labels: int) -> Array:
    """Terms to add. A recipe that keeps a set number of them makes room only for a new label's share."""
    chosen = pipeline.select.select(statistics)
    added = chosen[~np.isin(chosen, earlier, kind="table")]
    if not pipeline.select.features:
        return added
    features = len(earlier) if pipeline.select.features == "auto" else pipeline.select.features
    return added[: new_labels * features // statistics.targets.labels]


def _like_terms_as_common(weighting: Weighting, frequencies: Array, wanted: Array) -> Array:
    """The mean weight of the earlier terms with each wanted df. Their own weights stay: the scorer needs them."""
    levels, level_of = np.unique(frequencies, return_inverse=True)
    means = np.bincount(level_of, weighting.weights) / np.bincount(level_of)
    return np.interp(wanted, levels, means).astype(np.float32)

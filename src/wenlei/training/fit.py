"""Fitting one pipeline to some of a dataset's documents."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Floats, Ints, Offsets, Rows
from wenlei.errors import DataError
from wenlei.features.statistics import Statistics, TermStatistics
from wenlei.features.targets import Targets
from wenlei.learners.learner import Task
from wenlei.model.ensemble import Branch, Scores, Vectoriser
from wenlei.model.recipe import Pipeline
from wenlei.scorers.scorer import Names
from wenlei.text.source import Counts, Source
from wenlei.training.dataset import Dataset
from wenlei.training.shrink import by_importance, linear_parts

_ROWS_AT_ONCE = 512


class NothingToLearnError(DataError):
    """The documents have no usable term, or fewer than two labels. In a small fold that is no fault."""


@dataclass(frozen=True, eq=False)
class Vectorised:
    """Every stage before the learner, fitted, and the vectors of the documents that it was fitted to."""

    vectoriser: Vectoriser
    vectors: Rows
    frequencies: Ints  # each feature's df


def chosen_terms(pipeline: Pipeline, statistics: Statistics) -> Array:
    if not len(terms := pipeline.select.select(statistics)):
        raise NothingToLearnError(
            "No term is left to learn from. Lower select.min_df, or loosen the filters of the terms stage."
        )
    return terms


def vectorise(
    pipeline: Pipeline, counts: Counts, documents: Offsets, targets: Targets, seed: int, terms: Array | None = None
) -> Vectorised:
    """Select (unless the `terms` are given), weigh and reduce by the given documents alone; `targets` are theirs."""
    weighting, frequencies = None, np.empty(0, np.int32)
    if pipeline.reader.counts_terms:
        statistics = TermStatistics(counts.rows, documents, targets)
        terms = chosen_terms(pipeline, statistics) if terms is None else terms
        weighting, frequencies = pipeline.weight.fit(statistics, terms), statistics.frequencies[terms]
    vectors, _ = Vectoriser(weighting, None).apply(counts, documents)
    reduction = pipeline.reduce.fit(vectors, seed)
    return Vectorised(Vectoriser(weighting, reduction), reduction.apply(vectors) if reduction else vectors, frequencies)


@dataclass(frozen=True, eq=False)
class Fitted:
    """A branch on the dataset's whole vocabulary, so that it can score held-out documents from their counts."""

    source: Source
    counts: Counts
    branch: Branch
    present: Array  # which of the dataset's labels it has seen
    frequencies: Ints

    def score(self, documents: Offsets, labels: int) -> Scores:
        spans = parallel.spans(len(documents), _ROWS_AT_ONCE)
        scores = Scores.joined(parallel.each(lambda span: self.branch.score(self.counts, documents[span]), spans))
        return Scores(widened(scores.values, self.present, labels), scores.known)


def widened(scores: Floats, present: Array, labels: int) -> Floats:
    """Scores for all the labels, from those of the `present` ones. The others come last."""
    if len(present) == labels:
        return scores
    values = np.repeat(scores.min(axis=1, keepdims=True) - 1, labels, axis=1)
    values[:, present] = scores
    return values


def prepare(
    pipeline: Pipeline, data: Dataset, documents: Offsets, seed: int, terms: Array | None = None
) -> tuple[Task, Vectorised, Array]:
    """What a learner gets from some of the documents; the stages that made it; and which labels are among them."""
    source, counts = data.counted(pipeline)
    documents = data.learnt_from(pipeline, documents)
    targets, present = data.targets.take(documents).compacted()
    if len(present) < 2:
        raise NothingToLearnError("Training needs examples of at least two classes.")
    vectorised = vectorise(pipeline, counts, documents, targets, seed, terms)
    names = Names(partial(vectorised.vectoriser.names, source), [data.labels.names[label] for label in present])

    def vectors_of(strings: list[str]) -> Rows:
        return vectorised.vectoriser.apply(data.read(source, strings), np.arange(len(strings)))[0]

    task = Task(vectorised.vectors, targets, names, seed, vectors_of)
    return suited(task, pipeline), vectorised, present


def fit(pipeline: Pipeline, data: Dataset, documents: Offsets, seed: int, terms: Array | None = None) -> Fitted:
    pipeline.score.check_labels(data.labels.names)
    task, vectorised, present = prepare(pipeline, data, documents, seed, terms)
    branch = Branch(0, vectorised.vectoriser, pipeline.score.fit(task), pipeline.score.sharpness)
    if 0 < pipeline.room < task.vectors.width:  # keep what this fit leans on most, and fit to that
        scorer, weighting = linear_parts(branch)
        kept = np.sort(by_importance(scorer, weighting, vectorised.frequencies)[: pipeline.room])
        return fit(pipeline, data, documents, seed, weighting.terms[kept])
    return Fitted(*data.counted(pipeline), branch, present, vectorised.frequencies)


def suited(task: Task, pipeline: Pipeline) -> Task:
    """The task as its learner can take it: for one that knows single labels only, a copy of a document a label."""
    if pipeline.score.multilabel or not task.targets.multilabel:
        return task
    targets = Targets.of_classes(task.targets.classes, task.targets.labels)
    return replace(task, vectors=task.vectors.take(task.targets.owners), targets=targets)

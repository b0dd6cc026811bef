"""Held-out folds, and a pipeline's scores on them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wenlei import parallel, progress
from wenlei.arrays import Array, Offsets
from wenlei.model.ensemble import Scores
from wenlei.model.recipe import Pipeline
from wenlei.training.dataset import Dataset
from wenlei.training.fit import NothingToLearnError, fit

FOLDS = 5
#: This many held-out documents give a score to within about a point, and calibrate well.
ENOUGH = 6000
#: More than this many held-out scores would cost memory and tell nothing new.
_MOST_CELLS = 1 << 24


@dataclass(frozen=True, eq=False)
class Folds:
    """Fold `f` holds out the documents where `assigned == f`; those assigned -1 always train."""

    assigned: Array
    count: int

    @staticmethod
    def of(data: Dataset, seed: int, parts: int = FOLDS, enough: int | None = ENOUGH) -> Folds:
        """Deal each class evenly into `parts`, copies of a text together; use as many parts as hold `enough` rows."""
        firsts = np.unique(data.groups, return_index=True)[1]
        strata = data.targets.first_labels[firsts]
        if enough:
            parts = max(parts, len(data) // max(enough, min(10 * enough, _MOST_CELLS // len(data.labels))))
        shuffled = np.random.default_rng(seed).permutation(len(firsts))
        dealt = np.empty(len(firsts), np.int64)
        dealt[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(firsts)) % parts
        count = min(parts, len(firsts), -(-enough * parts // len(data)) if enough else parts)
        return Folds(np.where(dealt < count, dealt, -1)[data.groups], count)

    @property
    def at_once(self) -> int:
        """How many folds to fit at a time. Each holds its own vectors and tables, whatever the number of cores."""
        return self.count if len(self.assigned) <= ENOUGH else 2

    def training(self, fold: int) -> Offsets:
        return np.flatnonzero(self.assigned != fold)

    def testing(self, fold: int) -> Offsets:
        return np.flatnonzero(self.assigned == fold)

    @cached_property
    def held_out(self) -> Offsets:
        """The documents of every fold, fold by fold: the order of held-out scores."""
        return np.concatenate([self.testing(fold) for fold in range(self.count)])

    def description(self) -> str:
        if (self.assigned >= 0).all():
            return f"{self.count}-fold cross-validation"
        return f"{len(self.held_out):,} held-out texts"


def no_scores(documents: int, labels: int) -> Scores:
    return Scores(np.zeros((documents, labels), np.float32), np.zeros(documents, np.float32))


def held_out_scores(pipeline: Pipeline, data: Dataset, folds: Folds, seed: int, first: int = 0) -> Scores:
    """Scores of `folds.held_out`, each from a model that was fitted, selection included, without its fold.

    Folds before the `first` are left out.
    """
    data.counted(pipeline)  # once, before the threads need it
    with progress.task("Estimating", folds.count - first) as advance, progress.shown_on(None):

        def score(fold: int) -> Scores:
            try:
                return fit(pipeline, data, folds.training(fold), seed).score(folds.testing(fold), len(data.labels))
            except NothingToLearnError:
                return no_scores(len(folds.testing(fold)), len(data.labels))
            finally:
                advance()

        return Scores.joined(parallel.each(score, range(first, folds.count), folds.at_once))

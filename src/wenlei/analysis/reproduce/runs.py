"""Training a method on the protocol's split, again and again, and scoring it as the papers do."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from wenlei import progress
from wenlei.analysis.reproduce.protocol import Split
from wenlei.arrays import Array, Rows
from wenlei.features.targets import Targets
from wenlei.learners.learner import Task
from wenlei.model.recipe import Pipeline, Recipe
from wenlei.scorers.hyperedges import Hyperedges
from wenlei.scorers.rbf import RbfNetwork
from wenlei.scorers.scorer import NO_EVIDENCE, Scorer
from wenlei.training.fit import prepare
from wenlei.training.metrics import evaluate

#: The baselines' weighting: the textbook formula, where our own default is sublinear and smoothed.
PLAIN_TFIDF = {"method": "tfidf", "sublinear": False, "smooth": False}


class Macro(NamedTuple):
    """Unweighted means over the classes, as fractions."""

    precision: float
    recall: float
    f1: float


@dataclass(frozen=True)
class Run:
    method: str
    seed: int
    scores: Macro
    without_copies: Macro  # on the test texts that are not also training texts
    seconds: float  # of training, from the feature matrix
    size: int | None  # edges or nodes


@dataclass(frozen=True)
class Result:
    """The means of one method's runs."""

    method: str
    runs: int
    precision: float
    recall: float
    f1: float
    deviation: float | None  # of F1 among the runs
    f1_without_copies: float
    seconds: float  # the median
    size: float | None


def pipeline_of(table: Mapping[str, Any]) -> Pipeline:
    return Recipe.of(table).members[0]


class Runner:
    """Keeps every run, and makes each feature matrix once."""

    def __init__(self, split: Split, first_seed: int = 0) -> None:
        self.split, self.first_seed = split, first_seed
        self.runs: list[Run] = []
        self._matrices: dict[object, tuple[Task, Rows]] = {}

    def matrices(self, pipeline: Pipeline) -> tuple[Task, Rows]:
        """What the learner gets, and the test vectors."""
        key, split = (pipeline.terms, pipeline.select, pipeline.weight), self.split
        if key not in self._matrices:
            task, vectorised, _ = prepare(pipeline, split.data, split.train, self.first_seed)
            self._matrices[key] = task, vectorised.vectoriser.apply(split.data.counted(pipeline)[1], split.test)[0]
        return self._matrices[key]

    def run(self, method: str, pipeline: Pipeline, count: int) -> Result:
        task, test = self.matrices(pipeline)
        runs = []
        with progress.task(method, count) as advance, progress.shown_on(None):
            for seed in range(self.first_seed, self.first_seed + count):
                start = perf_counter()
                scorer = pipeline.score.fit(replace(task, seed=seed % 2**32))
                seconds, scores = perf_counter() - start, scorer.score(test)
                # The papers always answer: with nothing to go on, the largest class.
                answers = np.where(scores[:, 0] == NO_EVIDENCE, task.targets.sizes.argmax(), scores.argmax(axis=1))
                every, fresh = np.arange(len(answers)), np.flatnonzero(~self.split.copied)
                macros = self._macro(answers, every), self._macro(answers, fresh)
                runs.append(Run(method, seed, *macros, seconds, _size(scorer)))
                advance(status=f"F1 {100 * runs[-1].scores.f1:.1f}")
        self.runs += runs
        return _summary(runs)

    def _macro(self, answers: Array, among: Array) -> Macro:
        if not len(among):
            return Macro(0, 0, 0)
        data = self.split.data
        given = Targets.of_classes(answers[among], len(data.labels)).rows
        found = evaluate(given, data.targets.take(self.split.test[among]), data.labels.answers, data.labels)
        return Macro(found.macro_precision, found.macro_recall, found.macro_f1)


def _size(scorer: Scorer) -> int | None:
    return len(scorer.weights) if isinstance(scorer, Hyperedges | RbfNetwork) else None


def _summary(runs: list[Run]) -> Result:
    def over(values: Iterable[Any], statistic: Callable[[Any], Any] = np.mean) -> float:
        return float(statistic(list(values)))

    f1 = [run.scores.f1 for run in runs]
    return Result(
        method=runs[0].method,
        runs=len(runs),
        precision=over(run.scores.precision for run in runs),
        recall=over(run.scores.recall for run in runs),
        f1=over(f1),
        deviation=float(np.std(f1, ddof=1)) if len(runs) > 1 else None,
        f1_without_copies=over(run.without_copies.f1 for run in runs),
        seconds=over((run.seconds for run in runs), np.median),
        size=runs[0].size and over(run.size for run in runs),
    )

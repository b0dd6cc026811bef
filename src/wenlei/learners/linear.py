"""The linear SVM, one label against the rest."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, ClassVar, Literal

import numpy as np
from msgspec import Meta

from wenlei import parallel, progress
from wenlei.arrays import Array, Floats, Rows
from wenlei.features.statistics import document_frequencies
from wenlei.lanes import lanes_table
from wenlei.learners.bayes_spread import bayes_spread
from wenlei.learners.dual_descent import Descent
from wenlei.learners.learner import History, Learner, Task
from wenlei.options import Count, Options, Positive, Share
from wenlei.scorers.linear import linear_scorer
from wenlei.scorers.scorer import Scorer

Bayes = Literal[0, 1, 2]

#: With more weights than this, fetching them is the main cost of prediction, so they are kept in 8 bits.
_LARGE_TABLE = 2_000_000


class Setting(Options, frozen=True):
    """One SVM among several that are averaged."""

    c: Positive = 0.5
    balance: Share = 0.0
    bayes: Bayes = 1
    own: Positive = 1.0

    def own_costs(self, sizes: Array) -> Floats:
        """For each label, the cost of an error on one of its own documents. On the others it is `c`."""
        return np.asarray(self.c * self.own * np.exp(self.balance * rarity(sizes)), np.float32)


class LinearSvm(Learner, frozen=True):
    """A linear SVM with the squared hinge loss, solved for all labels at once."""

    multilabel: ClassVar[bool] = True
    sharpness: ClassVar[float] = 4.0

    c: Positive = 0.5  # the cost of an error
    own: Positive = 1.0  # how many times more an error on a label's own document costs
    balance: Share = 0.0  # and again (mean size / the label's size) to this power
    bayes: Bayes = 1  # the power of the naive Bayes ratio by which a term's penalty is divided
    also: tuple[Setting, ...] = ()  # further SVMs to average with this one
    label_names: Annotated[float, Meta(ge=0, le=10)] = 0.0  # how much the terms of a label's own name count at first
    lift: Annotated[float, Meta(ge=-1, le=1)] = 0.0  # adds this times ln(mean size / its size) to a label's score
    tolerance: Positive = 0.15
    passes: Count = 30

    @property
    def settings(self) -> tuple[Setting, ...]:
        return Setting(self.c, self.balance, self.bayes, self.own), *self.also

    def name_weights(self, labels: Sequence[str], vectorise: Callable[[list[str]], Rows]) -> Rows | None:
        """What each label's weights are pulled toward, if not zero. Numbers and single letters are mere codes."""
        if not self.label_names:
            return None
        names = vectorise([re.sub(r"\d+|[\W_]|\b[A-Za-z]\b", " ", name) for name in labels])
        return names._replace(values=names.values * np.float32(self.label_names))

    def fit(self, task: Task) -> Scorer:
        problem, settings = Problem(task, self, self.settings), self.settings
        with progress.task("Fitting", task.targets.labels) as advance:

            def fit_block(labels: slice) -> Floats:
                weights, *others = parallel.each(
                    lambda setting: next(problem.solutions(labels, [setting], self.tolerance)), settings
                )
                if others:
                    weights += sum(others[1:], others[0])
                    weights /= len(settings)
                weights[-1, : labels.stop - labels.start] += self.lift * rarity(task.targets.sizes)[labels]
                advance(labels.stop - labels.start)
                return weights

            large = task.vectors.width * task.targets.labels > _LARGE_TABLE
            return linear_scorer(task.vectors.width, task.targets.labels, fit_block, np.int8 if large else np.int16)

    def update(self, task: Task, history: History) -> Scorer:
        from wenlei.learners.linear_update import updated

        return updated(task, history, float(np.mean([setting.c * setting.own**0.5 for setting in self.settings])))


def rarity(sizes: Array) -> Floats:
    """ln(mean size / size) for each label."""
    return np.asarray(np.log(sizes.mean() / np.maximum(sizes, 1)), np.float32)


class Problem:
    """What the SVMs of one task share."""

    def __init__(self, task: Task, learner: LinearSvm, settings: Sequence[Setting]) -> None:
        self._task, self._passes = task, learner.passes
        if any(setting.bayes for setting in settings):
            self._frequencies = document_frequencies(task.vectors, np.arange(task.vectors.height))
        self._names = learner.name_weights(task.names.labels, task.vectorise)

    def solutions(self, labels: slice, settings: Sequence[Setting], tolerance: float) -> Iterator[Floats]:
        """A block of labels' weights for each setting in turn, each overwriting the last. They share one `bayes`."""
        vectors, members, power = self._task.vectors, self._task.targets.dense(labels), settings[0].bayes
        spread = bayes_spread(vectors, members, self._frequencies, power) if power else None
        start = lanes_table(vectors.width + 1)
        if self._names:
            owners = self._names.owners()
            own = (owners >= labels.start) & (owners < labels.stop)
            start[self._names.columns[own], owners[own] - labels.start] = self._names.values[own]
        descent = Descent(vectors, self._task.seed, spread, start)
        for setting in settings:
            own_cost = setting.own_costs(self._task.targets.sizes)[labels]
            yield descent.solve(np.where(members, own_cost, np.float32(-setting.c)), tolerance, self._passes)

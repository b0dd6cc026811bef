"""What the learners that fit through scikit-learn share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from wenlei import parallel, progress
from wenlei.arrays import Array
from wenlei.errors import OptionError
from wenlei.fitting import scikit_learn
from wenlei.learners.learner import Task
from wenlei.scorers.linear import linear_scorer
from wenlei.scorers.scorer import Scorer

#: The most numbers in one table that a fit holds whole. Solvers keep several such tables.
MAX_CELLS = 1 << 26


def matrix(task: Task) -> Any:
    """The task's vectors as a SciPy matrix of its own, with each row in order."""
    return task.vectors.to_scipy().sorted_indices()


def limit_table(method: str, task: Task, **sizes: int) -> None:
    """Refuse a task if any of the named sizes, times the labels, is more than a fit can hold."""
    for name, size in sizes.items():
        if size * task.targets.labels > MAX_CELLS:
            step = "Lower select.features" if name == "features" else "Train on fewer texts"
            raise OptionError(
                f"{method} needs a table of {size:,} {name} x {task.targets.labels:,} labels, and the limit is "
                f"{MAX_CELLS:,} cells. {step}, or use linear, bayes, rocchio or knn, which have no such limit."
            )


def both_labels(weights: Array) -> Array:
    """For two labels scikit-learn gives one column, in favour of the second. Share it between them."""
    return weights if weights.shape[-1] > 1 else np.concatenate([-weights, weights], axis=-1) / 2


def one_against_rest(task: Task, estimator: Callable[[], Any]) -> Scorer:
    """Fit a new linear estimator to each label, with targets of +1 and -1."""
    vectors, mirrored = matrix(task), task.targets.labels == 2 and not task.targets.multilabel
    with scikit_learn(), progress.task("Fitting", 1 if mirrored else task.targets.labels) as advance:

        def fit_label(members: Array) -> Array:
            if members.all():
                return np.append(np.zeros(task.vectors.width), 1)
            fitted = estimator().fit(vectors, np.where(members, np.float32(1), np.float32(-1)))
            advance()
            return np.append(fitted.coef_, fitted.intercept_)

        def fit_block(labels: slice) -> Array:
            members = task.targets.dense(labels).T
            if mirrored:
                return np.outer(fit_label(members[1]), [-1, 1])
            return np.column_stack(parallel.each(fit_label, list(members)))

        return linear_scorer(task.vectors.width, task.targets.labels, fit_block)

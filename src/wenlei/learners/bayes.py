"""Naive Bayes, with scikit-learn's formulas but a block of labels at a time, so that any number of labels fits."""

from typing import ClassVar, Literal

import numpy as np

from wenlei.arrays import Array
from wenlei.learners.class_sums import class_sums
from wenlei.learners.learner import Learner, Task
from wenlei.options import Positive
from wenlei.scorers.linear import linear_scorer
from wenlei.scorers.presence import Presence, present
from wenlei.scorers.scorer import Scorer


class Bayes(Learner, frozen=True):
    """Naive Bayes, with alpha added to every count."""

    needs_terms: ClassVar[bool] = True

    model: Literal["multinomial", "bernoulli", "complement"] = "complement"  # it does best on skewed classes
    alpha: Positive = 0.15

    @property
    def sharpness(self) -> float:  # type: ignore[override]
        """The labels' complements are much alike, so their scores lie close together."""
        return 3.0 if self.model == "complement" else 1.0

    def fit(self, task: Task) -> Scorer:
        bernoulli, documents = self.model == "bernoulli", task.targets.documents
        sums, total = class_sums(present(task.vectors) if bernoulli else task.vectors, task.targets)

        def log_shares(counts: Array) -> Array:
            return np.asarray(np.log((counts + self.alpha) / (counts + self.alpha).sum(axis=0)))

        def log_odds(counts: Array, sizes: Array | int) -> Array:
            return np.asarray(np.log((counts + self.alpha) / (sizes - counts + self.alpha)))

        # Every label's weights are taken relative to the whole corpus. That changes no probability, and leaves
        # small numbers, which round and prune well.
        usual = log_odds(total, documents) if bernoulli else log_shares(total)

        def weights(labels: slice) -> Array:
            counts, sizes = sums(labels), task.targets.sizes[labels]
            priors = np.log(sizes / documents)
            if self.model == "complement":
                return np.vstack([usual - log_shares(np.maximum(total - counts, 0)), np.zeros_like(priors)])
            if bernoulli:
                none_present = np.log((sizes - counts + self.alpha) / (sizes + 2 * self.alpha)).sum(axis=0)
                return np.vstack([log_odds(counts, sizes) - usual, priors + none_present])
            return np.vstack([log_shares(counts) - usual, priors])

        scorer = linear_scorer(task.vectors.width, task.targets.labels, weights)
        return Presence(scorer) if bernoulli else scorer

"""The `select` stage: which terms become features."""

from typing import Literal

import numpy as np

from wenlei.arrays import Array
from wenlei.features import relevance
from wenlei.features.statistics import Contingency, Statistics
from wenlei.options import Count, CountOrZero, Options, Positive, Share

#: With more documents, or more terms in all of them, the rarest terms add size and time but no accuracy.
_MANY_DOCUMENTS, _MANY_ENTRIES = 5000, 600_000
#: Short texts never hold `per_text` terms, and the last tenth of what they do hold is mostly terms seen once.
_USUAL_SHARE, _MOST_AUTOMATIC = 0.9, 20_000

#: How many terms to keep. 0 keeps all within the limits; "auto" the best, until an average text holds `per_text`.
Features = CountOrZero | Literal["auto"]


def _usual_min_df(statistics: Statistics) -> int:
    """Long texts can spare more of their rare terms, but a small label's own terms are rare and must stay."""
    documents, entries = statistics.population, int(statistics.frequencies.sum(dtype=np.int64))
    for_length = min(2 + entries // (600 * documents), 5) if entries > _MANY_ENTRIES else 1
    return max(1 + (documents > _MANY_DOCUMENTS), min(for_length, int(np.median(statistics.sizes)) // 10))


class Selector(Options, frozen=True):
    """A choice for the `select` stage."""

    features: Features = 0
    min_df: Count | Literal["auto"] = 1
    max_df: Share = 1.0
    per_text: Positive = 100.0  # for features = "auto"

    def class_scores(self, table: Contingency) -> Array:
        """Each term's score for each class, shape (terms, classes)."""
        raise NotImplementedError

    def scores(self, statistics: Statistics, terms: Array) -> Array:
        raise NotImplementedError

    def candidates(self, statistics: Statistics) -> Array:
        """The terms whose df lies within the limits."""
        df, documents = statistics.frequencies, statistics.population
        min_df = self.min_df if self.min_df != "auto" else _usual_min_df(statistics)
        return np.flatnonzero((df >= min_df) & (df <= self.max_df * documents))

    def select(self, statistics: Statistics) -> Array:
        """The chosen terms, the most frequent first: their rows of any table then share the cache."""
        df, terms = statistics.frequencies, self.candidates(statistics)
        if len(terms) and (self.features == "auto" or 0 < self.features < len(terms)):
            ranked = terms[np.argsort(-self.scores(statistics, terms), kind="stable")]
            terms = np.sort(ranked[: self._how_many(df[ranked], statistics.population)])
        rarity = ~np.minimum(df[terms], 0xFFFF).astype(np.uint16)  # NumPy sorts 16 bits in linear time
        return terms[np.argsort(rarity, kind="stable")]

    def _how_many(self, ranked_df: Array, documents: int) -> int:
        if self.features != "auto":
            return self.features
        held = np.cumsum(ranked_df) / documents
        return min(int(np.searchsorted(held, min(self.per_text, _USUAL_SHARE * held[-1]))) + 1, _MOST_AUTOMATIC)


class DocumentFrequency(Selector, frozen=True):
    """Document frequency, between a lower and an upper limit."""

    min_df: Count | Literal["auto"] = "auto"

    def class_scores(self, table: Contingency) -> Array:
        return table.a

    def scores(self, statistics: Statistics, terms: Array) -> Array:
        return statistics.frequencies[terms]


class ClassSelector(Selector, frozen=True):
    """A selector whose formula scores each term for each class."""

    features: Features = 10_000
    combine: Literal["max", "mean"] = "max"

    def scores(self, statistics: Statistics, terms: Array) -> Array:
        combine = np.max if self.combine == "max" else np.mean
        return statistics.measure(terms, lambda table: combine(self.class_scores(table), axis=1))


class SummingSelector(Selector, frozen=True):
    """A selector whose formula is a sum over the classes."""

    features: Features = 10_000

    def scores(self, statistics: Statistics, terms: Array) -> Array:
        return statistics.measure(terms, lambda table: self.class_scores(table).sum(axis=1))


class InformationGain(SummingSelector, frozen=True):
    """Information gain: how far knowing whether the term occurs lowers the entropy of the class."""

    def class_scores(self, table: Contingency) -> Array:
        return relevance.information_gain(table)


class CrossEntropy(SummingSelector, frozen=True):
    """Expected cross entropy: information gain from the term's presence alone."""

    def class_scores(self, table: Contingency) -> Array:
        return relevance.cross_entropy(table)


class Evidence(SummingSelector, frozen=True):
    """Weight of evidence: how far the term moves the odds of each class."""

    def class_scores(self, table: Contingency) -> Array:
        return relevance.weight_of_evidence(table)


class Chi(ClassSelector, frozen=True):
    """The CHI statistic: how far a term and a class are from independent."""

    def class_scores(self, table: Contingency) -> Array:
        return relevance.chi_square(table)


class ImprovedChi(ClassSelector, frozen=True):
    """CHI times ln(N / df), which drops terms that are everywhere and favours rarer ones."""

    combine: Literal["max", "mean"] = "mean"

    def class_scores(self, table: Contingency) -> Array:
        return relevance.improved_chi_square(table)


class MutualInformation(ClassSelector, frozen=True):
    """Pointwise mutual information of a term and a class, which favours rare terms."""

    def class_scores(self, table: Contingency) -> Array:
        return relevance.mutual_information(table)


class OddsRatio(ClassSelector, frozen=True):
    """The log odds of a term inside a class against outside it."""

    def class_scores(self, table: Contingency) -> Array:
        return relevance.odds_ratio(table)

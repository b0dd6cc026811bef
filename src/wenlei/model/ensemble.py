"""The fitted pipeline: sources that read texts, and branches that score what a source has read."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from wenlei.arrays import Array, Floats, Offsets, Rows, ensure
from wenlei.features.reduction import Reduction
from wenlei.features.weighting import ALL_TERMS, Weighting
from wenlei.scorers.scorer import NO_EVIDENCE, Scorer
from wenlei.text.scanner import Scanner
from wenlei.text.source import Counts, Source
from wenlei.text.texts import Texts

#: blend: a weighted sum of scores. vote: a vote a branch. first: the first branch that has evidence.
Combination = Literal["blend", "vote", "first"]


class Scores(NamedTuple):
    values: Floats  # shape (documents, labels)
    known: Floats  # the share of each document's terms that the model knows; 0 where it has no evidence

    def take(self, documents: Array | slice) -> Scores:
        return Scores(self.values[documents], self.known[documents])

    @staticmethod
    def joined(parts: Sequence[Scores]) -> Scores:
        return Scores(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Vectoriser:
    """From a source's rows to a scorer's vectors."""

    weighting: Weighting | None
    reduction: Reduction | None

    def apply(self, counts: Counts, documents: Offsets) -> tuple[Rows, Floats]:
        """The vectors of some documents, and the share of each one's terms that is known."""
        if self.weighting:
            vectors, known = self.weighting.apply(counts, documents)
        else:
            vectors, known = counts.rows.take(documents), (counts.lengths[documents] > 0).astype(np.float32)
        return self.reduction.apply(vectors) if self.reduction else vectors, known

    def read(self, source: Source, strings: list[str]) -> Rows:
        """The vectors of a few texts."""
        return self.apply(source.read(Texts(strings), slice(0, len(strings))), np.arange(len(strings)))[0]

    def names(self, source: Source, features: Iterable[int]) -> list[str]:
        if self.reduction:
            return [f"dimension {feature + 1}" for feature in features]
        return source.names(self.weighting.terms[list(features)] if self.weighting else features)

    def check(self, width: int) -> int:
        """Check the stages against a source's width, and return the width of the vectors."""
        for stage in (self.weighting, self.reduction):
            if stage:
                stage.check(width)
                width = stage.width
        return width


@dataclass(frozen=True, eq=False)
class Branch:
    source: int
    vectoriser: Vectoriser
    scorer: Scorer
    weight: float  # what its scores are multiplied by when branches are combined

    def score(self, counts: Counts, documents: Offsets) -> Scores:
        vectors, known = self.vectoriser.apply(counts, documents)
        values = self.scorer.score(vectors)
        silent = values[:, 0] == NO_EVIDENCE
        values[silent], known[silent] = 0, 0
        return Scores(values, known)


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def combined(parts: Sequence[Scores], weights: Sequence[float], combine: Combination) -> Scores:
    """One set of scores from several branches'. A branch has no say on a document where it has no evidence."""
    if len(parts) == 1:
        return parts[0]
    total, known = np.zeros_like(parts[0].values), np.zeros_like(parts[0].known)
    for part, weight in zip(parts, weights, strict=True):
        speaks = (part.known > 0) & ((known == 0) | (combine != "first"))
        values = part.values * np.float32(weight)
        if combine == "vote":  # the probabilities add up to less than one vote, so they only break ties
            values = (values == values.max(axis=1, keepdims=True)) + softmax(values) / len(parts)
        total[speaks] += values[speaks]
        known[speaks] = np.maximum(known, part.known)[speaks]
    return Scores(total, known)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Branches that name the same source share one scan of the text."""

    sources: tuple[Source, ...]
    branches: tuple[Branch, ...]
    combine: Combination

    def score(self, texts: Texts, span: slice) -> Scores:
        counts = [source.read(texts, span) for source in self.sources]
        documents = np.arange(span.stop - span.start)
        parts = [branch.score(counts[branch.source], documents) for branch in self.branches]
        return combined(parts, [branch.weight for branch in self.branches], self.combine)

    def trimmed(self) -> Ensemble:
        """The same scores from sources that hold only the terms that some branch uses."""
        sources, branches = list(self.sources), list(self.branches)
        for index, source in enumerate(sources):
            users = {
                place: branch.vectoriser.weighting
                for place, branch in enumerate(branches)
                if branch.source == index and branch.vectoriser.weighting
            }
            if not users:
                continue
            first, *others = users.values()
            used = first.terms
            for other in others:
                used = np.concatenate([used, np.setdiff1d(other.terms, used, assume_unique=True)])
            sources[index] = source.take(used)
            for place, weighting in users.items():
                feature_of = weighting.feature_of[used] if others else ALL_TERMS
                vectoriser = replace(branches[place].vectoriser, weighting=replace(weighting, feature_of=feature_of))
                branches[place] = replace(branches[place], vectoriser=vectoriser)
        return Ensemble(tuple(sources), tuple(branches), self.combine)

    def check(self, labels: int) -> None:
        ensure(self.branches, "it has no classifier")
        for source in self.sources:
            source.check()
        for branch in self.branches:
            ensure(0 <= branch.source < len(self.sources), "a classifier has no source")
            source = self.sources[branch.source]
            ensure(isinstance(source, Scanner) or not branch.vectoriser.weighting, "it weighs what are not counts")
            branch.scorer.check(branch.vectoriser.check(source.width), labels)

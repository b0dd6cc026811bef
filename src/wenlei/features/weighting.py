"""The `weight` stage: a term's count in a document to its value in the document's vector."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal, get_args

import numpy as np
from msgspec import Meta

from wenlei import parallel
from wenlei.arrays import Array, Floats, Ints, Offsets, Rows, ensure, expect
from wenlei.features.statistics import Contingency, Statistics
from wenlei.kernels import kernel
from wenlei.options import Options
from wenlei.text.source import Counts

Frequency = Literal["boolean", "raw", "sublinear"]
FREQUENCIES: tuple[Frequency, ...] = get_args(Frequency)
_BOOLEAN, _RAW, _SUBLINEAR = range(3)

_TABULATED = 256
_ONE_PLUS_LOG = (1 + np.log(np.arange(_TABULATED).clip(1))).astype(np.float32)

ALL_TERMS = np.empty(0, np.int32)


@kernel
def weigh_rows(
    offsets: Offsets,
    terms: Ints,
    counts: Floats,
    documents: Offsets,
    feature_of: Ints,
    weights: Floats,
    frequency: int,
    unit_length: bool,
    new_offsets: Offsets,
    columns: Ints,
    values: Floats,
    known: Floats,
) -> None:
    """Write the vectors of `documents` from `new_offsets[0]` on, and how many of their terms' occurrences are kept.

    `feature_of` maps a term to its feature, or to -1; if it is empty, the terms are the features.
    """
    filled = new_offsets[0]
    for row in range(len(documents)):
        start, occurrences, squares = filled, np.float32(0), np.float32(0)
        for entry in range(offsets[documents[row]], offsets[documents[row] + 1]):
            feature, count = terms[np.uint64(entry)], counts[np.uint64(entry)]
            if len(feature_of):
                feature = feature_of[np.uint32(feature)]
                if feature < 0:
                    continue
            occurrences += count
            if frequency == _SUBLINEAR:
                count = _ONE_PLUS_LOG[np.uint32(count)] if count < _TABULATED else np.float32(1) + np.log(count)
            elif frequency == _BOOLEAN:
                count = np.float32(1)
            value = count * weights[np.uint32(feature)]
            squares += value * value
            columns[np.uint64(filled)], values[np.uint64(filled)] = feature, value
            filled += 1
        if unit_length and squares > 0:
            scale = np.float32(1) / np.sqrt(squares)
            for entry in range(start, filled):
                values[np.uint64(entry)] *= scale
        new_offsets[row + 1], known[row] = filled, occurrences


@kernel
def _count_kept(offsets: Offsets, terms: Ints, documents: Offsets, feature_of: Ints) -> int:
    kept = 0
    for document in documents:
        for entry in range(offsets[document], offsets[document + 1]):
            kept += not len(feature_of) or feature_of[np.uint32(terms[np.uint64(entry)])] >= 0
    return kept


@dataclass(frozen=True, eq=False)
class Weighting:
    """Selects a source's terms and weighs them."""

    feature_of: Ints  # a term's feature, or -1; empty where the terms are the features
    weights: Floats
    frequency: Frequency
    unit_length: bool

    @property
    def width(self) -> int:
        return len(self.weights)

    @cached_property
    def terms(self) -> Array:
        """The source's term behind each feature."""
        terms = np.arange(self.width)
        kept = np.flatnonzero(self.feature_of >= 0)
        terms[self.feature_of[kept]] = kept
        return terms

    def apply(self, counts: Counts, documents: Offsets) -> tuple[Rows, Floats]:
        """The vectors of some documents, and the share of each one's terms that the model knows."""
        source = counts.rows
        spans = parallel.shares(len(documents), len(source.columns))

        def measure(span: slice) -> int:
            return _count_kept(source.offsets, source.columns, documents[span], self.feature_of)

        starts = np.cumsum([0, *parallel.each(measure, spans)])
        offsets, known = np.empty(len(documents) + 1, np.int64), np.empty(len(documents), np.float32)
        offsets[[*(span.start for span in spans), -1]] = starts
        columns, values = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
        settings = (self.feature_of, self.weights, FREQUENCIES.index(self.frequency), self.unit_length)

        def weigh(span: slice) -> None:
            results = (offsets[span.start :], columns, values, known[span])
            weigh_rows(source.offsets, source.columns, source.values, documents[span], *settings, *results)

        parallel.each(weigh, spans)
        known /= np.maximum(counts.lengths[documents], 1)
        return Rows(offsets, columns, values, self.width), known

    def check(self, terms: int) -> None:
        expect(self.weights, np.float32, (None,))
        expect(self.feature_of, np.int32, (None,), low=-1, below=self.width)
        if len(self.feature_of):
            features = np.sort(self.feature_of[self.feature_of >= 0])
            ensure(np.array_equal(features, np.arange(self.width)), "features and terms do not pair up")
        ensure((len(self.feature_of) or self.width) == terms, "the weights do not match the vocabulary")


def numbering(chosen: Array, total: int) -> Ints:
    """For each of `total` items, its place among the `chosen`, or -1."""
    places = np.full(total, -1, np.int32)
    places[chosen] = np.arange(len(chosen), dtype=np.int32)
    return places


class Weigher(Options, frozen=True):
    """A choice for the `weight` stage."""

    unit_length: bool = True

    def frequency(self) -> Frequency:
        return "raw"

    def term_weights(self, statistics: Statistics, terms: Array) -> Array:
        return np.ones(len(terms))

    def fit(self, statistics: Statistics, terms: Array) -> Weighting:
        weights = self.term_weights(statistics, terms).astype(np.float32)
        return Weighting(numbering(terms, len(statistics.frequencies)), weights, self.frequency(), self.unit_length)


class Boolean(Weigher, frozen=True):
    """1 if the term occurs, otherwise 0."""

    unit_length: bool = False

    def frequency(self) -> Frequency:
        return "boolean"


class TermFrequency(Weigher, frozen=True):
    """The term's count, or 1 + ln(count) if sublinear."""

    sublinear: bool = False

    def frequency(self) -> Frequency:
        return "sublinear" if self.sublinear else "raw"


class TfIdf(TermFrequency, frozen=True):
    """Term frequency times ln(N / df), or if smooth 1 + ln((1 + N) / (1 + df))."""

    sublinear: bool = True
    smooth: bool = True
    idf_power: Annotated[float, Meta(ge=0, le=4)] = 1.0

    def idf(self, df: Array, documents: int) -> Array:
        idf = 1 + np.log((1 + documents) / (1 + df)) if self.smooth else np.log(documents / df)
        return np.asarray(idf**self.idf_power)

    def term_weights(self, statistics: Statistics, terms: Array) -> Array:
        return self.idf(statistics.frequencies[terms], statistics.population)


def concentration(table: Contingency) -> Array:
    """E(t): 1 minus the entropy of a term's spread over the classes, as a share of the most that it can be."""
    shares = table.a / np.maximum(table.a.sum(axis=1, keepdims=True), 1)
    entropy = -(shares * np.log(np.where(shares > 0, shares, 1))).sum(axis=1)
    return np.asarray(np.clip(1 - entropy / np.log(max(shares.shape[1], 2)), 0, 1))


class EtfIdf(TfIdf, frozen=True):
    """TF-IDF times how strongly the term is concentrated in few classes."""

    sublinear: bool = False
    smooth: bool = False

    def term_weights(self, statistics: Statistics, terms: Array) -> Array:
        return np.asarray(super().term_weights(statistics, terms) * statistics.measure(terms, concentration))

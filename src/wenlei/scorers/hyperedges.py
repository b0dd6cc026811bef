"""Hyperedges: rules that need some terms to be present and others absent, and then speak for a label."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Offsets, Rows, ensure, expect, expect_offsets, offsets_of
from wenlei.bits import ONE, WORD, lowest_one
from wenlei.kernels import inner, kernel
from wenlei.scorers.scorer import NO_EVIDENCE, Names, Scorer

#: How the weights of a label's matching edges become its score.
#: votes: their share of all votes is its probability. logits: their sum, over the root of the text's terms, is its
#: logit. strongest: only the heaviest counts, and a label with none scores -1.
Tally = Literal["votes", "logits", "strongest"]

#: Fills the end of a row in a table of edges.
NO_VERTEX = np.iinfo(np.int32).min

_SHOWN_ABSENT = 3
_SHOWN_REASONS = 10
#: The share of the leader's votes that a label with none is given, so that its logarithm is finite.
_LEAST_VOTES = 1e-4


@inner
def _matching(holders: Array, vertices: Ints, first: int, last: int, documents: np.uint64) -> np.uint64:
    """Those of some 64 `documents` that an edge matches. `holders` has the bits of those that hold each feature."""
    for position in range(np.uint64(first), np.uint64(last)):
        sign = vertices[position] >> 31
        documents &= holders[np.uint32(vertices[position] ^ sign)] ^ np.uint64(sign)
        if not documents:
            break
    return documents


@kernel
def _tally(
    row_offsets: Offsets,
    columns: Ints,
    offsets: Offsets,
    vertices: Ints,
    labels: Ints,
    weights: Floats,
    strongest: bool,
    holders: Array,
    totals: Floats,
) -> None:
    for start in range(0, len(totals), WORD):
        stop, block = min(start + WORD, len(totals)), np.uint64(0)
        for document in range(start, stop):
            bit = ONE << np.uint64(document - start)
            block |= bit
            for entry in range(row_offsets[document], row_offsets[document + 1]):
                holders[columns[entry]] |= bit
        for edge in range(len(labels)):
            matched = _matching(holders, vertices, offsets[edge], offsets[edge + 1], block)
            while matched:
                cell = np.uint64(start + lowest_one(matched)), np.uint32(labels[edge])
                totals[cell] = max(totals[cell], weights[edge]) if strongest else totals[cell] + weights[edge]
                matched &= matched - ONE
        for entry in range(row_offsets[start], row_offsets[stop]):
            holders[columns[entry]] = 0


def logit_scale(vectors: Rows) -> Array:
    """What each document's summed weights are multiplied by, so that long texts are not surer than short ones."""
    return np.asarray(1 / np.sqrt(np.maximum(np.diff(vectors.offsets), 1)))


@dataclass(frozen=True, eq=False)
class Hyperedges(Scorer):
    """Edge e is `vertices[offsets[e] : offsets[e + 1]]`: a feature f that must be present, or ~f for one absent."""

    offsets: Offsets
    vertices: Ints
    labels: Ints
    weights: Floats  # above zero; among equals, the better edges come first
    label_count: int
    tally: Tally

    @staticmethod
    def of(table: Ints, labels: Array, weights: Array, label_count: int, tally: Tally) -> Hyperedges:
        """From a table with a row an edge, filled up with NO_VERTEX."""
        used = table != NO_VERTEX
        offsets = offsets_of(used.sum(axis=1))
        return Hyperedges(offsets, table[used], labels.astype(np.int32), weights.astype(np.float32), label_count, tally)

    def totals(self, vectors: Rows) -> Floats:
        """The weights of the matching edges, gathered by label: shape (documents, labels)."""
        totals = np.zeros((vectors.height, self.label_count), np.float32)
        edges = (self.offsets, self.vertices, self.labels, self.weights, self.tally == "strongest")
        _tally(vectors.offsets, vectors.columns, *edges, np.zeros(vectors.width, np.uint64), totals)
        return totals

    def score(self, vectors: Rows) -> Floats:
        totals = self.totals(vectors)
        top = totals.max(axis=1, keepdims=True)
        # Logits are shifted so that a label at least half as likely as the leader is above 0, as multi-label needs.
        if self.tally == "votes":
            scores = np.log(2 * np.maximum(totals / np.where(top, top, 1), _LEAST_VOTES))
        elif self.tally == "logits":
            scores = (totals - top) * logit_scale(vectors)[:, None] + np.log(2)
        else:
            scores = np.where(totals, totals, -1)
        return np.where(top, scores, NO_EVIDENCE).astype(np.float32)

    def reasons(self, vector: Rows, label: int, names: Names) -> list[str]:
        present = np.isin(np.maximum(self.vertices, ~self.vertices), vector.columns)
        broken = offsets_of(present != (self.vertices >= 0))[self.offsets]
        fired = np.flatnonzero((np.diff(broken) == 0) & (self.labels == label))
        families = self._families(fired)
        lines = [self._described(family, names) for family in families[:_SHOWN_REASONS]]
        return lines + [f"and {len(families) - len(lines):,} more rules"] * (len(families) > len(lines))

    def rules(self, names: Names, most: int) -> list[str]:
        families = self._families(np.arange(len(self.labels)))
        if self.tally != "strongest":  # as many for each label, so that a short list shows them all
            labels = self.labels[families[:, 0].astype(int)]
            families, labels = families[np.argsort(labels, kind="stable")], np.sort(labels)
            ranks = np.arange(len(labels)) - np.searchsorted(labels, labels)
            families = families[np.sort(np.argsort(ranks, kind="stable")[:most])]
        return [self._described(family, names) for family in families[:most]]

    def _families(self, edges: Array) -> Array:
        """A row for each family, the heaviest first: its heaviest edge, its size and its total weight.

        Drawn edges that differ only in their absent terms are a family, and read as one rule.
        """
        edges = keys = edges[np.argsort(-self.weights[edges], kind="stable")]
        if self.tally != "strongest":
            codes = np.random.default_rng(0).integers(2**63, size=self.vertices.max(initial=0) + 2)
            sums = offsets_of(codes[np.maximum(self.vertices, 0)] * (self.vertices >= 0))[self.offsets]
            keys = (np.diff(sums) + codes[-1] * self.labels)[edges]
        _, firsts, family_of, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        totals = np.bincount(family_of, self.weights[edges])
        return np.column_stack([edges[firsts], sizes, totals])[np.lexsort((firsts, -totals))]

    def _described(self, family: Array, names: Names) -> str:
        edge, size, weight = int(family[0]), int(family[1]), family[2]
        vertices, written = self.vertices[self.offsets[edge] : self.offsets[edge + 1]], self.tally == "strongest"
        present, absent = vertices[vertices >= 0], ~vertices[vertices < 0]
        shown = absent if written else absent[:_SHOWN_ABSENT]
        words = _quoted(names.features(present.tolist()))
        words += [f"-{word}" for word in _quoted(names.features(shown.tolist()))]
        words += [f"({len(absent) - len(shown)} more absent)"] * (len(absent) > len(shown))
        rule = f"{' '.join(words)} -> {names.labels[self.labels[edge]]}"
        return rule if written else f"{rule} (weight {weight:.3g}{f', with {size - 1:,} like it' * (size > 1)})"

    def check(self, features: int, labels: int) -> None:
        ensure(self.label_count == labels, "the rules have the wrong number of labels")
        expect(self.labels, np.int32, (None,), below=labels)
        expect(self.weights, np.float32, self.labels.shape)
        ensure(((self.weights > 0) & (self.weights < 1e20)).all(), "a rule's weight is out of range")
        expect(self.vertices, np.int32, (None,), low=-features, below=features)
        expect_offsets(self.offsets, len(self.labels), len(self.vertices))


def _quoted(words: Sequence[str]) -> list[str]:
    return [f'"{word}"' if " " in word or "|" in word or word.startswith("-") else word for word in words]

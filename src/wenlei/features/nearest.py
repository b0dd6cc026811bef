"""Exact similarities between vectors, and the nearest of them, through an inverted index."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from wenlei import parallel
from wenlei.arrays import Floats, Ints, Offsets, Rows, ensure, expect
from wenlei.features.lengths import row_sums
from wenlei.features.weighting import numbering
from wenlei.kernels import kernel
from wenlei.lanes import LANES, any_nonzero, load, maximum, splat, store

Similarity = Literal["dot", "cosine", "correlation"]
R = TypeVar("R")

#: Documents whose sums are held in registers at once.
_TILE = 4 * LANES
#: A feature in more than this share of the documents is quicker to add for all of them than to look up.
_COMMON = 1 / 8
#: Queries that share one pass over the common features.
_QUERIES = 16


@kernel
def _dot_products(
    offsets: Offsets,
    columns: Ints,
    values: Floats,
    starts: Offsets,
    documents: Ints,
    weights: Floats,
    place_of: Ints,
    tiles: Floats,
    products: Floats,
) -> None:
    """Fill a row of `products` for each query. `tiles` holds the common features, laid out [tile, place, document]."""
    queries, entries = len(offsets) - 1, offsets[-1] - offsets[0]
    ends, rows, factors = np.zeros(queries + 1, np.int64), np.empty(entries, np.int64), np.empty(entries, np.float32)
    for query in range(queries):
        end = ends[query]
        for entry in range(offsets[query], offsets[query + 1]):
            if place_of[columns[entry]] >= 0:
                rows[end], factors[end] = place_of[columns[entry]] * _TILE, values[entry]
                end += 1
        ends[query + 1] = end
    for tile in range(len(tiles)):
        for query in range(queries):
            a = b = c = d = splat(0)
            for common in range(np.uint64(ends[query]), np.uint64(ends[query + 1])):
                factor, at = splat(factors[common]), tile * tiles.shape[1] * _TILE + rows[common]
                a, b = a + factor * load(tiles, at), b + factor * load(tiles, at + LANES)
                c, d = c + factor * load(tiles, at + 2 * LANES), d + factor * load(tiles, at + 3 * LANES)
            at = query * products.shape[1] + tile * _TILE
            store(products, at, a)
            store(products, at + LANES, b)
            store(products, at + 2 * LANES, c)
            store(products, at + 3 * LANES, d)
    for query in range(queries):
        row = products[query]
        for entry in range(offsets[query], offsets[query + 1]):
            feature, value = columns[entry], values[entry]
            if place_of[feature] < 0:
                for posting in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                    row[np.uint32(documents[posting])] += value * weights[posting]


@kernel
def _keep_highest(products: Floats, size: int, found: Ints, highest: Floats) -> None:
    """The highest of each row's first `size` values, in order. The earlier of two equal values comes first."""
    last, zero = found.shape[1] - 1, splat(0)
    for query in range(len(found)):
        places, best = found[query], highest[query]
        for block in range(0, size, LANES):
            if not any_nonzero(maximum(load(products, query * products.shape[1] + block) - splat(best[last]), zero)):
                continue
            for document in range(block, min(block + LANES, size)):
                value, rank = products[query, document], last
                if value > best[last]:
                    while rank > 0 and value > best[rank - 1]:
                        places[rank], best[rank] = places[rank - 1], best[rank - 1]
                        rank -= 1
                    places[rank], best[rank] = document, value


@kernel
def _scale_postings(documents: Ints, weights: Floats, scales: Floats) -> None:
    for posting in range(len(weights)):
        weights[posting] *= scales[documents[posting]]


def _standards(vectors: Rows, similarity: Similarity) -> tuple[Floats, Floats]:
    """Numbers s and m such that the similarity of x and x' is s x · s' x' − m m'. Centring would make them dense."""
    centres = np.zeros(vectors.height, np.float32)
    if similarity == "dot":
        return np.ones_like(centres), centres
    squares = row_sums(vectors, 2)
    centres = row_sums(vectors) / np.sqrt(vectors.width) if similarity == "correlation" else centres
    spread = squares - centres**2
    scales = np.where(spread > 1e-6 * squares, 1 / np.sqrt(np.maximum(spread, 1e-30)), 0).astype(np.float32)
    return scales, (centres * scales).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Index:
    """Stored vectors, sparse or dense. Under cosine an empty vector, and under correlation a constant one, scores 0."""

    postings: Rows  # a row a feature: the documents that hold it, and its value in each
    centres: Floats
    similarity: Similarity

    @staticmethod
    def of(vectors: Rows, similarity: Similarity) -> Index:
        scales, centres = _standards(vectors, similarity)
        postings = Rows.of(vectors.to_scipy().T)
        _scale_postings(postings.columns, postings.values, scales)
        return Index(postings, centres, similarity)

    @property
    def size(self) -> int:
        """How many vectors it holds."""
        return len(self.centres)

    @cached_property
    def _common(self) -> tuple[Ints, Floats]:
        starts, documents, weights, _ = self.postings
        common = np.flatnonzero(np.diff(starts) > _COMMON * max(self.size, _TILE))
        place_of = numbering(common, self.postings.height)
        tiles = np.zeros((-(-self.size // _TILE), len(common), _TILE), np.float32)
        for place, feature in enumerate(common):
            span = slice(starts[feature], starts[feature + 1])
            tiles[documents[span] // _TILE, place, documents[span] % _TILE] = weights[span]
        return place_of, tiles

    def _each_group(self, queries: Rows, work: Callable[[slice, Floats], R]) -> list[R]:
        scales, centres = _standards(queries, self.similarity)
        offsets, columns, values = *queries[:2], queries.values * np.repeat(scales, np.diff(queries.offsets))
        place_of, tiles = self._common

        def run(span: slice) -> R:
            products = np.empty((span.stop - span.start, len(tiles) * _TILE), np.float32)
            group = offsets[span.start : span.stop + 1]
            _dot_products(group, columns, values, *self.postings[:3], place_of, tiles, products)
            if self.similarity == "correlation":
                products[:, : self.size] -= centres[span, None] * self.centres
            return work(span, products)

        return parallel.each(run, parallel.spans(queries.height, _QUERIES))

    def compare(self, queries: Rows, work: Callable[[slice, Floats], R]) -> list[R]:
        """`work(span, similarities)` for a few queries at a time, on every core. The shape is (span, size)."""
        return self._each_group(queries, lambda span, products: work(span, products[:, : self.size]))

    def nearest(self, queries: Rows, k: int) -> tuple[Ints, Floats]:
        """The stored vectors most like each query, best first, and their similarities: shape (queries, min(k, size)).

        A stored vector is among its own neighbours, though after any earlier copy of it.
        """
        shape = (queries.height, min(k, self.size))
        found, highest = np.zeros(shape, np.int32), np.full(shape, np.finfo(np.float32).min)
        self._each_group(queries, lambda span, products: _keep_highest(products, self.size, found[span], highest[span]))
        return found, highest

    def shares(self, query: Rows, document: int) -> Floats:
        """What each entry of one query adds to its dot product with one stored vector."""
        starts, documents, weights, _ = self.postings
        postings = np.flatnonzero(documents == document)
        stored = np.zeros(self.postings.height, np.float32)
        stored[np.searchsorted(starts, postings, side="right") - 1] = weights[postings]
        return np.asarray(query.values * stored[query.columns])

    def check(self, features: int) -> None:
        expect(self.centres, np.float32, (None,))
        ensure(self.size, "an index is empty")
        self.postings.check(features, self.size)

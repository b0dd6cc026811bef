"""Isomap, locally linear embedding and Laplacian eigenmaps.

Each lays out a sample of the training documents, the landmarks, by the graph of their nearest neighbours. Every
document, old or new, is then placed among its nearest landmarks.
"""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from wenlei import progress
from wenlei.arrays import Array, Floats, Ints, Rows, ensure, expect
from wenlei.features.dense import Dimensions, as_rows
from wenlei.features.lengths import row_sums
from wenlei.features.nearest import Index
from wenlei.features.reduction import Reducer, Reduction
from wenlei.fitting import scikit_learn

Neighbours = Annotated[int, Meta(ge=1, le=100)]

#: The share of its trace that is added to a neighbourhood's Gram matrix, which copies of a text would make singular.
_RIDGE = 1e-3
#: The share of the graph's weight that is spread over all pairs, so that no island takes a dimension for itself.
_BACKGROUND = 1e-2


@dataclass(frozen=True, eq=False)
class Landmarks(Reduction):
    """Places a vector at the mean of its nearest landmarks, each weighted by its squared cosine."""

    index: Index
    coordinates: Floats  # shape (landmarks, dimensions)
    neighbours: Neighbours
    unit_length: bool

    @property
    def width(self) -> int:
        return int(self.coordinates.shape[1])

    def apply(self, vectors: Rows) -> Rows:
        found, cosines = self.index.nearest(vectors, self.neighbours)
        weights = np.maximum(cosines, 0) ** 2
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), np.float32(1e-30))
        points = np.zeros((vectors.height, self.width), np.float32)
        for rank in range(found.shape[1]):
            points += weights[:, rank, None] * self.coordinates[found[:, rank]]
        return as_rows(points, self.unit_length)

    def check(self, features: int) -> None:
        self.index.check(features)
        expect(self.coordinates, np.float32, (self.index.size, None))
        ensure(self.width, "the landmarks have no coordinates")


class Graph(NamedTuple):
    cosines: Floats  # of every pair of landmarks
    neighbours: Ints  # each landmark's nearest others, shape (landmarks, k)

    @staticmethod
    def of(landmarks: Rows, index: Index, k: int) -> "Graph":
        cosines = np.concatenate(index.compare(landmarks, lambda _, similarities: similarities))
        found, _ = index.nearest(landmarks, k + 1)
        others = np.argsort(found == np.arange(index.size)[:, None], axis=1, kind="stable")[:, :-1]
        return Graph(cosines, np.take_along_axis(found, others, axis=1))

    def edge_cosines(self) -> Array:
        return np.take_along_axis(self.cosines, self.neighbours, axis=1).astype(np.float64)

    def matrix(self, weights: Array) -> Any:
        """A sparse matrix with a weight on each edge. An edge of weight 0 is no edge."""
        size, k = self.neighbours.shape
        matrix = Rows(np.arange(size + 1) * k, self.neighbours.flatten(), weights.flatten(), size).to_scipy()
        matrix.eliminate_zeros()
        return matrix


def _leading(matrix: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues of a symmetric matrix, which is overwritten, and their vectors; the largest first."""
    from scipy.linalg import eigh

    values, vectors = eigh(matrix.T, subset_by_index=(len(matrix) - count, len(matrix) - 1), overwrite_a=True)
    return values[::-1], vectors[:, ::-1]


class Manifold(Reducer, frozen=True):
    """A reduction that keeps neighbours together."""

    dimensions: Dimensions = 100
    neighbours: Neighbours = 15
    #: Time grows with the cube of the landmarks and memory with their square, so more documents are sampled.
    landmarks: Annotated[int, Meta(ge=2, le=10_000)] = 3000
    unit_length: bool = True

    def lay_out(self, graph: Graph, dimensions: int) -> Array:
        """The landmarks' coordinates, in any scale. There are fewer dimensions than landmarks."""
        raise NotImplementedError

    def fit(self, vectors: Rows, seed: int) -> Reduction:
        documents = np.flatnonzero(row_sums(vectors, 2))
        chosen = np.sort(np.random.default_rng(seed).permutation(documents)[: self.landmarks])
        landmarks = vectors.take(chosen if len(chosen) else np.zeros(1, np.int64))
        index, coordinates = Index.of(landmarks, "cosine"), np.ones((1, 1))
        if index.size > 1:
            with scikit_learn(), progress.task("Laying out landmarks"):
                graph = Graph.of(landmarks, index, self.neighbours)
                coordinates = self.lay_out(graph, min(self.dimensions, index.size - 1))
        coordinates /= np.sqrt(np.square(coordinates).sum() / index.size) or 1
        return Landmarks(index, coordinates.astype(np.float32, order="C"), self.neighbours, self.unit_length)


class Isomap(Manifold, frozen=True):
    """Isomap: keeps the distances along the neighbour graph."""

    def lay_out(self, graph: Graph, dimensions: int) -> Array:
        from scipy.sparse.csgraph import dijkstra

        cosines = graph.edge_cosines()
        chords = np.sqrt(np.maximum(2 - 2 * cosines, 1e-12))  # never 0, so that copies stay joined
        distances = dijkstra(graph.matrix(chords * (cosines > 0)), directed=False)
        apart = np.isinf(distances)
        distances[apart] = 0
        distances[apart] = max(distances.max(), np.sqrt(2))  # islands lie as far apart as anything does
        products = np.square(distances, out=distances)
        products *= -0.5
        for axis in (0, 1):
            products -= products.mean(axis=axis, keepdims=True)
        values, vectors = _leading(products, dimensions)
        return np.asarray(vectors * np.sqrt(np.maximum(values, 0)))


class Lle(Manifold, frozen=True):
    """Locally linear embedding: keeps each document the same mixture of its neighbours."""

    def lay_out(self, graph: Graph, dimensions: int) -> Array:
        from scipy.sparse import eye_array

        (size, k), near, cosines = graph.neighbours.shape, graph.neighbours, graph.edge_cosines()
        # The products of the steps from a landmark to its neighbours, all being of unit length.
        grams = 1 - cosines[:, :, None] - cosines[:, None, :] + graph.cosines[near[:, :, None], near[:, None, :]]
        grams += np.eye(k) * _RIDGE * np.maximum(np.trace(grams, axis1=1, axis2=2), 0.1)[:, None, None]
        mixtures = np.linalg.solve(grams, np.ones((size, k, 1)))[:, :, 0]
        residual = eye_array(size) - graph.matrix(mixtures / mixtures.sum(axis=1, keepdims=True))
        fit = -(residual.T @ residual).toarray()
        fit += np.trace(fit) / size  # sinks the constant vector, which would fit perfectly
        return _leading(fit, dimensions)[1]


class Laplacian(Manifold, frozen=True):
    """Laplacian eigenmaps: keeps neighbours close, the more so the more alike they are."""

    def lay_out(self, graph: Graph, dimensions: int) -> Array:
        edges = graph.matrix(np.maximum(graph.edge_cosines(), 0))
        weights = (edges + edges.T).toarray()
        weights += _BACKGROUND * (weights.mean() or 1)
        scales = 1 / np.sqrt(weights.sum(axis=1, keepdims=True))
        weights *= scales
        weights *= scales.T
        return np.asarray(_leading(weights, dimensions + 1)[1][:, 1:] * scales)  # the first is constant

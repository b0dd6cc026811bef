"""A radial basis function network: Gaussian nodes, each with a weight for every label."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Offsets, Rows, ensure, expect
from wenlei.features.lengths import unit_length
from wenlei.kernels import kernel
from wenlei.scorers.scorer import Names, Scorer

_SHOWN_TERMS = 6
_SHOWN_NODES = 5
_LARGEST = 1e9


@kernel
def _activate(
    offsets: Offsets,
    columns: Ints,
    values: Floats,
    centres: Floats,
    squares: Floats,
    widths: Floats,
    activations: Floats,
) -> None:
    for document in range(len(activations)):
        row, square = activations[document], np.float32(0)
        for entry in range(offsets[document], offsets[document + 1]):
            value, coordinates = values[entry], centres[columns[entry]]
            square += value * value
            for node in range(len(row)):
                row[node] += value * coordinates[node]
        for node in range(len(row)):
            row[node] = np.exp(-max(square - 2 * row[node] + squares[node], 0) / widths[node] ** 2)


@kernel
def _add_outputs(activations: Floats, weights: Floats, outputs: Floats) -> None:
    for document in range(len(outputs)):
        row = outputs[document]
        for node in range(len(weights)):
            activation, own = activations[document, node], weights[node]
            for label in range(len(row)):
                row[label] += activation * own[label]


@dataclass(frozen=True, eq=False)
class Profiles:
    """What an update remembers of each label's documents, a row a label."""

    holders: Rows  # how many of them hold each feature
    totals: Floats  # the sum of their values for it


@dataclass(frozen=True, eq=False)
class RbfNetwork(Scorer):
    """f(x) = bias + Σ weights[j] · exp(-‖x - centres[:, j]‖² / widths[j]²), near 1 for x's label and 0 for others."""

    centres: Floats  # shape (features, nodes)
    widths: Floats
    weights: Floats  # shape (nodes, labels)
    bias: Floats
    radius: float  # within which a sample moves a node, for updates
    profiles: Profiles | None = None

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray(np.einsum("fn,fn->n", self.centres, self.centres))

    def activations(self, vectors: Rows) -> Floats:
        """Shape (documents, nodes)."""
        activations = np.zeros((vectors.height, len(self.widths)), np.float32)
        _activate(*unit_length(vectors)[:3], self.centres, self._squares, self.widths, activations)
        return activations

    def outputs(self, vectors: Rows) -> Floats:
        outputs = np.tile(self.bias, (vectors.height, 1))
        _add_outputs(self.activations(vectors), self.weights, outputs)
        return outputs

    def score(self, vectors: Rows) -> Floats:
        """f(x) - ½, which is above zero for a label that applies."""
        return self.outputs(vectors) - np.float32(0.5)

    def widened(self, features: int, labels: int) -> RbfNetwork:
        """The same network on more features, with outputs of zero for more labels."""
        more_features, more_labels = (0, features - len(self.centres)), (0, labels - len(self.bias))
        centres, weights = np.pad(self.centres, (more_features, (0, 0))), np.pad(self.weights, ((0, 0), more_labels))
        return RbfNetwork(centres, self.widths, weights, np.pad(self.bias, more_labels), self.radius)

    def plus(self, other: RbfNetwork) -> RbfNetwork:
        """The network whose outputs are the sum of the two."""
        centres, widths = np.hstack([self.centres, other.centres]), np.append(self.widths, other.widths)
        weights = np.vstack([self.weights, other.weights])
        return RbfNetwork(np.ascontiguousarray(centres), widths, weights, self.bias + other.bias, self.radius)

    def reasons(self, vector: Rows, label: int, names: Names) -> list[str]:
        # The nodes are wide, and answer every text a little. What tells is how much more they answer this one.
        activations, unrelated = self.activations(vector)[0], np.exp(-(1 + self._squares) / self.widths**2)
        pushes = (activations - unrelated) * self.weights[:, label]
        lines = []
        for node in _largest(pushes, _SHOWN_NODES):
            shared = vector.columns[_largest(vector.values * self.centres[vector.columns, node], _SHOWN_TERMS)]
            through = f", through {' '.join(names.features(shared.tolist()))}" * bool(len(shared))
            lines.append(
                f"node {node + 1} adds {pushes[node]:.2f} at an activation of {activations[node]:.2f}{through}"
            )
        return lines

    def rules(self, names: Names, most: int) -> list[str]:
        labels, strengths = self.weights.argmax(axis=1), self.weights.max(axis=1)
        return [
            f"node {node + 1}, near {' '.join(names.features(_largest(self.centres[:, node], _SHOWN_TERMS).tolist()))}"
            f" -> {names.labels[labels[node]]} (weight {strengths[node]:.2f})"
            for node in _largest(strengths, most)
        ]

    def check(self, features: int, labels: int) -> None:
        expect(self.widths, np.float32, (None,))
        expect(self.centres, np.float32, (features, len(self.widths)))
        expect(self.weights, np.float32, (len(self.widths), labels))
        expect(self.bias, np.float32, (labels,))
        ensure(len(self.widths) and min(self.widths.min(), self.radius) > 1 / _LARGEST, "a node has no width")
        numbers = (self.centres, self.widths, self.weights, self.bias, self.radius)
        ensure(all(np.abs(part).max(initial=0) < _LARGEST for part in numbers), "a node is out of range")
        if self.profiles:
            holders = self.profiles.holders
            holders.check(labels, features)
            expect(self.profiles.totals, np.float32, holders.values.shape)
            ensure(len(holders.values) and (holders.values >= 1).all(), "a label's profile is out of range")


def _largest(values: Array, most: int) -> Array:
    """The places of the largest values above zero, in order."""
    order = np.argsort(-values, kind="stable")[:most]
    return order[values[order] > 0]

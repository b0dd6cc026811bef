"""Decision trees whose leaves' values are added up: one tree, a bag of them or a boosted sequence."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Offsets, Rows, ensure, expect
from wenlei.kernels import inner, kernel
from wenlei.scorers.scorer import Names, Scorer

LEAF = -1

_SHOWN = 5


@inner
def _leaf(node: int, vector: Floats, features: Ints, thresholds: Floats, children: Ints) -> int:
    while features[node] != LEAF:
        node = children[node, 1] if vector[features[node]] > thresholds[node] else children[node, 0]
    return node


@kernel
def _find_leaves(
    offsets: Offsets,
    columns: Ints,
    values: Floats,
    width: int,
    roots: Ints,
    features: Ints,
    thresholds: Floats,
    children: Ints,
) -> Ints:
    leaves, vector = np.empty((len(offsets) - 1, len(roots)), np.int32), np.zeros(width, np.float32)
    for document in range(len(leaves)):
        for entry in range(offsets[document], offsets[document + 1]):
            vector[columns[entry]] = values[entry]
        for tree in range(len(roots)):
            leaves[document, tree] = _leaf(roots[tree], vector, features, thresholds, children)
        for entry in range(offsets[document], offsets[document + 1]):
            vector[columns[entry]] = 0
    return leaves


@kernel
def _add_leaves(leaves: Ints, starts: Offsets, labels: Ints, amounts: Floats, scores: Floats) -> None:
    for document in range(len(leaves)):
        for leaf in leaves[document]:
            for entry in range(starts[leaf], starts[leaf + 1]):
                scores[document, labels[entry]] += amounts[entry]


@dataclass(frozen=True, eq=False)
class Trees(Scorer):
    """The nodes of every tree in one list, in which a child always comes after its parent."""

    roots: Ints
    features: Ints  # what each node tests, or LEAF
    thresholds: Floats
    children: Ints  # shape (nodes, 2): where a value up to the threshold leads, and where a higher one does
    values: Rows  # a row a node: what a leaf adds to the labels' scores
    sizes: Ints  # the training texts that reached each node
    boolean: bool  # whether the tests only ask if a term occurs

    def _leaves(self, vectors: Rows) -> Ints:
        return _find_leaves(*vectors, self.roots, self.features, self.thresholds, self.children)

    def score(self, vectors: Rows) -> Floats:
        scores = np.zeros((vectors.height, self.values.width), np.float32)
        _add_leaves(self._leaves(vectors), *self.values[:3], scores)
        return scores

    def reasons(self, vector: Rows, label: int, names: Names) -> list[str]:
        """The paths through the trees that do most for the label."""
        leaves = self._leaves(vector)[0]
        amounts = np.array([self._amounts(leaf)[label] for leaf in leaves])
        strongest = np.argsort(-amounts, kind="stable")[:_SHOWN]
        return list(self._as_rules(leaves[strongest[amounts[strongest] > 0]], names))

    def rules(self, names: Names, most: int) -> list[str]:
        """A lone tree's leaves, those with the most training texts first."""
        if len(self.roots) > 1:
            return []
        leaves = np.flatnonzero(self.features == LEAF)
        return list(self._as_rules(leaves[np.argsort(-self.sizes[leaves], kind="stable")[:most]], names))

    def _amounts(self, leaf: int) -> Floats:
        span = slice(*self.values.offsets[leaf : leaf + 2])
        return np.bincount(self.values.columns[span], self.values.values[span], self.values.width).astype(np.float32)

    def _as_rules(self, leaves: Array, names: Names) -> Iterator[str]:
        parents = np.full(len(self.features), -1)
        branching = np.flatnonzero(self.features != LEAF)
        parents[self.children[branching]] = branching[:, None]
        for leaf in leaves:
            tests: tuple[list[int], list[int]] = [], []  # those that failed, and those that passed
            node = leaf
            while (parent := parents[node]) >= 0:
                tests[int(self.children[parent, 1] == node)].append(parent)
                node = parent
            failed, conditions = tests[0][::-1], self._tests(tests[1][::-1], names)
            if failed:
                rest = f" and {len(failed) - _SHOWN:,} more" if len(failed) > _SHOWN else ""
                listed = ", ".join(self._tests(failed[:_SHOWN], names))
                conditions.append(f"none of ({listed}{rest})" if len(failed) > 1 else f"not {listed}")
            label = names.labels[int(self._amounts(leaf).argmax())]
            yield f"if {' and '.join(conditions) or 'any text'} then {label} (texts: {self.sizes[leaf]:,})"

    def _tests(self, nodes: list[int], names: Names) -> list[str]:
        terms = [f'"{term}"' for term in names.features(self.features[nodes].tolist())]
        if self.boolean:
            return terms
        return [f"{term} > {threshold:.3g}" for term, threshold in zip(terms, self.thresholds[nodes], strict=True)]

    def check(self, features: int, labels: int) -> None:
        expect(self.features, np.int32, (None,), low=LEAF, below=features)
        nodes = len(self.features)
        expect(self.roots, np.int32, (None,), below=nodes)
        expect(self.thresholds, np.float32, (nodes,))
        expect(self.children, np.int32, (nodes, 2), below=nodes)
        expect(self.sizes, np.int32, (nodes,))
        self.values.check(nodes, labels)
        branching = np.flatnonzero(self.features != LEAF)
        ensure((self.children[branching] > branching[:, None]).all(), "a tree has a loop")
        entered = np.concatenate([self.roots, self.children[branching].ravel()])
        ensure(len(self.roots) and len(np.unique(entered)) == len(entered), "trees share a node")

"""scikit-learn's trees as the arrays of a scorer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Rows, offsets_of
from wenlei.learners.learner import Task
from wenlei.scorers.trees import LEAF, Trees


class Exported(NamedTuple):
    features: Ints
    thresholds: Floats
    children: Ints
    sizes: Ints
    values: Rows


def exported(estimator: Any, values: Array) -> Exported:
    """A fitted tree, given what each node would add to the labels' scores, shape (nodes, labels)."""
    from scipy.sparse import csr_array

    tree = estimator.tree_
    leaves = tree.children_left < 0
    thresholds = tree.threshold.astype(np.float32)
    # Rounding down keeps each 32-bit value on the side of the threshold where it was.
    thresholds = np.where(thresholds > tree.threshold, np.nextafter(thresholds, np.float32(-np.inf)), thresholds)
    return Exported(
        np.where(leaves, LEAF, tree.feature).astype(np.int32),
        thresholds,
        np.column_stack([tree.children_left, tree.children_right]).clip(0).astype(np.int32),
        tree.n_node_samples.astype(np.int32),
        Rows.of(csr_array(np.multiply(values, leaves[:, None], dtype=np.float32))),
    )


def joined(trees: Sequence[Exported], task: Task) -> Trees:
    roots = offsets_of(np.array([len(tree.features) for tree in trees]))[:-1].astype(np.int32)
    return Trees(
        roots,
        np.concatenate([tree.features for tree in trees]),
        np.concatenate([tree.thresholds for tree in trees]),
        np.concatenate([tree.children + root for tree, root in zip(trees, roots, strict=True)]),
        Rows.stacked([tree.values for tree in trees]),
        np.concatenate([tree.sizes for tree in trees]),
        boolean=bool((task.vectors.values == 1).all()),
    )

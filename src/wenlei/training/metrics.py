"""Precision, recall, F1 and accuracy, with intervals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from wenlei.arrays import Array, Rows, offsets_of
from wenlei.features.targets import Targets
from wenlei.model.labels import Label, Labels

_Z95 = 1.96
_RESAMPLES = 200
_BINS = 15


class ClassScore(msgspec.Struct, frozen=True):
    label: Label | bool
    precision: float
    recall: float
    f1: float
    support: int


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """Scores as fractions. No answer counts as a wrong one; multi-label accuracy needs the whole set right."""

    documents: int
    labels: list[Label | bool]
    accuracy: float
    macro_f1: float
    micro_f1: float
    macro_precision: float
    macro_recall: float
    micro_precision: float
    micro_recall: float
    intervals: dict[str, tuple[float, float]]  # 95%, for accuracy, macro_f1 and micro_f1
    answered: float  # the share of texts that got a label
    calibration_error: float  # the mean gap between confidence and the share right
    classes: list[ClassScore]
    levels: list[dict[str, float]] = []  # for hierarchical labels, from the top level down
    unseen: list[Label | bool] = []  # true labels that the model does not have
    method: str = "test set"

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))


def _ratio(part: Any, whole: Any) -> Array:
    return np.asarray(part / np.maximum(whole, 1e-12))


def f1_scores(hits: Array, given: Array, true: Array) -> tuple[Array, Array]:
    """Macro and micro F1 from counts whose last axis is the labels. The macro mean is over labels that occur."""
    macro = _ratio(_ratio(2 * hits, given + true).sum(axis=-1), (given + true > 0).sum(axis=-1))
    return macro, _ratio(2 * hits.sum(axis=-1), (given + true).sum(axis=-1))


def wilson(right: Any, total: Any, z: float = _Z95) -> tuple[Array, Array]:
    """Wilson's interval for a share."""
    centre = (right + z * z / 2) / (total + z * z)
    margin = z * np.sqrt(right * (total - right) / total + z * z / 4) / (total + z * z)
    return np.clip(centre - margin, 0, 1), np.clip(centre + margin, 0, 1)


def are_right(given: Rows, truth: Targets) -> Array:
    """Whether each label given is one of its document's own."""
    if not truth.multilabel:
        return np.asarray(given.columns == truth.classes[given.owners()])
    width = np.int64(max(given.width, truth.labels))
    return np.isin(given.owners() * width + given.columns, truth.owners * width + truth.rows.columns)


def reliability(confidences: Array, right: Array) -> tuple[Array, Array, Array]:
    """In equal bins of confidence: how many answers, their mean confidence, and the share that are right."""
    bins = np.minimum((confidences * _BINS).astype(int), _BINS - 1)
    counts = np.bincount(bins, minlength=_BINS)
    return (
        counts,
        _ratio(np.bincount(bins, confidences, _BINS), counts),
        _ratio(np.bincount(bins, right, _BINS), counts),
    )


def dealt(documents: int, parts: int) -> Array:
    """A part for each document, at random but always the same."""
    return np.random.default_rng(0).permutation(documents) % parts


def _counts(given: Rows, right: Array, truth: Targets, width: int, parts: int = 1) -> list[Array]:
    """Hits, answers and true labels, each of shape (parts, width), with the documents dealt at random into parts."""
    part = dealt(given.height, parts) * width
    said, true = part[given.owners()] + given.columns, part[truth.owners] + truth.rows.columns
    return [np.bincount(cells, minlength=parts * width).reshape(parts, width) for cells in (said[right], said, true)]


def _exact(given: Rows, right: Array, truth: Targets) -> int:
    hits = np.bincount(given.owners()[right], minlength=given.height)
    return int(np.count_nonzero((hits == np.diff(given.offsets)) & (hits == np.diff(truth.rows.offsets))))


def headline(given: Rows, truth: Targets) -> dict[str, float]:
    """Accuracy, macro F1 and micro F1 alone."""
    right = are_right(given, truth)
    macro, micro = f1_scores(*_counts(given, right, truth, max(given.width, truth.labels)))
    return {"accuracy": _exact(given, right, truth) / given.height, "macro_f1": macro.item(), "micro_f1": micro.item()}


def _at_level(rows: Rows, ancestors: Array) -> Rows:
    """Each label replaced by its ancestor, once a document."""
    merged = Rows(rows.offsets, ancestors[rows.columns], np.ones_like(rows.values), ancestors.max() + 1).to_scipy()
    merged.sum_duplicates()
    return Rows.of(merged)


def _only(rows: Rows, kept: Array) -> Rows:
    offsets = offsets_of(np.bincount(rows.owners()[kept], minlength=rows.height))
    return Rows(offsets, rows.columns[kept], rows.values[kept], rows.width)


def _by_level(given: Rows, truth: Targets, paths: list[list[str]]) -> tuple[list[dict[str, float]], Rows]:
    """The scores at each level, and the answers that count at the last.

    An answer that rightly fell back to an ancestor is, at the levels below, no answer rather than a wrong one.
    """
    levels, depths = [], np.array([len(path) - 1 for path in paths])
    counted = np.ones(len(given.columns), bool)
    exact = are_right(given, truth)
    for depth in range(depths.max() + 1):
        steps = [path[min(depth, len(path) - 1)] for path in paths]
        ancestors = np.unique(steps, return_inverse=True)[1].astype(np.int32)
        true, kept = Targets(_at_level(truth.rows, ancestors), truth.multilabel), _only(given, counted)
        levels.append({"level": depth + 1, **headline(_at_level(kept, ancestors), true)})
        right_here = are_right(given._replace(columns=ancestors[given.columns]), true)
        counted &= exact | ~right_here | (depths[given.columns] != depth)
    return levels, kept


def evaluate(
    given: Rows, truth: Targets, names: Sequence[Label], labels: Labels, method: str = "test set"
) -> Evaluation:
    """Score the labels `given` against the `truth`. Both number them as `names`, which begin with `labels.answers`."""
    answered, levels = int(np.count_nonzero(np.diff(given.offsets))), list[dict[str, float]]()
    if labels.separator:
        levels, given = _by_level(given, truth, [labels.path(str(name)) for name in names])
    right, documents = are_right(given, truth), given.height
    parts = min(documents, _RESAMPLES)
    counts = _counts(given, right, truth, len(names), parts)
    resampled = np.random.default_rng(0).multinomial(parts, np.full(parts, 1 / parts), _RESAMPLES).astype(float)
    totals = (np.einsum("rp,pl->rl", resampled, count) for count in counts)  # BLAS would leave its threads spinning
    bootstrap = np.quantile(f1_scores(*totals), [0.025, 0.975], axis=1).T.tolist()
    hits, said, true = (count.sum(axis=0) for count in counts)
    occurring = np.flatnonzero(said + true).tolist()
    precision, recall, f1 = _ratio(hits, said), _ratio(hits, true), _ratio(2 * hits, said + true)
    in_bin, confidence, share_right = reliability(given.values, right)
    scores = headline(given, truth)
    low, high = wilson(scores["accuracy"] * documents, documents)
    return Evaluation(
        documents=documents,
        labels=[names[label] for label in occurring],
        accuracy=scores["accuracy"],
        macro_f1=scores["macro_f1"],
        micro_f1=scores["micro_f1"],
        macro_precision=float(_ratio(precision.sum(), len(occurring))),
        macro_recall=float(_ratio(recall.sum(), len(occurring))),
        micro_precision=float(_ratio(hits.sum(), said.sum())),
        micro_recall=float(_ratio(hits.sum(), true.sum())),
        intervals={
            "accuracy": (float(low), float(high)),
            "macro_f1": tuple(bootstrap[0]),
            "micro_f1": tuple(bootstrap[1]),
        },
        answered=answered / documents,
        calibration_error=float(_ratio(in_bin @ np.abs(confidence - share_right), in_bin.sum())),
        classes=[
            ClassScore(names[label], float(precision[label]), float(recall[label]), float(f1[label]), int(true[label]))
            for label in occurring
        ],
        levels=levels,
        unseen=[names[label] for label in occurring if label >= len(labels.answers)],
        method=method,
    )

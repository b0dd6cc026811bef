"""The `decide` stage: scores to probabilities, and probabilities to the labels that are given."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from wenlei.arrays import Array, Floats, Rows, ensure, expect, offsets_of
from wenlei.kernels import kernel
from wenlei.model.ensemble import Scores
from wenlei.model.labels import Labels

#: Trust in a text falls from full to none as its share of known terms falls this far below the usual least.
_FAMILIARITY_RAMP = 0.8
#: So that the least trusted text still ranks its labels.
_LEAST_TRUST = 1e-3


@kernel
def _softmax_rows(scores: Floats, sharpness: float, probabilities: Floats, top: Floats) -> None:
    for document in range(len(scores)):
        highest, total = scores[document, 0], np.float32(0)
        for label in range(scores.shape[1]):
            highest = max(highest, scores[document, label])
        for label in range(scores.shape[1]):
            probabilities[document, label] = np.exp((scores[document, label] - highest) * np.float32(sharpness))
            total += probabilities[document, label]
        top[document] = 1 / total
        for label in range(scores.shape[1]):
            probabilities[document, label] /= total


@kernel
def _move_top(probabilities: Floats, top: Floats, wanted: Floats) -> None:
    """Bring each row's highest probability to `wanted`, keeping the row's order and sum."""
    even = 1 / probabilities.shape[1]
    for document in range(len(probabilities)):
        row, leader = probabilities[document], 0
        if wanted[document] < top[document]:  # mix with the even distribution
            kept = max((wanted[document] - even) / max(top[document] - even, 1e-9), _LEAST_TRUST)
            for label in range(len(row)):
                row[label] = kept * row[label] + (1 - kept) * even
        elif wanted[document] > top[document]:  # take from the others in proportion
            for label in range(len(row)):
                leader = label if row[label] > row[leader] else leader
            for label in range(len(row)):
                row[label] *= (1 - wanted[document]) / (1 - top[document])
            row[leader] = wanted[document]


def tempered(scores: Floats, sharpness: float) -> tuple[Floats, Floats]:
    """The softmax of `scores` times `sharpness`, and each row's highest value."""
    probabilities, top = np.empty_like(scores), np.empty(len(scores), np.float32)
    _softmax_rows(scores, float(sharpness), probabilities, top)
    return probabilities, top


def label_evidence(scores: Floats) -> list[Array]:
    """What a multi-label logit is a weighted sum of: the score, its gap to the best, whether it is the best, and 1."""
    gap = scores - scores.max(axis=1, keepdims=True)
    return [scores, gap, gap == 0, np.ones((1, 1), np.float32)]


def _no_knots() -> Floats:
    return np.empty((2, 0), np.float32)


@dataclass(frozen=True, eq=False)
class Decision:
    priors: Floats
    #: Single-label: the first turns scores into logits. Multi-label: the weights of `label_evidence`.
    slopes: tuple[float, float, float, float]
    calibrated: bool = False
    #: Single-label: the top probability, and the share of such answers that are right, shape (2, knots).
    knots: Floats = field(default_factory=_no_knots)
    #: Nearly all held-out texts had at least this share of known terms.
    usual_known: float = 0.0
    #: Multi-label: the probability at which a label is given.
    threshold: float = 0.5
    #: Answers below this are withheld, unless the caller says otherwise.
    min_confidence: float = 0.0

    def probabilities(self, scores: Scores, multilabel: bool) -> Floats:
        """Shape (documents, labels). A document with no evidence gets the priors."""
        trust = np.ones_like(scores.known)
        if self.usual_known:
            ramp = (scores.known / self.usual_known - _FAMILIARITY_RAMP) / (1 - _FAMILIARITY_RAMP)
            trust = np.clip(ramp, _LEAST_TRUST, 1)
        if multilabel:
            logits = sum(
                np.float32(slope) * part for slope, part in zip(self.slopes, label_evidence(scores.values), strict=True)
            )
            probabilities = np.asarray(trust[:, None] / (1 + np.exp(-np.maximum(logits, -80))), np.float32)
        else:
            probabilities, top = tempered(scores.values, self.slopes[0])
            if self.calibrated or self.usual_known:
                even = 1 / len(self.priors)
                right = np.interp(top, *self.knots) if self.knots.size else top
                _move_top(probabilities, top, (even + trust * (right - even)).astype(np.float32))
        probabilities[scores.known == 0] = self.priors
        return probabilities

    def choose(self, scores: Scores, probabilities: Floats, labels: Labels, min_confidence: float) -> Rows:
        """The answers given for each document (columns of `labels.answers`), with their confidences, best first."""
        if labels.multilabel:
            documents, chosen = np.nonzero((probabilities >= self.threshold) & (scores.known > 0)[:, None])
        else:
            documents = np.flatnonzero(scores.known)
            chosen = scores.values.argmax(axis=1)[documents]
        confidences = probabilities[documents, chosen]
        if min_confidence and labels.separator:
            documents, chosen, confidences = _fall_back(probabilities, documents, chosen, labels, min_confidence)
        kept = np.flatnonzero(confidences >= np.float32(min_confidence))
        if labels.multilabel:
            kept = kept[np.lexsort((-confidences[kept], documents[kept]))]
        offsets = offsets_of(np.bincount(documents[kept], minlength=len(probabilities)))
        return Rows(offsets, chosen[kept].astype(np.int32), confidences[kept], len(labels.answers))

    def check(self, labels: int) -> None:
        expect(self.priors, np.float32, (labels,))
        expect(self.knots, np.float32, (2, None))
        shares = np.concatenate([self.priors, *self.knots, [self.usual_known, self.threshold, self.min_confidence]])
        ensure(((shares >= 0) & (shares <= 1)).all(), "a probability is out of range")
        ensure(self.slopes[0] >= 0 and np.abs(self.slopes).max() < 1e9, "its calibration is out of range")


def _fall_back(
    probabilities: Floats, documents: Array, chosen: Array, labels: Labels, min_confidence: float
) -> tuple[Array, Array, Floats]:
    """Move each doubtful label up to its nearest ancestor that is sure enough. That is given once, if at all."""
    answers, confidences = chosen.copy(), probabilities[documents, chosen]
    for height in range(1, labels.lineage.shape[1]):
        doubtful = np.flatnonzero(confidences < np.float32(min_confidence))
        answers[doubtful] = labels.lineage[chosen[doubtful], height]
        below = (labels.lineage == answers[doubtful, None, None]).any(axis=2) * probabilities[documents[doubtful]]
        confidences[doubtful] = 1 - (1 - below).prod(axis=1) if labels.multilabel else below.sum(axis=1).clip(max=1)
    lineage, first_key = labels.lineage[chosen], documents * len(labels.answers)
    above = np.logical_or.accumulate(lineage == answers[:, None], axis=1) & (lineage != answers[:, None])
    keys, firsts = np.unique(first_key + answers, return_index=True)
    kept = firsts[~np.isin(keys, (first_key[:, None] + lineage)[above])]  # a child that is given implies its parents
    return documents[kept], answers[kept], confidences[kept]

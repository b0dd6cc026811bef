"""Choosing among candidates by their held-out scores, without flattering the one that is chosen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Floats
from wenlei.features.targets import Targets
from wenlei.model.recipe import Metric
from wenlei.training.metrics import dealt, f1_scores

_PARTS = 10
#: A near miss counts in part, over this share of the usual lead. That takes much of the noise out of a comparison.
_SOFTNESS = 0.1


class Choice(NamedTuple):
    best: int
    #: Each part of the documents scored by the candidate that the other parts chose, on the scale of the best.
    scores: Floats


def _step(leads: Array, usual: float) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(leads / (2 * _SOFTNESS * max(usual, 1e-6))))


def _soft_answers(scores: Floats, truth: Targets) -> Floats:
    """How far each label is given to each document, from 0 to 1, whatever the scale of the scores."""
    if truth.multilabel:  # give as many labels as there really are, favouring each document's best
        scores = scores - scores.max(axis=1, keepdims=True) / 2
        sample = np.sort(scores[:: 1 + scores.size // 100_000], axis=None)[::-1]
        given = sample[: max(1, round(len(sample) * truth.sizes.sum() / scores.size))]
        return _step(scores - given[-1], (given.mean() - given[-1]) / 4)
    rows, first, others = np.arange(len(scores)), scores.argmax(axis=1), scores.copy()
    others[rows, first] = -np.inf
    second, answers = others.argmax(axis=1), np.zeros_like(scores)
    leads = scores[rows, first] - scores[rows, second]
    answers[rows, first] = _step(leads, float(np.median(leads)))
    answers[rows, second] = 1 - answers[rows, first]
    return answers


def choose(candidates: int, scores_of: Callable[[int], Floats], truth: Targets, metric: Metric) -> Choice:
    """The best of the candidates, of which the first is the default."""
    parts = min(_PARTS, truth.documents)
    part = dealt(truth.documents, parts)
    members = [np.flatnonzero(part == index) for index in range(parts)]
    cells = part[truth.owners] * truth.labels + truth.rows.columns

    def tally(amounts: Array | None) -> Array:
        return np.bincount(cells, amounts, parts * truth.labels).reshape(parts, -1)

    def quality(candidate: int) -> Array:
        """The metric without each part in turn."""
        answers = _soft_answers(scores_of(candidate), truth)
        said = np.stack([answers[rows].sum(axis=0) for rows in members]) * (
            truth.sizes > 0 if metric == "macro-f1" else 1
        )
        counts = (tally(answers[truth.owners, truth.rows.columns]), said, tally(None))
        return f1_scores(*(count.sum(axis=0) - count for count in counts))[metric != "macro-f1"]

    qualities = np.array(parallel.each(quality, range(candidates)))
    gains = qualities - qualities[0]
    errors = np.sqrt(parts - 1) * gains.std(axis=1, keepdims=True)  # the jackknife's standard error
    gains -= (0.4 + 15 / np.sqrt(truth.documents)) * errors  # among many candidates, one is lucky on few documents
    best, picks = int(gains.mean(axis=1).argmax()), gains.argmax(axis=0)
    chosen = scores_of(best)
    scores = chosen.copy()
    for other in set(picks.tolist()) - {best}:
        rival, rows = scores_of(other), picks[part] == other
        scores[rows] = (rival[rows] - rival.mean()) * (chosen.std() / max(rival.std(), 1e-9)) + chosen.mean()
    return Choice(best, scores)

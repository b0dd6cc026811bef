"""Choosing the weights of a blend's members from their held-out scores."""

from collections.abc import Sequence

import numpy as np

from wenlei.arrays import Array, Offsets
from wenlei.features.targets import Targets
from wenlei.model.ensemble import Scores, combined
from wenlei.training.dataset import Dataset
from wenlei.training.folds import FOLDS

#: More held-out scores than this would not move a few weights.
_MOST_CELLS = 1 << 18
#: A member keeps this share of its usual weight, so that it still ranks the labels where it alone has evidence.
_LEAST_SHARE = 1e-3


def blend(
    parts: Sequence[Scores], usual: Sequence[float], data: Dataset, held_out: Offsets
) -> tuple[list[float], Scores]:
    """The members' weights, and blended scores of `held_out` in which no document has helped to choose its weights.

    `usual` holds the weights that turn each member's scores into logits. A few documents move them only a little.
    """
    if len(parts) == 1:
        return list(usual), parts[0]
    logits = np.stack(
        [part.values * weight * (part.known[:, None] > 0) for part, weight in zip(parts, usual, strict=True)],
        dtype=np.float32,
    )
    truth = data.targets.take(held_out)

    def weights(rows: Array) -> list[float]:
        rows = rows[:: max(1, len(rows) * truth.labels // _MOST_CELLS)]
        return list((_likeliest_shares(logits[:, rows], truth.take(rows)) * usual).tolist())

    scores = combined(parts, usual, "blend")
    piles = data.groups[held_out] % FOLDS  # copies of a text stay together
    for pile in np.unique(piles):
        inside = piles == pile
        chosen = weights(np.flatnonzero(~inside))
        scores.values[inside] = combined([part.take(inside) for part in parts], chosen, "blend").values
    return weights(np.arange(len(held_out))), scores


def _likeliest_shares(logits: Array, truth: Targets) -> Array:
    """The factors on `logits` (members, documents, labels) whose sum best predicts the truth, under a N(1, 1) prior."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    true = truth.dense()
    counts = true.sum(axis=1, keepdims=True)
    logits = logits.astype(float)

    def loss(shares: Array) -> tuple[float, Array]:
        log_chances, pull = log_softmax(np.einsum("m,mdl->dl", shares, logits), axis=1), shares - 1
        slope = np.einsum("mdl,dl->m", logits, counts * np.exp(log_chances) - true)
        return pull @ pull / 2 - log_chances[true].sum(), pull + slope

    start = np.ones(len(logits))
    return np.asarray(minimize(loss, start, jac=True, bounds=[(_LEAST_SHARE, None)] * len(start), tol=1e-6).x)

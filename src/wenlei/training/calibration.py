"""Fitting the decision to held-out scores: confidence that means what it says, and the thresholds."""

from dataclasses import replace

import numpy as np

from wenlei.arrays import Array, Floats, Rows
from wenlei.features.targets import Targets
from wenlei.model.decision import Decision, label_evidence, tempered
from wenlei.model.ensemble import Scores
from wenlei.training.metrics import are_right, wilson

#: With fewer held-out texts, a fitted confidence would be mostly noise.
_FEWEST = 10
_TEXTS_A_KNOT = 150
_MOST_CELLS = 1 << 18
#: The share of genuine texts that may look unfamiliar.
_UNUSUAL = 0.01
#: The precision bound is one-sided, at 90%.
_Z = 1.28


def uncalibrated(priors: Array, sharpness: float, relative: bool = False) -> Decision:
    """Several labels apply where their scores are positive; or, if scores are only `relative`, near the best."""
    return Decision(priors.astype(np.float32), (0.0, sharpness, 0.0, 1.0) if relative else (sharpness, 0.0, 0.0, 0.0))


def calibrated(start: Decision, scores: Scores, truth: Targets) -> Decision:
    evidenced = np.flatnonzero(scores.known)
    if len(evidenced) < _FEWEST:
        return start
    scores, truth = scores.take(evidenced), truth.take(evidenced)
    decision = replace(start, calibrated=True, usual_known=float(np.quantile(scores.known, _UNUSUAL)))
    if truth.multilabel:
        decision = replace(decision, slopes=_label_slopes(scores.values, truth, max(start.slopes[:2])))
        return replace(decision, threshold=_best_threshold(decision.probabilities(scores, True), truth))
    sharpness = best_sharpness(scores.values, truth.classes, start.slopes[0])
    knots = _knots(tempered(scores.values, sharpness)[1], scores.values.argmax(axis=1) == truth.classes, truth.labels)
    return replace(decision, slopes=(sharpness, 0.0, 0.0, 0.0), knots=knots)


def best_sharpness(scores: Floats, classes: Array, start: float) -> float:
    """The factor on the scores that makes the true classes likeliest, by bisection on the likelihood's slope."""
    step = max(1, scores.size // _MOST_CELLS)
    scores, classes = np.ascontiguousarray(scores[::step]), classes[::step]
    doubt = 1 / (len(scores) + 2)  # Platt's smoothing: a faultless sample does not prove certainty
    wanted = (1 - doubt) * scores[np.arange(len(scores)), classes].sum(dtype=float) + doubt * scores.mean(axis=1).sum(
        dtype=float
    )
    low, high = np.log(start) - 7, np.log(start) + 7
    for _ in range(10):
        middle = (low + high) / 2
        expected = np.einsum("ij,ij->i", tempered(scores, np.exp(middle))[0], scores).sum(dtype=float)
        low, high = (middle, high) if expected < wanted else (low, middle)
    return float(np.exp((low + high) / 2))


def _knots(top: Floats, right: Array, labels: int) -> Floats:
    """A rising curve from the top probability to the share right: isotonic regression over equal bins."""
    from scipy.optimize import isotonic_regression

    if len(top) < 2 * _TEXTS_A_KNOT:
        return np.empty((2, 0), np.float32)
    bins = np.array_split(np.argsort(top, kind="stable"), min(20, len(top) // _TEXTS_A_KNOT))
    claimed = np.array([top[members].mean() for members in bins])
    observed = np.array(
        [(right[members].sum() + claim) / (len(members) + 1) for members, claim in zip(bins, claimed, strict=True)]
    )
    # A tenth of the claim keeps the curve rising, so that confidences still rank texts.
    fitted = 0.9 * isotonic_regression(observed).x + 0.1 * claimed
    ceiling = fitted[-1] + (1 - claimed[-1]) / 2
    return np.array([[1 / labels, *claimed, 1], [1 / labels, *fitted, ceiling]], np.float32).clip(0, 1)


def _label_slopes(scores: Floats, truth: Targets, sharpness: float) -> tuple[float, float, float, float]:
    """Logistic regression of whether a label is true on its evidence, with no slope that could reverse the ranking."""
    from scipy.optimize import minimize
    from scipy.special import expit

    true = truth.dense()
    leading = np.argsort(-scores, axis=1)[:, :8]  # the others are never given
    columns = [np.take_along_axis(np.broadcast_to(part, scores.shape), leading, 1) for part in label_evidence(scores)]
    evidence = np.stack(columns, axis=-1).reshape(-1, 4).astype(float)
    wanted, start = np.take_along_axis(true, leading, 1).ravel(), np.array([sharpness, 0, 0, 0])

    def loss(slopes: Array) -> tuple[float, Array]:
        logits, pull = np.einsum("ij,j", evidence, slopes), 0.1 * (slopes - start)
        value = np.logaddexp(0, logits).sum() - logits[wanted].sum() + pull @ (slopes - start) / 2
        return value, np.einsum("i,ij", expit(logits) - wanted, evidence) + pull

    bounds = [(1e-3 * sharpness, None), (0, None), (0, None), (None, None)]
    first, second, third, fourth = minimize(loss, start, jac=True, bounds=bounds, tol=1e-5).x.tolist()
    return first, second, third, fourth


def _best_threshold(probabilities: Floats, truth: Targets) -> float:
    """The threshold with the best micro F1; of several, the nearest to one half."""
    candidates = np.linspace(0.1, 0.9, 17)
    candidates = candidates[np.argsort(np.abs(candidates - 0.5), kind="stable")]
    true, plausible = probabilities[truth.dense()], probabilities[probabilities >= 0.1]
    f1 = [(true >= least).sum() / max(1, (plausible >= least).sum() + len(true)) for least in candidates]
    return float(candidates[np.argmax(f1)])


def precision_threshold(given: Rows, truth: Targets, target: float) -> tuple[float, str]:
    """The lowest confidence above which answers are, by a lower bound, `target` precise; and a sentence on it."""
    order = np.argsort(-given.values, kind="stable")
    confidences, right = given.values[order], np.cumsum(are_right(given, truth)[order])
    lower = wilson(right, np.arange(1, len(order) + 1), _Z)[0]
    ends_a_tie = np.diff(confidences, append=-1) < 0
    reached = np.flatnonzero((lower >= target) & ends_a_tie)
    if not len(reached) or reached[-1] < 0.01 * given.height:  # a few lucky answers prove nothing
        return 0.0, f"The data cannot support a precision of {target:.1%}, so no threshold is stored."
    last = reached[-1]
    least, answered = float(confidences[last]), len(np.unique(given.owners()[order[: last + 1]])) / given.height
    return least, (
        f"For a precision of {target:.1%}, answers with a confidence below {least:.3f} are withheld. "
        f"About {answered:.0%} of texts will be answered ({right[last] / (last + 1):.1%} right on held-out texts)."
    )

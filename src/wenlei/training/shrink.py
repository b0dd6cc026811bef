"""Making a linear model's file fit a size: 8-bit weights, and only the features that matter most."""

from dataclasses import replace

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Ints
from wenlei.errors import OptionError
from wenlei.features.weighting import Weighting, numbering
from wenlei.lanes import LANES
from wenlei.model import file
from wenlei.model.ensemble import Branch, Vectoriser
from wenlei.model.trained import Trained
from wenlei.scorers.linear import Linear, SparseLinear, linear_scorer
from wenlei.text.scanner import Scanner

_NOT_LINEAR = "Only a linear model on terms can be shrunk. For other recipes, lower select.features instead."
_FEWEST_FEATURES = 20


def linear_parts(branch: Branch) -> tuple[Linear | SparseLinear, Weighting]:
    weighting = branch.vectoriser.weighting
    if not isinstance(branch.scorer, Linear | SparseLinear) or not weighting or branch.vectoriser.reduction:
        raise OptionError(_NOT_LINEAR)
    return branch.scorer, weighting


def by_importance(scorer: Linear | SparseLinear, weighting: Weighting, frequencies: Ints) -> Array:
    """The features, by how much they move the scores of the training texts, most first."""
    blocks = parallel.spans(len(scorer.bias), LANES)
    energy = sum(np.einsum("ij,ij->i", weights, weights) for weights in map(scorer.block, blocks))
    return np.argsort(-energy * weighting.weights**2 * np.sqrt(frequencies), kind="stable")


def _keeping(model: Trained, features: Array) -> Trained:
    branch = model.ensemble.branches[0]
    scorer, weighting = linear_parts(branch)
    feature_of = numbering(weighting.terms[features], model.ensemble.sources[0].width)
    narrow = linear_scorer(
        len(features),
        len(model.labels),
        lambda block: np.vstack([scorer.block(block)[features], scorer.bias[block]]),
        np.int8,
    )
    vectoriser = Vectoriser(replace(weighting, feature_of=feature_of, weights=weighting.weights[features]), None)
    ensemble = replace(model.ensemble, branches=(replace(branch, vectoriser=vectoriser, scorer=narrow),)).trimmed()
    scanner = ensemble.sources[0]
    if isinstance(scanner, Scanner):
        ensemble = replace(ensemble, sources=(scanner.with_least_folding(),))
    origin = replace(model.origin, frequencies=model.origin.frequencies[features])
    # Texts now hold fewer known terms, and those with fewest lose more than the average.
    share = origin.frequencies.sum() / max(model.origin.frequencies.sum(), 1)
    decision = replace(model.decision, usual_known=float(model.decision.usual_known * share**2))
    return replace(model, ensemble=ensemble, decision=decision, origin=origin)


def shrunk(model: Trained, max_size: int) -> Trained:
    """The model with as many of its features as fit in `max_size` bytes. It is not fitted again."""
    if not max_size or len(file.to_bytes(model)) <= max_size:
        return model
    if len(model.ensemble.branches) > 1:
        raise OptionError(_NOT_LINEAR)
    ranked = by_importance(*linear_parts(model.ensemble.branches[0]), model.origin.frequencies)
    count = min(len(ranked), max(_FEWEST_FEATURES, max_size // (16 + len(model.labels))))
    while True:
        smaller = _keeping(model, np.sort(ranked[:count]))
        size = len(file.to_bytes(smaller))
        if size <= max_size:
            return smaller
        if count <= _FEWEST_FEATURES:
            raise OptionError(f"This model cannot be smaller than about {size:,} bytes. Raise max_size.")
        count = max(_FEWEST_FEATURES, int(count * min(max_size / size, 0.99)))

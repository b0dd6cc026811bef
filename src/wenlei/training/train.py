"""From a recipe and a dataset to a trained model, with its held-out estimate and calibration."""

from dataclasses import dataclass, replace

import numpy as np

from wenlei.model.ensemble import Ensemble, Scores, combined
from wenlei.model.recipe import Recipe
from wenlei.model.trained import Origin, Trained, answer
from wenlei.training.calibration import calibrated, precision_threshold, uncalibrated
from wenlei.training.dataset import Dataset
from wenlei.training.fit import fit
from wenlei.training.folds import Folds, held_out_scores
from wenlei.training.metrics import are_right, evaluate
from wenlei.training.search import search


@dataclass(frozen=True, eq=False)
class Trial:
    """A recipe with every choice made, and its scores on documents that it did not learn or choose from."""

    recipe: Recipe
    weights: list[float]  # of its members
    folds: Folds
    scores: Scores  # of `folds.held_out`
    notes: list[str]


def try_out(recipe: Recipe, data: Dataset, folds: Folds, seed: int) -> Trial:
    members, parts, notes = [], [], []
    for member in recipe.members:
        if member.search:
            member, scores, note = search(member, data, folds, seed)
            notes.append(note)
        else:
            scores = held_out_scores(member, data, folds, seed)
        members.append(member)
        parts.append(scores)
    weights = [member.score.sharpness for member in members]
    return Trial(
        replace(recipe, members=tuple(members)), weights, folds, combined(parts, weights, recipe.combine), notes
    )


def needs_trial(recipe: Recipe) -> bool:
    """Whether the recipe has choices to make on held-out folds."""
    blends = len(recipe.members) > 1 and recipe.combine == "blend"
    return blends or bool(recipe.decide.target_precision) or any(member.search for member in recipe.members)


def fit_all(recipe: Recipe, weights: list[float], data: Dataset, seed: int) -> Trained:
    """One fit of each member to every document."""
    fits = [fit(member, data, data.everything, seed) for member in recipe.members]
    sources = list(dict.fromkeys(fitted.source for fitted in fits))
    branches = [
        replace(fitted.branch, source=sources.index(fitted.source), weight=weight)
        for fitted, weight in zip(fits, weights, strict=True)
    ]
    ensemble = Ensemble(tuple(sources), tuple(branches), recipe.combine).trimmed()
    origin = Origin(recipe.to_table(), seed, len(data), data.targets.sizes.astype(np.int64), fits[0].frequencies)
    return Trained(data.labels, ensemble, uncalibrated(data.targets, weights[0] if len(fits) == 1 else 1.0), origin)


def with_trial(model: Trained, trial: Trial, data: Dataset) -> Trained:
    """The model, calibrated on the trial and holding its estimate."""
    truth = data.targets.take(trial.folds.held_out)
    decision = calibrated(model.decision, trial.scores, truth)
    given = answer(trial.scores, decision, data.labels).given
    estimate = evaluate(given, truth, data.labels.answers, data.labels, trial.folds.description())
    notes = list(trial.notes)
    if target := trial.recipe.decide.target_precision:
        least = precision_threshold(given, truth, target)
        if least is None:
            notes.append(f"The data cannot support a precision of {target:.1%}, so no threshold is stored.")
        else:
            decision = replace(decision, min_confidence=least)
            kept = given.values >= least
            share, precision = len(np.unique(given.owners()[kept])) / given.height, are_right(given, truth)[kept].mean()
            notes.append(
                f"For a precision of {target:.1%}, answers below a confidence of {least:.3f} are withheld. "
                f"About {share:.0%} of texts will be answered ({precision:.1%} right on held-out texts)."
            )
    origin = replace(model.origin, notes=tuple(notes), estimate=estimate.to_dict())
    return replace(model, decision=decision, origin=origin)


def train(recipe: Recipe, data: Dataset, seed: int, estimate: bool) -> tuple[Trained, Trial | None]:
    if not estimate and not needs_trial(recipe):
        return fit_all(recipe, [member.score.sharpness for member in recipe.members], data, seed), None
    trial = try_out(recipe, data, Folds.of(data, seed), seed)
    return with_trial(fit_all(trial.recipe, trial.weights, data, seed), trial, data), trial

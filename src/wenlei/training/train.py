"""From a recipe and a dataset to a trained model, with its held-out estimate and calibration."""

from dataclasses import dataclass, replace

import numpy as np

from wenlei.model.ensemble import Ensemble, Scores, combined
from wenlei.model.recipe import Recipe
from wenlei.model.trained import Origin, Trained, answer
from wenlei.training.assessment import Assessment
from wenlei.training.blend import blend
from wenlei.training.calibration import calibrated, precision_threshold, uncalibrated
from wenlei.training.dataset import Dataset
from wenlei.training.fit import fit
from wenlei.training.folds import Folds, held_out_scores
from wenlei.training.search import search
from wenlei.training.shrink import shrunk

#: Below this many texts a label, a pretrained encoder usually does much better than n-grams.
_FEW_EXAMPLES = 50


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
    weights = recipe.sharpnesses
    if recipe.combine == "blend":
        weights, scores = blend(parts, weights, data, folds.held_out)
    else:
        scores = combined(parts, weights, recipe.combine)
    return Trial(replace(recipe, members=tuple(members)), weights, folds, scores, notes)


def needs_trial(recipe: Recipe) -> bool:
    """Whether the recipe has choices to make on held-out folds."""
    blends = len(recipe.members) > 1 and recipe.combine == "blend"
    searches = any(member.search for member in recipe.members)
    return blends or searches or bool(recipe.decide.target_precision or recipe.max_size)


def fit_all(recipe: Recipe, weights: list[float], data: Dataset, seed: int) -> Trained:
    """One fit of each member to every document."""
    fits = [fit(member, data, data.everything, seed) for member in recipe.members]
    sources = list(dict.fromkeys(fitted.source for fitted in fits))
    branches = [
        replace(fitted.branch, source=sources.index(fitted.source), weight=weight)
        for fitted, weight in zip(fits, weights, strict=True)
    ]
    ensemble = Ensemble(tuple(sources), tuple(branches), recipe.combine).trimmed()
    signed = all(member.score.multilabel for member in recipe.members) and (len(fits) == 1 or recipe.combine != "vote")
    relative = data.labels.multilabel and not signed
    decision = uncalibrated(data.targets.sizes / len(data), weights[0] if len(fits) == 1 else 1.0, relative)
    sizes = data.targets.sizes.astype(np.int64)
    origin = Origin(recipe.to_table(), seed, len(data), sizes, fits[0].frequencies, layout=data.layout)
    return Trained(data.labels, ensemble, decision, origin)


def train_once(recipe: Recipe, data: Dataset, seed: int) -> Trained:
    return fit_all(recipe, recipe.sharpnesses, data, seed)


def with_trial(model: Trained, trial: Trial, data: Dataset) -> tuple[Trained, Assessment]:
    """The model, calibrated on the trial and holding its estimate; and the held-out answers behind that."""
    held_out = trial.folds.held_out
    truth = data.targets.take(held_out)
    decision = calibrated(model.decision, trial.scores, truth)
    answers = answer(trial.scores, decision, data.labels)
    truth = replace(truth, rows=truth.rows._replace(width=len(data.labels.answers)))
    assessment = Assessment(data.texts, held_out, answers, truth, data.labels.answers, trial.folds.description())
    notes = list(trial.notes)
    if target := trial.recipe.decide.target_precision:
        least, note = precision_threshold(answers.given, truth, target)
        decision = replace(decision, min_confidence=least)
        notes.append(note)
    origin = replace(model.origin, notes=tuple(notes), estimate=assessment.evaluation.to_dict())
    return replace(model, decision=decision, origin=origin), assessment


def train_with_estimate(
    recipe: Recipe, data: Dataset, seed: int, folds: Folds | None = None
) -> tuple[Trained, Assessment]:
    trial = try_out(recipe, data, folds or Folds.of(data, seed), seed)
    if recipe.name == "auto" and len(data) < _FEW_EXAMPLES * min(len(data.labels), 40):
        trial.notes.append("With so few texts a label, --recipe encoder is usually much more accurate.")
    model, assessment = with_trial(fit_all(trial.recipe, trial.weights, data, seed), trial, data)
    if (smaller := shrunk(model, recipe.max_size)) is model:
        return model, assessment
    # Fitting again to the features that are left recovers most of the loss, and the estimate must be of that model.
    room = len(smaller.origin.frequencies)
    narrow = try_out(
        replace(trial.recipe, members=(replace(trial.recipe.members[0], room=room),)), data, trial.folds, seed
    )
    narrow.notes.extend([*trial.notes, f"Kept about {room:,} terms, with 8-bit weights, to fit the size."])
    model, assessment = with_trial(fit_all(narrow.recipe, narrow.weights, data, seed), narrow, data)
    return shrunk(model, recipe.max_size), assessment

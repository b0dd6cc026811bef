"""What a model is, and what wenlei offers."""

from functools import partial
from typing import Any

import msgspec

from wenlei.model.registry import METHODS, RECIPES, imported
from wenlei.model.trained import Trained
from wenlei.scorers.scorer import Names


def summary(model: Trained) -> dict[str, Any]:
    """A model's facts, ready for JSON."""
    origin = model.origin
    return {
        "labels": list(model.labels.values),
        "multilabel": model.labels.multilabel,
        "level_separator": model.labels.separator,
        "documents": origin.documents,
        "label_counts": origin.sizes.tolist(),
        "features": sum(source.width for source in model.ensemble.sources),
        "columns": msgspec.to_builtins(origin.layout),
        "calibrated": model.decision.calibrated,
        "min_confidence": model.decision.min_confidence,
        "estimate": origin.estimate,
        "notes": list(origin.notes),
        "seed": origin.seed,
        "recipe": origin.recipe,
    }


def rules(model: Trained, most: int) -> list[str]:
    """The readable rules of each branch that has them."""
    found = []
    for branch in model.ensemble.branches:
        source = model.ensemble.sources[branch.source]
        found += branch.scorer.rules(Names(partial(branch.vectoriser.names, source), model.labels.names), most)
    return found


def catalogue() -> dict[str, dict[str, dict[str, str]]]:
    """For each stage, each method's description and options; and likewise the recipes that are not a classifier's."""
    stages = {stage: {name: imported(path) for name, path in methods.items()} for stage, methods in METHODS.items()}
    listed = {
        stage: {
            name: {"about": kind.__doc__.splitlines()[0], "options": kind.summary()} for name, kind in kinds.items()
        }
        for stage, kinds in stages.items()
    }
    return listed | {"recipes": {name: {"about": about} for name, (about, _) in RECIPES.items()}}

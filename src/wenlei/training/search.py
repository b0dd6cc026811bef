"""The automatic search for the linear model's settings."""

from dataclasses import replace

from wenlei.model.ensemble import Scores
from wenlei.model.recipe import Pipeline
from wenlei.training.dataset import Dataset
from wenlei.training.folds import Folds, held_out_scores


def search(pipeline: Pipeline, data: Dataset, folds: Folds, seed: int) -> tuple[Pipeline, Scores, str]:
    """The chosen pipeline, held-out scores that the choice does not flatter, and a sentence on what was chosen."""
    chosen = replace(pipeline, search=None)
    return chosen, held_out_scores(chosen, data, folds, seed), "Used the settings of the recipe linear."

"""The public Model and functions: thin calls of the layers below, which are imported as they are needed."""

from __future__ import annotations

import os
from collections.abc import Mapping
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import msgspec

from wenlei import parallel
from wenlei.atomic import replacing
from wenlei.corpus.layout import Layout
from wenlei.errors import OptionError
from wenlei.model import file
from wenlei.text.texts import Texts

if TYPE_CHECKING:
    from wenlei.arrays import Floats
    from wenlei.model.answers import Answers
    from wenlei.model.explanation import Explanation
    from wenlei.model.labels import Label
    from wenlei.model.recipe import Recipe, RecipeSource
    from wenlei.model.trained import Trained
    from wenlei.training.metrics import Evaluation

#: A list, or a NumPy, pandas, Polars or Arrow column.
Column = Any


class Model:
    """A trained classifier. It is immutable, and safe to share between threads.

    `threads`, wherever it is taken, limits the cores that a call uses; the result does not depend on it.
    """

    __slots__ = ("_trained",)

    def __init__(self, trained: Trained) -> None:
        self._trained = trained

    def __repr__(self) -> str:
        return f"<wenlei.Model {self._trained.origin.recipe.get('name')}, {len(self.labels)} labels>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (file.to_bytes(self._trained),)

    @property
    def trained(self) -> Trained:
        """The fitted parts, for wenlei's own fronts. They are not a stable interface."""
        return self._trained

    @property
    def labels(self) -> list[Label]:
        """The labels as they were given, in the order of `predict_proba`'s columns."""
        return list(self._trained.labels.values)

    @property
    def multilabel(self) -> bool:
        return self._trained.labels.multilabel

    @property
    def layout(self) -> Layout | None:
        """The columns of the file that the model was trained on."""
        return self._trained.origin.layout

    @property
    def recipe(self) -> Recipe:
        """The recipe that trains this model again, with the search's choices filled in."""
        from wenlei.model.recipe import Recipe

        return Recipe.stored(self._trained.origin.recipe)

    @property
    def notes(self) -> list[str]:
        """What training chose, declined or dropped."""
        return list(self._trained.origin.notes)

    @property
    def estimate(self) -> Evaluation | None:
        """The scores on held-out training texts, if they were measured."""
        from wenlei.training.metrics import Evaluation

        return msgspec.convert(self._trained.origin.estimate, Evaluation | None)

    def predict(self, texts: Column, *, min_confidence: float | None = None, threads: int | None = None) -> list[Any]:
        """A label for each text, or None where the model knows nothing in it or is not sure enough.

        A multi-label model gives a list of labels for each text.
        """
        if min_confidence is not None:
            return self.answer(texts, min_confidence=min_confidence, threads=threads).predicted()
        if threads is None:  # entering the limit would be a fifth of one headline's time
            return self._trained.predict(texts)
        with parallel.limit(threads):
            return self._trained.predict(texts)

    def predict_proba(self, texts: Column, *, threads: int | None = None) -> Floats:
        """Probabilities, shape (texts, labels). A text with no known term gets the priors."""
        with parallel.limit(threads):
            return self._trained.probabilities(Texts(texts))

    def rank(
        self, texts: Column, top: int = 3, min_confidence: float = 0.0, *, threads: int | None = None
    ) -> list[list[tuple[Label, float]]]:
        """For each text, up to `top` (label, confidence) pairs, best first."""
        return self.answer(texts, top, min_confidence, threads=threads).ranked(min_confidence or 0.0)

    def answer(
        self, texts: Column, top: int = 1, min_confidence: float | None = None, *, threads: int | None = None
    ) -> Answers:
        """Labels with their confidences and the reason for any withheld, as `.records()` or `.to_arrow()`."""
        if not isinstance(top, Integral) or top < 1:
            raise OptionError(f"top must be a whole number from 1 up, not {top!r}.")
        with parallel.limit(threads):
            return self._trained.answers(Texts(texts), top, _checked_confidence(min_confidence))

    def evaluate(
        self, texts: Column, labels: Column, *, min_confidence: float | None = None, threads: int | None = None
    ) -> Evaluation:
        """Score the model on labelled texts. A withheld answer, or a label that it never saw, counts as an error."""
        from wenlei.training.assessment import assess

        with parallel.limit(threads):
            return assess(self._trained, texts, labels, _checked_confidence(min_confidence)).evaluation

    def explain(self, text: str | None, label: Label | None = None) -> Explanation:
        """The spans of one text that spoke for and against its likeliest label, or the given one."""
        from wenlei.model.explanation import explain

        return explain(self._trained, text, label)

    def update(self, texts: Column, labels: Column, *, max_size: int | str = 0, threads: int | None = None) -> Model:
        """A new model that has also learnt these texts, with their new words and labels. The old data is not needed.

        It is no longer calibrated, and has no precision threshold. `max_size` shrinks a linear model to fit.
        """
        from wenlei.training.update import update

        with parallel.limit(threads):
            return Model(update(self._trained, texts, labels, max_size))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model. An earlier file is replaced only once the new one is whole."""
        with replacing(_checked_path(path)) as output:
            output.write(file.to_bytes(self._trained))


def checked_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise OptionError(f"seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.")
    return int(seed)


def _checked_path(path: str | os.PathLike[str]) -> str | os.PathLike[str]:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise OptionError(f"A model's path must be a string or a Path, not {path!r:.60}.")
    return path


def _checked_confidence(value: float | None) -> float | None:
    if value is not None and not (isinstance(value, Real) and 0 <= value <= 1):
        raise OptionError(f"min_confidence must lie between 0 and 1, not {value!r}.")
    return value


def _from_bytes(content: bytes) -> Model:
    return Model(file.from_bytes(content))


def load(path: str | os.PathLike[str]) -> Model:
    """Open a saved model. Nothing in the file is run."""
    return Model(file.read(_checked_path(path)))


def train(
    texts: Column,
    labels: Column,
    recipe: RecipeSource = "auto",
    seed: int = 0,
    *,
    settings: Mapping[str, Any] | None = None,
    estimate: bool = False,
    unlabelled: Column | None = None,
    level_separator: str | None = None,
    layout: Layout | None = None,
    threads: int | None = None,
) -> Model:
    """Train a model. Labels are strings or integers, or lists of them for a multi-label model.

    `recipe` is a ready recipe's name, a TOML file or its table; `settings` changes it, as in `{"score.c": 0.3}`.
    A named recipe is one fit, unless `estimate` asks for the held-out estimate and calibration that `auto` always has.
    With `unlabelled` texts, the recipe's model labels them, and the result is a fast n-gram model that learns from it.
    `level_separator` makes the labels paths in a hierarchy. `layout`, from a corpus, carries that and its columns.
    """
    from wenlei.model.recipe import Recipe
    from wenlei.training import train as training
    from wenlei.training.dataset import Dataset

    seed = checked_seed(seed)
    chosen = Recipe.of(recipe, settings)
    if not isinstance(layout, Layout | None):
        raise OptionError(f"layout must be that of a corpus from wenlei.read, not {layout!r:.60}.")
    if level_separator:
        layout = msgspec.structs.replace(layout or Layout(), level_separator=str(level_separator))
    with parallel.limit(threads):
        data = Dataset.of(texts, labels, layout)
        if unlabelled is not None:
            from wenlei.training.distil import distil

            return Model(distil(chosen, data, unlabelled, seed)[0])
        if estimate or training.needs_trial(chosen):
            return Model(training.train_with_estimate(chosen, data, seed)[0])
        return Model(training.train_once(chosen, data, seed))

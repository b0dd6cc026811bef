"""Cross-validating recipes on the same folds, and telling real differences from noise."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from time import perf_counter
from typing import Any, TypeVar

import msgspec
import numpy as np

from wenlei import progress
from wenlei.arrays import Array
from wenlei.errors import DataError, OptionError, WenleiError
from wenlei.model import file
from wenlei.model.recipe import Recipe
from wenlei.model.trained import Trained
from wenlei.text.texts import Texts
from wenlei.training.dataset import Dataset
from wenlei.training.folds import FOLDS, Folds
from wenlei.training.metrics import headline
from wenlei.training.train import needs_trial, train_once, train_with_estimate, try_out, with_trial

R = TypeVar("R")

#: These share one cut of the texts, and each fits in seconds.
QUICK = ("linear", "least-squares", "maxent", "bayes", "rocchio", "knn")
METRICS = ("accuracy", "macro_f1", "micro_f1")
SIGNIFICANCE = 0.05

#: Prediction is timed on about this many characters.
_TIMED = 1 << 18


class Result(msgspec.Struct, frozen=True):
    """One recipe's scores, and the costs of its model when that is trained on all the texts."""

    recipe: str
    accuracy: float  # the mean over the folds, as are the next two
    macro_f1: float
    micro_f1: float
    spread: dict[str, float]  # each metric's standard deviation over the folds
    by_fold: dict[str, list[float]]
    train_seconds: float
    texts_per_second: float
    size: int  # of the model file, in bytes
    gap: float = 0.0  # how far it is below the best recipe
    p_value: float = 1.0
    within_noise: bool = True


class Comparison(msgspec.Struct, frozen=True):
    documents: int
    folds: int
    metric: str
    results: list[Result]  # in the order given
    best: str
    skipped: dict[str, str]  # the recipes that cannot learn from this data, and why


def metric_named(name: str) -> str:
    if (metric := name.replace("-", "_")) not in METRICS:
        raise OptionError(f'There is no metric "{name}". The metrics are: {", ".join(METRICS).replace("_", "-")}.')
    return metric


def candidates(
    sources: Sequence[str], settings: Mapping[str, Any], sweep: tuple[str, Sequence[Any]] | None = None
) -> dict[str, Recipe]:
    """Each recipe with `settings`, and once for each value of the option that `sweep` names."""
    variants = {f" {sweep[0]}={value}": {sweep[0]: value} for value in sweep[1]} if sweep else {"": {}}
    recipes = {}
    for source in sources or (QUICK[:1] if sweep else QUICK):
        Recipe.of(source)  # so that an unknown name is not blamed on a setting
        for suffix, change in variants.items():
            try:
                recipes[source + suffix] = Recipe.of(source, {**settings, **change})
            except OptionError as error:
                raise OptionError(f"For the recipe {source}: {error}") from error
    return recipes


def compare(
    data: Dataset, recipes: Mapping[str, Recipe], folds: int = FOLDS, metric: str | None = None, seed: int = 0
) -> Comparison:
    """Rank named recipes by `metric`: by default accuracy, or micro F1 where a text may have several labels."""
    metric = metric_named(metric or ("micro-f1" if data.labels.multilabel else "accuracy"))
    if folds < 3 or not recipes:  # two folds say next to nothing about the noise
        raise OptionError(f"A comparison needs a recipe and at least 3 folds, not {len(recipes)} and {folds}.")
    dealt = Folds.of(data, seed, folds, enough=None)
    if dealt.count < folds or len(data) < 2 * len(data.labels):
        raise DataError(
            f"{len(np.unique(data.groups)):,} different texts with {len(data.labels):,} labels are too few for "
            f"{folds} folds. Each fold needs a text, and each label two. Add texts, or lower --folds."
        )
    results, failures = [], {}
    cuts: dict[object, float] = {}
    with progress.task("Comparing", len(recipes)) as advance:
        for name, recipe in recipes.items():
            advance(0, name)
            try:
                results.append(_measured(name, recipe, data, dealt, seed, _cut_seconds(recipe, data, cuts)))
            except WenleiError as error:
                failures[name] = error
            advance()
    if not results:
        raise next(iter(failures.values()))
    scores = np.array([result.by_fold[metric] for result in results])
    best = int(scores.mean(axis=1).argmax())
    gaps = scores[best] - scores
    chances = np.insert(holm(corrected_t_test(np.delete(gaps, best, axis=0), len(data))), best, 1.0)
    judged = [
        msgspec.structs.replace(result, gap=gap, p_value=chance, within_noise=chance >= SIGNIFICANCE)
        for result, gap, chance in zip(results, gaps.mean(axis=1).tolist(), chances.tolist(), strict=True)
    ]
    skipped = {name: str(error) for name, error in failures.items()}
    return Comparison(len(data), folds, metric, judged, results[best].recipe, skipped)


def corrected_t_test(differences: Array, documents: int) -> Array:
    """Two-sided p-values for rows of differences in score, a column a fold.

    The folds' training sets overlap, so a plain paired t-test is too sure. Nadeau and Bengio's correction adds the
    ratio of test to training size to the variance's 1 / k.
    """
    from scipy.special import stdtr

    folds = differences.shape[1]
    means = np.abs(differences.mean(axis=1))
    # A few folds can agree by luck. Texts on which two recipes differ vary in number by at least this much.
    least = means * (1 - means) / (documents / folds)
    variances = np.maximum(differences.var(axis=1, ddof=1), least) * (1 / folds + 1 / (folds - 1))
    return np.asarray(2 * stdtr(folds - 1, -means / np.sqrt(np.maximum(variances, 1e-30))))


def holm(p_values: Array) -> Array:
    """The p-values, raised to allow for their number.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order, raised = np.argsort(p_values, kind="stable"), np.empty_like(p_values)
    raised[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return raised.clip(max=1)


def _timed(work: Callable[[], R]) -> tuple[float, R]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def _cut_seconds(recipe: Recipe, data: Dataset, known: dict[object, float]) -> float:
    """Recipes share a cut of the texts, but each is charged for it, as it would be if it were trained alone."""
    cuts = {(member.normalise, member.reader): member for member in recipe.members}
    for key, member in cuts.items():
        if key not in known:
            with progress.shown_on(None):
                member.reader.fit(Texts(["文本分类"]), member.normalise)  # loads code and dictionaries
            known[key] = _timed(partial(data.counted, member))[0]
    return sum(known[key] for key in cuts)


def _measured(name: str, recipe: Recipe, data: Dataset, folds: Folds, seed: int, cut_seconds: float) -> Result:
    if needs_trial(recipe):  # the folds are part of its training
        seconds, (model, assessment) = _timed(lambda: train_with_estimate(recipe, data, seed, folds))
    else:
        trial = try_out(recipe, data, folds, seed)
        seconds, model = _timed(lambda: train_once(recipe, data, seed))
        model, assessment = with_trial(model, trial, data)
    given, fold_of = assessment.answers.given, folds.assigned[folds.held_out]
    scores = [
        headline(given.take(np.flatnonzero(fold_of == fold)), data.targets.take(folds.testing(fold)))
        for fold in range(folds.count)
    ]
    by_fold = {metric: [score[metric] for score in scores] for metric in METRICS}
    accuracy, macro_f1, micro_f1 = (float(np.mean(by_fold[metric])) for metric in METRICS)
    spread = {metric: float(np.std(by_fold[metric], ddof=1)) for metric in METRICS}
    speed, size = _texts_per_second(model, data.texts), len(file.to_bytes(model))
    return Result(name, accuracy, macro_f1, micro_f1, spread, by_fold, cut_seconds + seconds, speed, size)


def _texts_per_second(model: Trained, texts: Texts) -> float:
    sample = texts.strings()[:: 1 + int(texts.offsets[-1]) // _TIMED]
    with progress.shown_on(None):
        model.predict(sample[:2])  # loads code
        return len(sample) / _timed(lambda: model.predict(sample))[0]

"""The automatic search: which one or two linear SVMs, averaged, do best on held-out folds."""

from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple, get_args

import msgspec
import numpy as np

from wenlei import parallel, progress
from wenlei.arrays import Floats
from wenlei.lanes import LANES
from wenlei.learners.linear import Bayes, LinearSvm, Problem, Setting, rarity
from wenlei.model.ensemble import Scores
from wenlei.model.recipe import Effort, Pipeline, Search
from wenlei.scorers.linear import score_rows
from wenlei.text.scanner import Ngrams
from wenlei.training.choice import choose
from wenlei.training.dataset import Dataset
from wenlei.training.fit import NothingToLearnError, prepare, widened
from wenlei.training.folds import Folds, held_out_scores, no_scores

#: Costs from cautious to close-fitting. A cautious fit eases off on the others' documents more than on a label's own.
_COSTS = [(0.03, 12.0), (0.1, 6.0), (0.4, 1.5), (1.5, 1.0), (5.0, 1.0)]


def _path(steps: slice, bayes: Bayes, balance: float) -> list[Setting]:
    return [Setting(c=c, own=own, balance=balance, bayes=bayes) for c, own in _COSTS[steps]]


#: Taken unless something does clearly better.
_DEFAULT = _path(slice(2, 3), 1, 0.0)


class _Plan(NamedTuple):
    paths: list[list[Setting]]  # each SVM of a path starts from the one before
    lifts: list[float]  # tried when the metric is macro F1
    work: float  # matrix entries x blocks of labels that the folds of the search may hold
    longest: tuple[int, ...] = ()  # other n-gram lengths to try


_PLANS: dict[Effort, _Plan] = {
    "low": _Plan([_path(slice(1, 4), 1, 0.0)], [0.05], 1e7),
    "normal": _Plan(
        [_path(slice(4), 1, 0.0), _path(slice(1, 4), 0, 0.5), _path(slice(2, 4), 2, 0.5)], [0.04, 0.08, 0.15], 3e7
    ),
    "high": _Plan(
        [_path(slice(5), bayes, balance) for bayes in get_args(Bayes) for balance in (0.0, 0.5)],
        [0.04, 0.08, 0.15],
        3e8,
        (1, 3),
    ),
}
#: Near enough to rank candidates, given that each starts from the last.
_TOLERANCE = 0.35


class _Candidate(NamedTuple):
    pipeline: Pipeline
    settings: tuple[Setting, ...]
    lift: float


def search(pipeline: Pipeline, data: Dataset, folds: Folds, seed: int) -> tuple[Pipeline, Scores, str]:
    """The chosen pipeline, held-out scores that the choice does not flatter, and a sentence on what was chosen."""
    options, learner = pipeline.search or Search(), pipeline.score
    assert isinstance(learner, LinearSvm)
    fixed = {name: getattr(learner, name) for name in pipeline.fixed}
    plan, pipeline = _PLANS[options.effort], replace(pipeline, search=None, fixed=frozenset())
    pipelines = [pipeline]
    if pipeline.terms == Ngrams():
        pipelines += [replace(pipeline, terms=Ngrams(longest)) for longest in plan.longest]
    paths = list(dict.fromkeys(_respecting(fixed, path) for path in plan.paths))
    work = len(data.counted(pipeline)[1].rows.columns) * -(-len(data.labels) // LANES)
    searched = int(np.clip(plan.work // max(work, 1), 1, folds.count))
    with progress.task("Searching", len(pipelines) * searched) as advance:
        tried = {one: _try(one, paths, data, folds, searched, seed, advance) for one in pipelines}

    settings = list(tried[pipeline][0])
    pairs = [(one, other) for one, other in combinations(settings, 2) if one.bayes != other.bayes]
    blends = dict.fromkeys([_respecting(fixed, _DEFAULT), *zip(settings), *pairs])
    lifts = [learner.lift, *(plan.lifts if options.metric == "macro-f1" and "lift" not in fixed else [])]
    candidates = [_Candidate(one, blend, lift) for one in pipelines for blend in blends for lift in lifts]

    def scores_of(index: int) -> Floats:
        one, blend, lift = candidates[index]
        total = sum((tried[one][0][setting] for setting in blend), lift * len(blend) * rarity(data.targets.sizes))
        return np.asarray(total / len(blend), np.float32)

    truth = data.targets.take(folds.held_out[: len(tried[pipeline][1])])
    best, values = choose(len(candidates), scores_of, truth, options.metric)
    chosen, (first, *also), lift = candidates[best]
    parts = [Scores(values, tried[chosen][1])]
    learner = msgspec.structs.replace(learner, **msgspec.structs.asdict(first), also=tuple(also), lift=lift)
    chosen = replace(chosen, score=learner)
    if searched < folds.count:
        parts.append(held_out_scores(chosen, data, folds, seed, first=searched))
    return chosen, Scores.joined(parts), _sentence(chosen, learner, len(candidates))


def _respecting(fixed: dict[str, Any], settings: list[Setting]) -> tuple[Setting, ...]:
    """The settings with whatever the user has fixed."""
    changes = {name: value for name, value in fixed.items() if name in Setting.__struct_fields__}
    return tuple(dict.fromkeys(msgspec.structs.replace(setting, **changes) for setting in settings))


def _try(
    pipeline: Pipeline,
    paths: list[tuple[Setting, ...]],
    data: Dataset,
    folds: Folds,
    count: int,
    seed: int,
    advance: progress.Advance,
) -> tuple[dict[Setting, Floats], Floats]:
    """Each setting's held-out scores on the first folds, and the share of each document's terms that is known."""
    counts, settings = data.counted(pipeline)[1], [setting for path in paths for setting in path]

    def try_fold(fold: int) -> tuple[dict[Setting, Floats], Floats]:
        testing = folds.testing(fold)
        try:
            task, vectorised, present = prepare(pipeline, data, folds.training(fold), seed)
        except NothingToLearnError:
            nothing = no_scores(len(testing), len(data.labels))
            return dict.fromkeys(settings, nothing.values), nothing.known
        assert isinstance(pipeline.score, LinearSvm)
        problem = Problem(task, pipeline.score, settings)
        vectors, known = vectorised.vectoriser.apply(counts, testing)
        scores = {setting: np.empty((len(testing), len(present)), np.float32) for setting in settings}

        def follow(job: tuple[tuple[Setting, ...], slice]) -> None:
            path, block = job
            for setting, weights in zip(path, problem.solutions(block, path, _TOLERANCE), strict=True):
                found = score_rows(*vectors[:3], weights.ravel(), np.ones(LANES, np.float32), weights[-1])
                scores[setting][:, block] = found[:, : block.stop - block.start]

        parallel.each(follow, [(path, block) for path in paths for block in parallel.spans(len(present), LANES)])
        advance()
        return {setting: widened(values, present, len(data.labels)) for setting, values in scores.items()}, known

    with progress.shown_on(None):
        results = parallel.each(try_fold, range(count), folds.at_once)
    joined = {setting: np.concatenate([scores[setting] for scores, _ in results]) for setting in settings}
    return joined, np.concatenate([known for _, known in results])


def _sentence(pipeline: Pipeline, learner: LinearSvm, candidates: int) -> str:
    def described(setting: Setting) -> str:
        weights = ["class weights"] * bool(setting.balance or setting.own != 1)
        return ", ".join(
            [f"C = {setting.c:g}", *[f"naive Bayes scaling {setting.bayes}"] * bool(setting.bayes), *weights]
        )

    svms = " and ".join(f"an SVM ({described(setting)})" for setting in learner.settings)
    grams = f", on n-grams up to {pipeline.terms.longest}" if isinstance(pipeline.terms, Ngrams) else ""
    lifted = f", lifting small labels by {learner.lift:g}" * bool(learner.lift)
    return f"Of {candidates} candidates, chose {'the mean of ' * bool(learner.also)}{svms}{grams}{lifted}."

"""Faults in labelled data: likely wrong labels, copies, overlap with a test set, doubtful labels and boilerplate."""

import difflib
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np

from wenlei.analysis.boilerplate import Giveaway, giveaways
from wenlei.analysis.duplicates import near_groups
from wenlei.arrays import Array, Floats
from wenlei.model.ensemble import Scores
from wenlei.model.recipe import Recipe
from wenlei.text.normalise import Normalise
from wenlei.text.scanner import Ngrams
from wenlei.text.texts import Packed, Texts
from wenlei.training.calibration import calibrated, uncalibrated
from wenlei.training.dataset import Dataset, text_hashes
from wenlei.training.folds import Folds
from wenlei.training.train import try_out

#: A label with fewer texts can hardly be learnt or measured.
SMALL = 5
_FOLDS = 10


class Suspect(msgspec.Struct, frozen=True, gc=False):
    index: int  # among the texts
    suggested: Any  # a label, or a list of them
    doubt: float  # 1 minus the probability of the label given


class Audit(msgspec.Struct, frozen=True):
    """Texts are named by their index; a group is a list of them."""

    documents: int
    suspects: list[Suspect]  # the most doubtful first
    duplicates: list[list[int]]
    near_duplicates: list[list[int]]  # groups that hold at least two different texts
    conflicts: list[list[int]]  # copies under different labels
    small_labels: dict[str, int]
    spellings: list[list[str]]  # labels that may be one
    giveaways: list[Giveaway]
    test_documents: int
    overlap: list[int]  # test texts that are in the training data
    near_overlap: list[int]  # those that nearly are


def audit(data: Dataset, test: Sequence[str] = (), seed: int = 0) -> Audit:
    everything = Texts([*data.texts.strings(), *test])
    copies = text_hashes(everything)
    near = near_groups(Ngrams().fit(everything, Normalise())[1].rows)
    size = len(data)
    exact_overlap = np.isin(copies[size:], copies[:size])
    duplicates, label_sets = _groups(copies[:size]), data.targets.rows
    own = [frozenset(labels.tolist()) for labels in np.split(label_sets.columns, label_sets.offsets[1:-1])]
    suspects = _suspects(data, seed)
    return Audit(
        documents=size,
        suspects=suspects,
        duplicates=duplicates,
        near_duplicates=[group for group in _groups(near[:size]) if np.ptp(data.groups[group])],
        conflicts=[group for group in duplicates if len({own[index] for index in group}) > 1],
        small_labels={name: int(n) for name, n in zip(data.labels.names, data.targets.sizes, strict=True) if n < SMALL},
        spellings=_spellings(data, suspects),
        giveaways=giveaways(data),
        test_documents=len(test),
        overlap=np.flatnonzero(exact_overlap).tolist(),
        near_overlap=np.flatnonzero(np.isin(near[size:], near[:size]) & ~exact_overlap).tolist(),
    )


def _groups(keys: Array) -> list[list[int]]:
    """The indices that share a key, for each key that is shared."""
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    groups = defaultdict(list)
    for index in np.flatnonzero(sizes[group] > 1).tolist():
        groups[group[index]].append(index)
    return list(groups.values())


def _held_out_probabilities(data: Dataset, seed: int) -> tuple[Floats, Scores, float]:
    folds = Folds.of(
        data, seed, _FOLDS if len(data) * len(data.labels) < 2e6 and data.texts.offsets[-1] < 5e6 else 4, None
    )
    trial = try_out(Recipe.of("auto"), data, folds, seed)
    scores = trial.scores.take(np.argsort(folds.held_out))
    decision = calibrated(uncalibrated(data.targets.sizes / len(data), trial.weights[0]), scores, data.targets)
    return decision.probabilities(scores, data.labels.multilabel), scores, decision.threshold


def _suspects(data: Dataset, seed: int) -> list[Suspect]:
    """Texts that a model which never saw them would label otherwise."""
    probabilities, scores, threshold = _held_out_probabilities(data, seed)
    labels, rows = data.labels.values, data.everything
    if data.labels.multilabel:
        true, said = data.targets.dense(), probabilities >= threshold
        doubts = np.where(true != said, np.abs(true - probabilities), 0).max(axis=1)
    else:
        best = probabilities.argmax(axis=1)
        doubts = np.where(best == data.targets.classes, 0, 1 - probabilities[rows, data.targets.classes])
    doubtful = np.flatnonzero((doubts > 0) & (scores.known > 0))

    def suggestion(row: int) -> Any:
        return [labels[label] for label in np.flatnonzero(said[row])] if data.labels.multilabel else labels[best[row]]

    ranked = doubtful[np.argsort(-doubts[doubtful], kind="stable")].tolist()
    return [Suspect(row, suggestion(row), float(doubts[row])) for row in ranked]


def _spellings(data: Dataset, suspects: list[Suspect]) -> list[list[str]]:
    """Labels that differ only in script, case, width or joining marks; and look-alikes that the model takes for one."""
    names = data.labels.names
    plain = [
        re.sub(r"[\s_]|(?<=\w)[-·/](?=\D)", "", name)
        for name in Normalise().folding().apply(Packed.of(names)).strings()
    ]
    found = [[names[label] for label in group] for group in _groups(np.array(plain))]
    taken_for: dict[tuple[int, str], int] = defaultdict(int)
    for suspect in suspects if not data.labels.multilabel else ():
        taken_for[data.targets.classes[suspect.index], str(suspect.suggested)] += 1
    place = {name: label for label, name in enumerate(names)}
    for (label, other), texts in taken_for.items():
        one, two = plain[label], plain[place[other]]
        alike = one != two and not one.isdecimal() and difflib.SequenceMatcher(None, one, two).ratio() >= 0.66
        if (
            alike
            and texts > 0.6 * data.targets.sizes[label]
            and 4 * data.targets.sizes[label] <= data.targets.sizes[place[other]]
        ):
            found.append([other, names[label]])
    return found

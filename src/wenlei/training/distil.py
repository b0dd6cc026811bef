"""Distilling: a slow model, the teacher, scores unlabelled texts, and a linear n-gram model learns those scores.

The estimate repeats all of that for each fold, from a teacher that was tuned and fitted without the fold.
"""

from __future__ import annotations

from copy import copy
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from wenlei import parallel, progress
from wenlei.arrays import Floats, Offsets, Rows
from wenlei.errors import DataError
from wenlei.features.targets import Targets
from wenlei.learners.imitation import imitate
from wenlei.learners.learner import Learner, Task
from wenlei.learners.linear import LinearSvm
from wenlei.model.ensemble import Scores, combined
from wenlei.model.recipe import Pipeline, Recipe
from wenlei.model.trained import Trained
from wenlei.scorers.scorer import Scorer
from wenlei.text.source import Counts, Source
from wenlei.text.texts import Texts
from wenlei.training.assessment import Assessment
from wenlei.training.dataset import Dataset, text_hashes
from wenlei.training.fit import Fitted, NothingToLearnError, fit
from wenlei.training.folds import Folds, no_scores
from wenlei.training.shrink import shrunk
from wenlei.training.train import Trial, needs_trial, train_once, try_out, with_trial

#: Unlabelled texts x labels. Each fold's teacher keeps that many scores.
MAX_CELLS = 50_000_000
_PENALTY = 0.5


def distil(recipe: Recipe, data: Dataset, unlabelled: Any, seed: int) -> tuple[Trained, Assessment]:
    """A linear model taught by `recipe`, calibrated and assessed on the labelled texts alone."""
    pile, folds = _pile(unlabelled, data), Folds.of(data, seed)
    for member in recipe.members:
        data.counted(member)  # once, before the threads need it
    # The last of each list below learns from every labelled text, and the others leave out a fold.
    subsets = [*map(folds.training, range(folds.count)), data.everything]
    with progress.task("Fitting teachers", len(subsets)) as advance, progress.shown_on(None):

        def train_teacher(documents: Offsets) -> _Teacher | None:
            try:
                return _Teacher.of(recipe, _Part(data, documents), seed)
            except NothingToLearnError:
                if len(documents) == len(data):
                    raise
                return None
            finally:
                advance()

        teachers = parallel.each(train_teacher, subsets)

    course = _Course(data, pile, _scores(teachers, pile, len(data.labels)), subsets, seed)
    linear = Recipe.of("linear").members[0]
    student = replace(recipe, name="distilled", members=(linear,), combine="blend")
    model = course.final_model(student)
    notes = [
        f"Distilled from the recipe {recipe.name}, which labelled {len(pile):,} unlabelled texts. "
        f"The teacher's first choice is right for {_accuracy(teachers, data, folds):.1%} of the held-out texts; "
        "more unlabelled texts bring this model nearer to it."
    ]
    if (smaller := shrunk(model, recipe.max_size)) is not model:
        student = replace(student, members=(replace(linear, room=len(smaller.origin.frequencies)),))
        model = course.final_model(student)
        notes.append(f"Kept about {student.members[0].room:,} terms, with 8-bit weights, to fit the size.")
    held_out = parallel.each(lambda fold: course.examine(student, fold, folds.testing(fold)), range(folds.count))
    model, assessment = with_trial(model, Trial(student, [], folds, Scores.joined(held_out), notes), data)
    return shrunk(model, recipe.max_size), assessment


def _pile(unlabelled: Any, data: Dataset) -> Texts:
    """The distinct unlabelled texts. A copy of a labelled one would show a student the text that examines it."""
    texts = Texts(unlabelled)
    hashes, firsts = np.unique(text_hashes(texts), return_index=True)
    kept = np.sort(firsts[(hashes != 0) & ~np.isin(hashes, text_hashes(data.texts))])
    if not len(kept):
        raise DataError(
            f"Of the {len(texts):,} unlabelled texts, none is left once blanks and copies of labelled texts are "
            "set aside. Give other texts of the same kind; some thousands are needed."
        )
    if len(kept) > (most := MAX_CELLS // len(data.labels)):
        raise DataError(
            f"There are {len(kept):,} unlabelled texts; with {len(data.labels):,} labels the limit is {most:,}. "
            "Give a sample of them."
        )
    if len(kept) < len(texts):
        progress.log.info(f"Left out {len(texts) - len(kept):,} unlabelled texts that are blank, repeated or labelled.")
    strings = texts.strings()
    return Texts([strings[row] for row in kept])


class _Part(Dataset):
    """Some of a dataset's documents, which are not read again."""

    def __init__(self, whole: Dataset, documents: Offsets) -> None:
        strings = whole.texts.strings()
        super().__init__(Texts([strings[row] for row in documents]), whole.labels, whole.targets.take(documents))
        self._whole, self._documents = whole, documents
        self._read = whole._read

    def counted(self, pipeline: Pipeline) -> tuple[Source, Counts]:
        source, (rows, lengths) = self._whole.counted(pipeline)
        return source, Counts(rows.take(self._documents), lengths[self._documents])


@dataclass(frozen=True, eq=False)
class _Teacher:
    recipe: Recipe
    members: list[Fitted]
    weights: list[float]

    @staticmethod
    def of(recipe: Recipe, data: Dataset, seed: int) -> _Teacher:
        weights = recipe.sharpnesses
        if needs_trial(recipe):
            trial = try_out(recipe, data, Folds.of(data, seed), seed)
            recipe, weights = trial.recipe, trial.weights
        members = [fit(member, data, data.everything, seed) for member in recipe.members]
        # A weighted mean stays on the members' own scale, on which a labelled text is worth 1 or -1.
        return _Teacher(recipe, members, [weight / sum(weights) for weight in weights])

    def score(self, counts: dict[Source, Counts], documents: Offsets, labels: int) -> Scores:
        parts = [replace(one, counts=counts[one.source]).score(documents, labels) for one in self.members]
        return combined(parts, self.weights, self.recipe.combine)


def _accuracy(teachers: list[_Teacher | None], data: Dataset, folds: Folds) -> float:
    """The share of held-out texts for which their fold's teacher puts a true label first."""
    true, right = data.targets.dense(), 0
    for fold, teacher in enumerate(teachers[: folds.count]):
        if teacher:
            held_out = folds.testing(fold)
            scores = teacher.score(dict(map(data.counted, teacher.recipe.members)), held_out, len(data.labels))
            right += int(true[held_out, scores.values.argmax(axis=1)][scores.known > 0].sum())
    return right / len(folds.held_out)


def _scores(teachers: list[_Teacher | None], pile: Texts, labels: int) -> list[Floats | None]:
    """Each teacher's scores for the pile. They share their sources, so a batch is read once and then let go."""
    tables = {teacher: np.empty((len(pile), labels), np.float32) for teacher in teachers if teacher}
    sources = {member.source for teacher in tables for member in teacher.members}
    with progress.task("Labelling", len(pile)) as advance:

        def label(span: slice) -> None:
            counts = {source: source.read(pile, span) for source in sources}
            for teacher, table in tables.items():
                table[span] = teacher.score(counts, np.arange(span.stop - span.start), labels).values
            advance(span.stop - span.start)

        parallel.each(label, pile.batches(min(source.batch for source in sources)))
    return [tables[teacher] if teacher else None for teacher in teachers]


def _signs(targets: Targets) -> Floats:
    return np.where(targets.dense(), np.float32(1), np.float32(-1))


class _Course:
    """What students learn from: the labelled texts and then the pile, counted once for all of them."""

    def __init__(
        self, data: Dataset, pile: Texts, scores: list[Floats | None], subsets: list[Offsets], seed: int
    ) -> None:
        self._signs = _signs(data.targets)
        # Each lesson copies this, and so shares its counts, and fills in the pile's targets.
        self._all = Dataset(Texts(data.texts.strings() + pile.strings()), data.labels, data.targets, data.layout)
        self._scores, self._subsets, self._seed = scores, subsets, seed

    def _lesson(self, student: Recipe, teacher: int) -> tuple[Pipeline, Dataset, Offsets]:
        """The pipeline that imitates one teacher, the texts as it labels them, and those that may be learnt from."""
        if (scores := self._scores[teacher]) is None:
            raise NothingToLearnError
        wanted, labelled = np.concatenate([self._signs, scores]), copy(self._all)
        documents = np.concatenate([self._subsets[teacher], np.arange(len(self._signs), len(wanted))])
        if labelled.labels.multilabel:
            labelled.targets = Targets(Rows.of(csr_array(wanted > 0)), multilabel=True)
        else:
            labelled.targets = Targets.of_classes(wanted.argmax(axis=1), len(labelled.labels))
        # Scores tell more than labels, but are timid, and a student of them alone falls back on the largest class.
        wanted = (wanted + _signs(labelled.targets)) / 2
        present = np.flatnonzero(labelled.targets.take(documents).sizes)

        class Imitation(Learner, frozen=True):
            multilabel: ClassVar[bool] = True
            sharpness: ClassVar[float] = LinearSvm.sharpness

            def fit(self, task: Task) -> Scorer:
                return imitate(task.vectors, wanted[np.ix_(documents, present)], _PENALTY)

        return replace(student.members[0], score=Imitation()), labelled, documents

    def final_model(self, student: Recipe) -> Trained:
        pipeline, labelled, _ = self._lesson(student, -1)
        model = train_once(replace(student, members=(pipeline,)), labelled, self._seed)
        decision = replace(model.decision, priors=(self._signs > 0).mean(axis=0, dtype=np.float32))
        return replace(model, decision=decision, origin=replace(model.origin, recipe=student.to_table()))

    def examine(self, student: Recipe, fold: int, held_out: Offsets) -> Scores:
        labels = len(self._all.labels)
        try:
            return fit(*self._lesson(student, fold), self._seed).score(held_out, labels)
        except NothingToLearnError:
            return no_scores(len(held_out), labels)

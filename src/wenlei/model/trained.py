"""A trained model: all that its file holds, and the way from texts to answers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from wenlei import parallel, progress
from wenlei.arrays import Floats, Ints, Offsets, ensure, expect
from wenlei.corpus.layout import Layout
from wenlei.model.answers import DOUBTFUL, EMPTY, GIVEN, UNKNOWN, Answers
from wenlei.model.decision import Decision
from wenlei.model.ensemble import Ensemble, Scores
from wenlei.model.labels import Labels
from wenlei.model.shortcut import Shortcut
from wenlei.text.texts import BATCH, Packed, Texts

R = TypeVar("R")

#: Past so many batches a thread, they may grow, if their scores stay small.
_MANY, _FEW_LABELS = 12, 64


@dataclass(frozen=True, eq=False)
class Origin:
    """How a model came about."""

    recipe: dict[str, Any]  # with the search's choices in place of the search
    seed: int
    documents: int
    sizes: Offsets  # documents of each label
    frequencies: Ints  # df of each feature of the first branch, for updates
    notes: tuple[str, ...] = ()  # what training chose, declined or dropped
    estimate: dict[str, Any] | None = None
    layout: Layout | None = None


@dataclass(frozen=True, eq=False)
class Trained:
    labels: Labels
    ensemble: Ensemble
    decision: Decision
    origin: Origin

    @cached_property
    def shortcut(self) -> Shortcut | None:
        return Shortcut.through(self.ensemble)

    def _each_batch(self, texts: Texts, work: Callable[[slice], R]) -> list[R]:
        size = self.ensemble.sources[0].batch
        if (
            texts.offsets[-1] > _MANY * size * parallel.thread_count()
            and self.shortcut
            and len(self.labels) <= _FEW_LABELS
        ):
            size *= 4  # each batch waits for the GIL several times
        batches = texts.batches(size) or [slice(0, 0)]
        with progress.task("Classifying", len(texts)) as advance:

            def run(span: slice) -> R:
                result = work(span)
                advance(span.stop - span.start)
                return result

            return parallel.each(run, batches)

    def _score(self, texts: Texts, span: slice) -> Scores:
        return self.shortcut.score(texts.packed(span)) if self.shortcut else self.ensemble.score(texts, span)

    def scores(self, texts: Texts) -> Scores:
        return Scores.joined(self._each_batch(texts, lambda span: self._score(texts, span)))

    def probabilities(self, texts: Texts) -> Floats:
        def weigh(span: slice) -> Floats:
            return self.decision.probabilities(self._score(texts, span), self.labels.multilabel)

        return np.concatenate(self._each_batch(texts, weigh))

    def answers(self, texts: Texts, top: int = 1, min_confidence: float | None = None) -> Answers:
        least = self.decision.min_confidence if min_confidence is None else min_confidence
        answers = Answers.joined(
            self._each_batch(
                texts, lambda span: answer(self._score(texts, span), self.decision, self.labels, top, least)
            )
        )
        for row in np.flatnonzero(answers.reasons == UNKNOWN).tolist():
            if not texts.strings(slice(row, row + 1))[0].strip():
                answers.reasons[row] = EMPTY
        return answers

    @cached_property
    def _plain_shortcut(self) -> Shortcut | None:
        """The shortcut, if the best score alone decides, so that no probability is needed."""
        return None if self.labels.multilabel or self.decision.min_confidence else self.shortcut

    @cached_property
    def _choices(self) -> Any:
        return np.array([*self.labels.values, None], object)

    def predict(self, column: Any) -> list[Any]:
        shortcut = self._plain_shortcut
        if not shortcut:
            return self.answers(Texts(column)).predicted()
        if type(column) is list and len(column) == 1 and type(text := column[0]) is str and len(text) < BATCH:
            return [self._choices[shortcut.classify(Packed.one(text))[0][0]]]
        texts = Texts(column)
        best = self._each_batch(texts, lambda span: shortcut.classify(texts.packed(span))[0])
        return list(self._choices[np.concatenate(best)].tolist())

    def check(self) -> None:
        self.labels.check()
        self.ensemble.check(len(self.labels))
        self.decision.check(len(self.labels))
        weighting = self.ensemble.branches[0].vectoriser.weighting
        ensure(0 < self.origin.documents < 2**62 and self.origin.seed >= 0, "its counts are out of range")
        expect(self.origin.sizes, np.int64, (len(self.labels),), below=self.origin.documents + 1)
        expect(
            self.origin.frequencies, np.int32, (weighting.width if weighting else 0,), below=self.origin.documents + 1
        )


def answer(scores: Scores, decision: Decision, labels: Labels, top: int = 1, min_confidence: float = 0.0) -> Answers:
    probabilities = decision.probabilities(scores, labels.multilabel)
    given = decision.choose(scores, probabilities, labels, min_confidence)
    if top == 1:
        ranking = scores.values.argmax(axis=1)[:, None]
    else:
        ranking = np.argsort(-scores.values, axis=1, kind="stable")[:, :top]
    confidences = np.take_along_axis(probabilities, ranking, axis=1)
    reasons = np.where(np.diff(given.offsets), GIVEN, DOUBTFUL).astype(np.int8)
    if labels.multilabel:  # no label at all is an answer too
        reasons[confidences[:, 0] < decision.threshold] = GIVEN
    silent = scores.known == 0
    reasons[silent], confidences[silent] = UNKNOWN, 0
    return Answers(labels, given, reasons, ranking.astype(np.int32), confidences)

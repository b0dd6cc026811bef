"""A model's answers for many texts, held as columns and turned into whatever a front needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Rows
from wenlei.model.labels import Label, Labels

#: Why an answer is withheld. The first is for answers that are given.
REASONS = (None, "empty text", "no known term", "low confidence")
GIVEN, EMPTY, UNKNOWN, DOUBTFUL = range(len(REASONS))

_DIGITS = 4


@dataclass(frozen=True, eq=False)
class Answers:
    labels: Labels
    given: Rows  # each text's answers, as columns of `labels.answers`, with their confidences
    reasons: Array  # an index into REASONS for each text
    ranking: Ints  # the likeliest labels, best first, shape (texts, top)
    confidences: Floats  # theirs; 0 where there is no evidence

    def __len__(self) -> int:
        return len(self.reasons)

    @staticmethod
    def joined(parts: Sequence[Answers]) -> Answers:
        columns = (
            np.concatenate([getattr(part, name) for part in parts]) for name in ("reasons", "ranking", "confidences")
        )
        return Answers(parts[0].labels, Rows.stacked([part.given for part in parts]), *columns)

    def _single(self) -> tuple[Array, Array]:
        """Each text's answer or -1, and the confidence in it or else in the best guess."""
        answers, confidences = np.full(len(self), -1), self.confidences[:, 0].copy()
        given = self.reasons == GIVEN
        answers[given], confidences[given] = self.given.columns, self.given.values
        return answers, confidences

    def _lists(self, values: list[Any]) -> list[Any]:
        return [values[start:stop] for start, stop in pairwise(self.given.offsets.tolist())]

    def predicted(self) -> list[Any]:
        """A label or None for each text; a list of labels if multi-label."""
        choices = np.array([*self.labels.answers, None], object)
        if self.labels.multilabel:
            return self._lists(choices[self.given.columns].tolist())
        return list(choices[self._single()[0]].tolist())

    def ranked(self, min_confidence: float = 0.0) -> list[list[tuple[Label, float]]]:
        """(label, confidence) pairs for each text, best first; none for a text with no evidence."""
        top = self.ranking.shape[1]
        names = np.array(self.labels.values, object)[self.ranking.ravel()].tolist()
        pairs = list(zip(names, self.confidences.ravel().tolist(), strict=True))
        kept = (self.confidences >= np.float32(min_confidence)).sum(axis=1) * (self.confidences[:, 0] > 0)
        return [pairs[row * top : row * top + count] for row, count in enumerate(kept.tolist())]

    def records(self) -> list[dict[str, Any]]:
        """A JSON object for each text."""
        if self.labels.multilabel:
            confidences = self._lists(_rounded(self.given.values).tolist())
        else:
            confidences = _rounded(self._single()[1]).tolist()
        records = [
            {"predicted": label, "confidence": value}
            for label, value in zip(self.predicted(), confidences, strict=True)
        ]
        for row in np.flatnonzero(self.reasons).tolist():
            guess = self.labels.values[self.ranking[row, 0]] if self.reasons[row] == DOUBTFUL else None
            records[row] |= {"reason": REASONS[self.reasons[row]], "best_guess": guess}
        if self.ranking.shape[1] > 1:
            for record, pairs in zip(records, self.ranked(), strict=True):
                record["top"] = [{"label": label, "confidence": round(value, _DIGITS)} for label, value in pairs]
        return records

    def to_arrow(self) -> Any:
        """The same as a table. Labels are integers if they all are, and otherwise strings."""
        import pyarrow as pa

        answers = self.labels.answers
        if all(type(answer) is int and abs(answer) < 2**63 for answer in answers):
            choices = pa.array(answers)
        else:
            choices = pa.array([str(answer).encode(errors="replace").decode() for answer in answers])

        def named(indices: Array) -> Any:
            return choices.take(pa.array(indices, mask=indices < 0))

        if self.labels.multilabel:
            predicted = pa.ListArray.from_arrays(self.given.offsets, named(self.given.columns))
            confidence = pa.ListArray.from_arrays(self.given.offsets, _rounded(self.given.values))
        else:
            indices, values = self._single()
            predicted, confidence = named(indices), _rounded(values)
        columns = {
            "predicted": predicted,
            "confidence": confidence,
            "reason": pa.array(REASONS).take(self.reasons),
            "best_guess": named(np.where(self.reasons == DOUBTFUL, self.ranking[:, 0], -1)),
        }
        if (top := self.ranking.shape[1]) > 1:
            ranked = self.confidences[:, 0] > 0
            fields = [named(self.ranking[ranked].ravel()), _rounded(self.confidences[ranked].ravel())]
            pairs = pa.StructArray.from_arrays(fields, ["label", "confidence"])
            columns["top"] = pa.ListArray.from_arrays(np.concatenate([[0], np.cumsum(ranked * top)]), pairs)
        return pa.table(columns)


def _rounded(confidences: Array) -> Array:
    return confidences.astype(np.float64).round(_DIGITS)

"""A model's answers beside the true labels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wenlei.arrays import Offsets
from wenlei.features.targets import Targets
from wenlei.model.answers import Answers
from wenlei.model.labels import Label
from wenlei.model.trained import Trained
from wenlei.progress import log
from wenlei.text.texts import Texts
from wenlei.training.dataset import paired
from wenlei.training.metrics import Evaluation, evaluate


@dataclass(frozen=True, eq=False)
class Assessment:
    texts: Texts
    documents: Offsets | range  # which of the texts were answered
    answers: Answers
    truth: Targets
    names: list[Label]  # of the truth's columns: the model's answers, then any labels that it never saw
    method: str

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate(self.answers.given, self.truth, self.names, self.answers.labels, self.method)

    def text(self, row: int) -> str:
        return self.texts.strings(slice(self.documents[row], self.documents[row] + 1))[0]


def assess(model: Trained, texts: Any, labels: Any, min_confidence: float | None = None) -> Assessment:
    column, names, truth = paired(texts, labels, model.labels.answers, model.labels.multilabel)
    if unseen := names[len(model.labels.answers) :]:
        log.warning(
            f"The model never saw {len(unseen):,} of these labels, so their {truth.sizes[-len(unseen) :].sum():,} "
            f"texts count as errors: {', '.join(map(str, unseen[:10]))}{' …' * (len(unseen) > 10)}"
        )
    return Assessment(column, range(len(column)), model.answers(column, 1, min_confidence), truth, names, "test set")

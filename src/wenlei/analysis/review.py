"""A file's answers at a glance, and the rows that most need a person's eye."""

from typing import Any

import numpy as np

from wenlei.analysis.labelling import answered
from wenlei.arrays import Array
from wenlei.corpus.unlabelled import Batch, TextStream
from wenlei.model.answers import EMPTY, UNKNOWN, Answers
from wenlei.model.trained import Trained
from wenlei.text.texts import Texts

ROWS = 500
#: Labels offered for each row: one for each digit key.
CANDIDATES = 9


def review(stream: TextStream, model: Trained) -> dict[str, Any]:
    """Count the answers, and find the least confident rows, least first. A text that repeats is given once."""
    counts = np.zeros(len(model.labels.answers), np.int64)
    documents = unanswered = 0
    columns: dict[str, list[str]] = {}
    doubtful: dict[str, tuple[float, int]] = {}
    for batch, answers in answered(stream, lambda texts: model.answers(Texts(texts), CANDIDATES)):
        columns = columns or {"columns": batch.cells.column_names, "text_columns": list(batch.text_columns)}
        counts += np.bincount(answers.given.columns, minlength=len(counts))
        documents += len(answers)
        unanswered += int(np.count_nonzero(np.diff(answers.given.offsets) == 0))
        doubtful = _least_sure(batch, answers) | doubtful
        doubtful = dict(sorted(doubtful.items(), key=lambda item: item[1])[:ROWS])
    records = model.answers(Texts(list(doubtful)), CANDIDATES).records()
    return {
        **columns,
        "documents": documents,
        "unanswered": unanswered,
        "multilabel": model.labels.multilabel,
        "labels": list(model.labels.values),
        "counts": [
            {"label": model.labels.answers[index], "documents": int(counts[index])}
            for index in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        ],
        "least_confident": [
            {"row": row or None, "text": text, **record}
            for (text, (_, row)), record in zip(doubtful.items(), records, strict=True)
        ],
    }


def _sureness(answers: Answers) -> Array:
    """The confidence in the best label; if multi-label, in the closest of the calls to give a label or not."""
    if not answers.labels.multilabel:
        return answers.confidences[:, 0]
    closest = np.maximum(answers.confidences, 1 - answers.confidences).min(axis=1)
    return np.where(answers.reasons == UNKNOWN, 0, closest)


def _least_sure(batch: Batch, answers: Answers) -> dict[str, tuple[float, int]]:
    sureness = _sureness(answers)
    order = np.argsort(sureness, kind="stable")
    found: dict[str, tuple[float, int]] = {}
    for row in order[answers.reasons[order] != EMPTY].tolist():
        found.setdefault(batch.texts[row].as_py(), (float(sureness[row]), int(batch.numbers[row])))
        if len(found) == ROWS:
            break
    return found

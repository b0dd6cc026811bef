"""A model's quality as one self-contained HTML page."""

import tomllib
from importlib.resources import files
from typing import Any, Literal

import numpy as np

from wenlei.analysis.charts import line_chart
from wenlei.analysis.templates import render
from wenlei.analysis.terms import class_terms
from wenlei.arrays import Array, Rows
from wenlei.features.targets import Targets
from wenlei.model.explanation import explain
from wenlei.model.labels import Labels
from wenlei.model.recipe import Recipe
from wenlei.model.trained import Trained
from wenlei.text.texts import Texts
from wenlei.training.assessment import Assessment
from wenlei.training.dataset import Dataset
from wenlei.training.metrics import are_right, reliability

_MATRIX_LABELS = 150
_PAIRS = 15
_MISTAKES = 30
_TERMS = 10
_EXCERPT = 300


def report(model: Trained, assessment: Assessment, language: Literal["zh", "en"]) -> str:
    words = tomllib.loads((files("wenlei.analysis.templates") / "report.toml").read_text("utf-8"))[language]
    given = assessment.answers.given
    right = are_right(given, assessment.truth)
    true, said, counts = _confusions(given, assessment.truth, len(assessment.names))
    names = [*map(str, assessment.names), words["no_answer"]]
    mistaken = np.flatnonzero(true != said)
    worst = mistaken[np.argsort(-counts[mistaken], kind="stable")[:_PAIRS]]
    return render(
        "report.html",
        words=words,
        language=language,
        model=model,
        held_out=assessment.method != "test set",
        evaluation=assessment.evaluation,
        terms=_terms(assessment),
        matrix=_matrix(true, said, counts, names),
        pairs=[(names[true[cell]], names[said[cell]], counts[cell]) for cell in worst],
        charts=_charts(given, right, words),
        mistakes=_mistakes(model, assessment, right),
    )


def _terms(assessment: Assessment) -> dict[str, list[str]]:
    texts = Texts([assessment.text(row) for row in range(len(assessment.documents))])
    data = Dataset(texts, Labels(tuple(assessment.names), assessment.truth.multilabel, None), assessment.truth)
    pipeline = Recipe.of({"terms": "jieba", "select": "chi"}).members[0]
    return {label: [term for term, _ in terms] for label, terms in class_terms(data, pipeline, _TERMS).items()}


def _confusions(given: Rows, truth: Targets, labels: int) -> tuple[Array, Array, Array]:
    """(true label, label given, texts) triples, where `labels` stands for none.

    With several labels a text, each one missed is paired with each one wrongly given.
    """
    from scipy.sparse import csr_array, diags_array, hstack

    def or_none(matrix: Any, other: Any) -> Any:
        return hstack([matrix, csr_array(((matrix.sum(axis=1) == 0) & (other.sum(axis=1) > 0))[:, None])])

    said = given.ones()._replace(width=labels).to_scipy().copy()
    true = truth.rows._replace(width=labels).to_scipy().copy()
    hits = said.multiply(true)
    missed, wrong = true - hits, said - hits
    table = (or_none(missed, wrong).T @ or_none(wrong, missed) + diags_array(np.append(hits.sum(axis=0), 0))).tocoo()
    return table.row, table.col, table.data.astype(int)


def _matrix(true: Array, said: Array, counts: Array, names: list[str]) -> dict[str, Any]:
    """The most confused labels, ordered so that those confused with each other are neighbours."""
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    none, errors = len(names) - 1, counts * (true != said)
    involved = np.bincount(true, errors, len(names)) + np.bincount(said, errors, len(names))
    occurring = np.setdiff1d(np.concatenate([true, said]), none)
    shown = np.append(np.sort(occurring[np.argsort(-involved[occurring], kind="stable")[:_MATRIX_LABELS]]), none)
    inside = np.isin(true, shown) & np.isin(said, shown)
    cells = np.zeros((len(shown), len(shown)), int)
    cells[np.searchsorted(shown, true[inside]), np.searchsorted(shown, said[inside])] = counts[inside]
    shares = cells / np.maximum(np.bincount(true, counts, len(names))[shown], 1)[:, None]
    order = list(range(len(shown) - 1))
    if len(order) > 2:
        order = leaves_list(linkage(squareform(2 - (shares + shares.T)[:-1, :-1], checks=False), "average")).tolist()
    rows, columns = (order + [len(order)] * bool(line.any()) for line in (cells[-1], cells[:, -1]))
    return {
        "columns": [names[shown[column]] for column in columns],
        "rows": [
            (names[shown[row]], [(cells[row, column], shares[row, column], row == column) for column in columns])
            for row in rows
        ],
        "cut": len(occurring) > _MATRIX_LABELS,
    }


def _charts(given: Rows, right: Array, words: dict[str, str]) -> list[str]:
    if not len(right):
        return []
    texts, claimed, observed = reliability(given.values, right)
    filled = texts >= min(5, texts.max())
    calibration = list(zip(100 * claimed[filled], 100 * observed[filled], strict=True))
    order = np.argsort(-given.values, kind="stable")
    answers = np.unique(np.linspace(0, len(order), 51)[1:].astype(int).clip(1))
    firsts = np.sort(np.unique(given.owners()[order], return_index=True)[1])
    answered, precision = (
        np.searchsorted(firsts, answers) / given.height,
        np.cumsum(right[order])[answers - 1] / answers,
    )
    coverage = list(zip(100 * answered, 100 * precision, strict=True))
    ideal = {words["ideal"]: [(0, 0), (100, 100)]}
    return [
        line_chart(
            words["calibration"], words["confidence_axis"], words["right_axis"], {words["model"]: calibration}, ideal
        ),
        line_chart(words["coverage"], words["answered_axis"], words["right_axis"], {words["model"]: coverage}),
    ]


def _mistakes(model: Trained, assessment: Assessment, right: Array) -> list[dict[str, Any]]:
    """The wrong answers that the model was surest of, each with its most telling passage."""
    given, truth = assessment.answers.given, assessment.truth.rows
    wrong, owners, mistakes = np.flatnonzero(~right), given.owners(), []
    for entry in wrong[np.argsort(-given.values[wrong], kind="stable")[:_MISTAKES]]:
        row, label = owners[entry], given.columns[entry]
        text = assessment.text(row)
        spans = explain(model, text, model.labels.values[label] if label < len(model.labels) else None).spans
        peak = max(spans, key=lambda span: span.weight, default=None)
        start = max(0, min(peak.start - _EXCERPT // 2 if peak else 0, len(text) - _EXCERPT))
        cursor, end, largest = start, start + _EXCERPT, max((abs(span.weight) for span in spans), default=1)
        pieces = [("…" * (start > 0), 0.0)]
        for span in spans:
            if cursor <= span.start and span.end <= end:
                pieces += [(text[cursor : span.start], 0.0), (span.text, span.weight / largest)]
                cursor = span.end
        true = [assessment.names[column] for column in truth.columns[truth.offsets[row] : truth.offsets[row + 1]]]
        pieces.append((text[cursor:end] + "…" * (end < len(text)), 0.0))
        mistakes.append(
            {"pieces": pieces, "true": true, "said": assessment.names[label], "confidence": given.values[entry]}
        )
    return mistakes

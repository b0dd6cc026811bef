"""Why a text got its label: the spans of the original text that spoke for and against it."""

from __future__ import annotations

import re
from functools import partial
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from wenlei.arrays import Array, Rows, offsets_of
from wenlei.errors import OptionError
from wenlei.model.ensemble import Branch
from wenlei.model.labels import Label
from wenlei.model.trained import Trained
from wenlei.scorers.scorer import NO_EVIDENCE, Names
from wenlei.text.normalise import SPACE
from wenlei.text.scanner import Scanner
from wenlei.text.source import Source
from wenlei.text.texts import Packed, Texts

#: Where scores are not sums, this many terms are taken out in turn to see what each changes.
_MOST_PROBES = 100
#: How far past the last word the next one is looked for, since cleaning may have dropped what lay between.
_LOOKAHEAD = 5000
_STOPS = [*map(ord, ",.;:!?。、()【】《》")]
_ONE = np.zeros(1, np.int64)


class Span(msgspec.Struct, frozen=True, gc=False):
    start: int
    end: int
    text: str  # text[start:end] of the original
    weight: float  # for the label if positive, against it if negative


class Explanation(msgspec.Struct, frozen=True):
    """`score` is `bias` plus the spans' weights. If `exact`, the model is linear and `bias` is its constant."""

    label: Label | bool | None
    confidence: float
    score: float
    bias: float
    exact: bool
    spans: list[Span]  # in the order of the text, not overlapping
    reasons: list[str]  # rules, neighbours or nodes

    def strongest(self, most: int) -> list[Span]:
        return sorted(self.spans, key=lambda span: -abs(span.weight))[:most]

    def to_dict(self) -> dict[str, Any]:
        return dict(msgspec.to_builtins(self))


def explain(model: Trained, text: str | None, label: Label | None = None) -> Explanation:
    """Explain `label`, or else the likeliest one."""
    texts = Texts([text])
    scores = model.scores(texts)
    if label is not None and str(label) not in model.labels.names:
        raise OptionError(
            f'The model has no label "{label}" to explain. Its labels are: {", ".join(model.labels.names[:50])}.'
        )
    if not scores.known[0]:
        return Explanation(None, 0.0, 0.0, 0.0, False, [], [])
    index = int(scores.values.argmax()) if label is None else model.labels.names.index(str(label))
    original, ensemble = texts.strings()[0], model.ensemble
    weights, reasons, exact = np.zeros(len(original)), [], len(ensemble.branches) == 1 or ensemble.combine == "blend"
    for branch in ensemble.branches:
        source = ensemble.sources[branch.source]
        counts = source.read(texts, slice(0, 1))
        if not branch.score(counts, _ONE).known[0]:
            continue
        names = Names(partial(branch.vectoriser.names, source), model.labels.names)
        reasons += branch.scorer.reasons(branch.vectoriser.apply(counts, _ONE)[0], index, names)
        if branch.vectoriser.weighting and isinstance(source, Scanner):
            vector, _ = branch.vectoriser.weighting.apply(counts, _ONE)
            parts = None if branch.vectoriser.reduction else branch.scorer.contributions(vector, index)
            exact &= parts is not None
            parts = _probed(branch, vector, index) if parts is None else parts
            scale = branch.weight if len(ensemble.branches) > 1 else 1
            weights += scale * _spread(source, original, branch.vectoriser.weighting.terms[vector.columns], parts)
        else:
            exact = False
        if ensemble.combine == "first":
            break
    spans, score = _phrases(original, weights, ensemble.sources), float(scores.values[0, index])
    confidence = float(model.decision.probabilities(scores, model.labels.multilabel)[0, index])
    bias = score - sum(span.weight for span in spans)
    return Explanation(model.labels.values[index], confidence, score, bias, exact, spans, reasons)


def _probed(branch: Branch, vector: Rows, label: int) -> Array:
    """How much of the label's lead is lost when each of the vector's largest entries is taken out."""
    probes = np.argsort(-np.abs(vector.values), kind="stable")[:_MOST_PROBES]
    kept = np.arange(len(vector.values)) != np.append(probes, -1)[:, None]
    entries = np.nonzero(kept)[1]
    variants = Rows(offsets_of(kept.sum(axis=1)), vector.columns[entries], vector.values[entries], vector.width)
    reduction = branch.vectoriser.reduction
    scores = branch.scorer.score(reduction.apply(variants) if reduction else variants)
    scores[scores == NO_EVIDENCE] = 0
    leads = scores[:, label] - scores.mean(axis=1)
    parts = np.zeros(len(vector.values))
    parts[probes] = leads[-1] - leads[:-1]
    return parts


def _spread(scanner: Scanner, text: str, terms: Array, parts: Array) -> Array:
    """Each term's part, shared evenly among its occurrences and their characters."""
    packed = Packed.one(text)
    prepared = scanner.prepared(packed)
    found, starts, ends = scanner.occurrences(prepared)
    part_of = np.zeros(scanner.width)
    part_of[terms] = parts
    shares = part_of[found] / np.bincount(found)[found]
    visible = scanner.folding.apply(prepared).codes != SPACE
    before = offsets_of(visible)
    shares /= before[ends] - before[starts]
    weights = np.zeros(len(visible))
    for step in range(int((ends - starts).max(initial=0))):
        weights += np.bincount(starts + step, shares, len(visible))
        longer = starts + step + 1 < ends
        starts, ends, shares = starts[longer], ends[longer], shares[longer]
    if prepared is packed:
        return np.asarray(weights * visible)
    places = _aligned(scanner.folding.apply(prepared), scanner.folding.apply(packed))
    return np.bincount(places, weights[visible], len(text))


def _aligned(prepared: Packed, original: Packed) -> Array:
    """Where in the original each visible character of a cleaned or segmented text came from."""
    visible = np.flatnonzero(original.codes != SPACE)
    whole, cursor, starts = original.strings()[0].replace(" ", ""), 0, []
    words = re.findall(r"\S{1,8}", prepared.strings()[0])
    for word in words:
        stem = word[:-1] if len(word) > 3 and word.isascii() else word  # stemming may change the last letter
        found = whole.find(stem, cursor, cursor + _LOOKAHEAD)
        starts.append(cursor if found < 0 else found)
        cursor = cursor if found < 0 else found + len(stem)
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    places = np.repeat(np.array(starts, np.int64) - offsets_of(lengths)[:-1], lengths) + np.arange(lengths.sum())
    return np.asarray(visible.take(places, mode="clip"))


def _phrases(text: str, weights: Array, sources: tuple[Source, ...]) -> list[Span]:
    """Merge neighbouring characters that pull the same way about as hard, up to a punctuation mark."""
    pulling = np.flatnonzero(weights)
    if not len(pulling):
        return []
    folding = next(source for source in sources if isinstance(source, Scanner)).folding
    codes, pulls = folding.apply(Packed.one(text)).codes, weights[pulling]
    kinds = np.sign(pulls) * (1 + (np.abs(pulls) >= np.abs(pulls).mean()) + 2 * np.isin(codes[pulling], _STOPS))
    passed_over = np.diff(offsets_of(codes != SPACE)[pulling]) > 1
    edges = [0, *(np.flatnonzero((np.diff(kinds) != 0) | passed_over) + 1).tolist(), len(pulling)]
    places, totals = pulling.tolist(), np.add.reduceat(pulls, edges[:-1]).tolist()
    bounds = [(places[first], places[stop - 1] + 1) for first, stop in pairwise(edges)]
    return [Span(start, end, text[start:end], total) for (start, end), total in zip(bounds, totals, strict=True)]

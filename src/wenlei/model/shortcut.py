"""Code points to labels in one call of compiled code, for a model that is one linear branch.

It calls the same kernels as the general path, and saves only the Python between them.
"""

from __future__ import annotations

import numpy as np

from wenlei.arrays import Array, Codes, Floats, Ints, Offsets
from wenlei.features.weighting import FREQUENCIES, weigh_rows
from wenlei.kernels import kernel
from wenlei.model.ensemble import Ensemble, Scores
from wenlei.scorers.linear import Linear, score_rows
from wenlei.text.scan import count_terms
from wenlei.text.scanner import Scanner
from wenlei.text.texts import Packed


@kernel
def _classify(
    codes: Codes,
    offsets: Offsets,
    tally: Ints,
    folding: Codes,
    spaced: bool,
    longest: int,
    slots: Codes,
    keys: Offsets,
    term_weights: Floats,
    frequency: int,
    unit_length: bool,
    weights: Array,
    steps: Floats,
    bias: Floats,
) -> tuple[Ints, Floats, Floats]:
    """Each text's best label (-1 with no known term), its scores, and the share of its terms that are known."""
    texts, nothing, growing = len(offsets) - 1, tally[:0], len(tally) == 0
    rows, columns, values, lengths, _ = count_terms(
        codes, offsets, folding, spaced, longest, slots, keys, len(term_weights), growing, tally, nothing
    )
    documents, best, known = np.empty(texts, np.int64), np.empty(texts, np.int32), np.empty(texts, np.float32)
    for text in range(texts):
        documents[text] = text
    weigh_rows(
        rows, columns, values, documents, nothing, term_weights, frequency, unit_length, rows, columns, values, known
    )
    scores = score_rows(rows, columns, values, weights, steps, bias)
    for text in range(texts):
        leader = 0
        for label in range(1, len(bias)):
            leader = label if scores[text, label] > scores[text, leader] else leader
        best[text] = leader if known[text] else -1
        known[text] /= max(lengths[text], 1)
    return best, scores, known


class Shortcut:
    def __init__(self, scanner: Scanner, arguments: tuple[object, ...]) -> None:
        self._scanner, self._arguments = scanner, arguments

    @staticmethod
    def through(ensemble: Ensemble) -> Shortcut | None:
        branch, scanner = ensemble.branches[0], ensemble.sources[0]
        weighting, scorer = branch.vectoriser.weighting, branch.scorer
        if len(ensemble.branches) > 1 or not isinstance(scanner, Scanner) or not isinstance(scorer, Linear):
            return None
        if branch.source or branch.vectoriser.reduction or not weighting or len(weighting.feature_of):
            return None
        tree = scanner.vocabulary.tree
        scan = (scanner.folding.table, scanner.segmenter is not None, scanner.longest, tree.slots, tree.keys)
        weigh = (weighting.weights, FREQUENCIES.index(weighting.frequency), weighting.unit_length)
        return Shortcut(scanner, (*scan, *weigh, scorer.weights, scorer.steps, scorer.bias))

    def classify(self, texts: Packed) -> tuple[Ints, Floats, Floats]:
        scanner = self._scanner
        tally = scanner.borrow_tally()
        found = _classify(*scanner.prepared(texts), tally, *self._arguments)  # type: ignore[arg-type]
        scanner.return_tally(tally)
        return found

    def score(self, texts: Packed) -> Scores:
        return Scores(*self.classify(texts)[1:])

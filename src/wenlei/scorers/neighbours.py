"""Scores from the nearest training documents, of which only the vectors and labels are kept."""

from dataclasses import dataclass

import numpy as np

from wenlei.arrays import Floats, Ints, Rows, ensure, expect
from wenlei.features.nearest import Index
from wenlei.scorers.scorer import NO_EVIDENCE, Names, Scorer

MAX_NEIGHBOURS = 1000

#: The share of the vote that is spread over all labels, so that none is impossible.
_DOUBT = 0.1
_SHOWN = 5


@dataclass(frozen=True, eq=False)
class Neighbours(Scorer):
    """A label's score is the logarithm of its share of the neighbours' positive similarities."""

    index: Index
    classes: Ints  # each stored document's label
    labels: int
    k: int
    threshold: float

    def score(self, vectors: Rows) -> Floats:
        found, similarities = self.index.nearest(vectors, self.k)
        cells = np.arange(vectors.height)[:, None] * self.labels + self.classes[found]
        sums = np.bincount(cells.ravel(), similarities.clip(0).ravel(), vectors.height * self.labels)
        sums = sums.reshape(-1, self.labels)
        shares = sums / np.maximum(sums.sum(axis=1, keepdims=True), 1e-30)
        scores: Floats = np.log(shares + _DOUBT / self.labels).astype(np.float32)
        scores[sums.max(axis=1) <= self.threshold] = NO_EVIDENCE
        return scores

    def reasons(self, vector: Rows, label: int, names: Names) -> list[str]:
        found, similarities = (row[0] for row in self.index.nearest(vector, self.k))
        found = found[similarities > 0]
        agreeing = np.count_nonzero(self.classes[found] == label)
        lines = [f"{agreeing} of the {len(found)} nearest training texts: {names.labels[label]}"]
        for document, similarity in zip(found[:_SHOWN], similarities, strict=False):
            shares = self.index.shares(vector, document)
            strongest = np.argsort(-shares, kind="stable")[: min(_SHOWN, np.count_nonzero(shares > 0))]
            shared = ", ".join(f'"{term}"' for term in names.features(vector.columns[strongest].tolist()))
            lines.append(f"{names.labels[self.classes[document]]}, similarity {similarity:.2f}, sharing {shared}")
        return lines

    def check(self, features: int, labels: int) -> None:
        self.index.check(features)
        expect(self.classes, np.int32, (self.index.size,), below=labels)
        ensure(self.labels == labels and 1 <= self.k <= MAX_NEIGHBOURS, "the neighbours' settings are out of range")

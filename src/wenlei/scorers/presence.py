"""Scoring by which terms occur, whatever their weights."""

from dataclasses import dataclass

import numpy as np

from wenlei.arrays import Floats, Rows
from wenlei.scorers.scorer import Scorer


def present(vectors: Rows) -> Rows:
    return vectors._replace(values=(vectors.values > 0).astype(np.float32))


@dataclass(frozen=True, eq=False)
class Presence(Scorer):
    """Another scorer, which sees each positive value as 1."""

    scorer: Scorer

    def score(self, vectors: Rows) -> Floats:
        return self.scorer.score(present(vectors))

    def contributions(self, vector: Rows, label: int) -> Floats | None:
        return self.scorer.contributions(present(vector), label)

    def check(self, features: int, labels: int) -> None:
        self.scorer.check(features, labels)

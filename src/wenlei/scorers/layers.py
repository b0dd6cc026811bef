"""A network with one hidden layer."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wenlei.arrays import Floats, Rows, ensure
from wenlei.scorers.scorer import Scorer

Activation = Literal["relu", "sigmoid", "tanh"]


@dataclass(frozen=True, eq=False)
class Layers(Scorer):
    """Two linear scorers, of which the first one's labels are the hidden units."""

    hidden: Scorer
    units: int
    activation: Activation
    output: Scorer

    def score(self, vectors: Rows) -> Floats:
        signals = self.hidden.score(vectors)
        if self.activation == "relu":
            signals = np.maximum(signals, 0)
        else:
            signals = np.tanh(signals) if self.activation == "tanh" else (1 + np.tanh(signals / 2)) / 2
        return self.output.score(Rows.of(signals))

    def check(self, features: int, labels: int) -> None:
        ensure(self.units > 0, "a network has no hidden units")
        self.hidden.check(features, self.units)
        self.output.check(self.units, labels)

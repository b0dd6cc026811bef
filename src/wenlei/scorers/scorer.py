"""What every scorer promises. A scorer is a frozen dataclass of arrays, numbers and strings: that is what is saved."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wenlei.arrays import Floats, Rows

#: A whole row of this says that the scorer has nothing to go on, such as when no rule fires.
NO_EVIDENCE = -np.inf


class Names(NamedTuple):
    """What features and labels are called, for text that people read."""

    features: Callable[[Iterable[int]], list[str]]
    labels: Sequence[str]


class Scorer(ABC):
    @abstractmethod
    def score(self, vectors: Rows) -> Floats:
        """A new array, shape (documents, labels); higher is likelier. Several threads call this at once.

        Batches are small, and the caller spreads them over the cores. A vector may be empty.
        """

    @abstractmethod
    def check(self, features: int, labels: int) -> None:
        """Raise ModelFileError unless every shape and index is safe. Floats are already known to be finite."""

    def contributions(self, vector: Rows, label: int) -> Floats | None:
        """If a score is a constant plus a part for each entry of the one vector: those parts."""
        return None

    def reasons(self, vector: Rows, label: int, names: Names) -> list[str]:
        """The rules, neighbours or nodes behind one vector's label, a line each, the strongest first."""
        return []

    def rules(self, names: Names, most: int) -> list[str]:
        """The model as at most so many readable rules, if it can be put that way."""
        return []

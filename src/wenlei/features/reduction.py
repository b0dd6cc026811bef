"""What the `reduce` stage promises: sparse vectors over terms to short dense ones."""

from abc import ABC, abstractmethod

from wenlei.arrays import Rows
from wenlei.options import Options


class Reduction(ABC):
    """A fitted reduction."""

    @property
    @abstractmethod
    def width(self) -> int:
        """How many dimensions it gives."""

    @abstractmethod
    def apply(self, vectors: Rows) -> Rows:
        """Place a batch of vectors. Several threads call this at once."""

    @abstractmethod
    def check(self, features: int) -> None:
        """Raise ModelFileError unless the loaded arrays are safe to use on vectors of this width."""


class Reducer(Options, frozen=True):
    """Leave the vectors as they are."""

    def fit(self, vectors: Rows, seed: int) -> Reduction | None:
        return None

"""What the first stage of the pipeline promises: texts in, a row of numbers for each out."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

from wenlei.arrays import Array, Ints, Rows
from wenlei.options import Options
from wenlei.text.normalise import Normalise
from wenlei.text.texts import BATCH, Texts


class Counts(NamedTuple):
    """Term counts, and each text's length in terms, unknown ones included."""

    rows: Rows
    lengths: Ints


class Source(ABC):
    """A fitted way of reading texts."""

    #: About how many characters it likes to read at once.
    batch: ClassVar[int] = BATCH

    @property
    @abstractmethod
    def width(self) -> int:
        """How many columns its rows have."""

    @abstractmethod
    def read(self, texts: Texts, span: slice) -> Counts:
        """The rows of one batch. Several threads call this at once."""

    @abstractmethod
    def names(self, columns: Iterable[int]) -> list[str]:
        """What some columns are called."""

    @abstractmethod
    def check(self) -> None:
        """Raise ModelFileError unless the loaded arrays are safe to use."""

    def take(self, columns: Array) -> Source:
        """The source that gives only these columns, in this order."""
        raise NotImplementedError


class Terms(Options, frozen=True):
    """A choice for the `terms` stage."""

    #: Whether its columns count terms, which can be selected and weighted. If not, they go on as they are.
    counts_terms: ClassVar[bool] = True

    def fit(self, texts: Texts, normalise: Normalise) -> tuple[Source, Counts]:
        """Learn the source from texts, without their labels, and read them."""
        raise NotImplementedError

"""The base of the segmenters."""

from abc import ABC, abstractmethod

from wenlei.text.cleaning import Cleaning
from wenlei.text.texts import Packed


class WordSegmenter(ABC):
    """A fitted way of cutting text into words. Not a dataclass, or a loaded child would be taken for one of these."""

    cleaning: Cleaning

    @abstractmethod
    def split(self, texts: Packed) -> Packed:
        """Normalised texts with spaces between their words, before cleaning."""

    def cut(self, texts: Packed) -> Packed:
        """The words to count in normalised texts, with spaces between them. The code points are read-only."""
        return self.cleaning.apply(self.split(texts))

    def check(self) -> None:
        """Raise ModelFileError unless the loaded state is safe to use."""
        self.cleaning.stop_words.check()

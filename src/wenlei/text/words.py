"""What all segmenters share: their options, and the cleaning that follows the cut."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Set
from dataclasses import dataclass
from typing import Any, Literal, Self

from wenlei.text.cleaning import Cleaning, builtin_stop_words, rewritten
from wenlei.text.dictionary import normalised, read_lines
from wenlei.text.lexicon import Lexicon
from wenlei.text.normalise import Folding, Normalise
from wenlei.text.scanner import GramLength, learn_scanner
from wenlei.text.segmenter import WordSegmenter
from wenlei.text.source import Counts, Source, Terms
from wenlei.text.texts import Packed, Texts


@dataclass(frozen=True, eq=False)
class TaggingSegmenter(WordSegmenter):
    """A segmenter that knows parts of speech. To it, a line feed is a word."""

    cleaning: Cleaning
    pos: tuple[str, ...]

    @abstractmethod
    def tagged(self, text: str) -> Iterable[tuple[str, str]]:
        """Each word with its tag."""

    @abstractmethod
    def spaced(self, text: str) -> str:
        """The same words with spaces between them, found faster."""

    def kept(self, text: str) -> Iterable[tuple[str, str]]:
        """The words of the chosen parts of speech, with their tags."""
        wanted = self.pos or ("",)
        return (pair for pair in self.tagged(text) if pair[1].startswith(wanted) or pair[0] == "\n")

    def split(self, texts: Packed) -> Packed:
        if self.pos:
            return rewritten(texts, lambda text: " ".join([word for word, _ in self.kept(text)]))
        return rewritten(texts, self.spaced)


class Words(Terms, frozen=True):
    """A choice for the `terms` stage that counts words."""

    longest: GramLength = 1  # 2 adds pairs of words, of which select.min_df keeps the frequent ones: phrases
    stop_words: Literal["builtin"] | tuple[str, ...] = ()
    stem: bool = False

    @classmethod
    def read(cls, table: Any) -> Self:
        """A file of words becomes its lines, so that the recipe no longer depends on it."""
        table = dict(table)
        for option in {"stop_words", "dictionary"}.intersection(table, cls.__struct_fields__):
            value = table[option]
            if option == "stop_words" and isinstance(value, bool):
                table[option] = "builtin" if value else ()
            elif isinstance(value, Set):
                table[option] = sorted(value, key=str)
            elif isinstance(value, str | os.PathLike) and (option, value) != ("stop_words", "builtin"):
                table[option] = read_lines(value, f"terms.{option}")
        return super().read(table)

    def segmenter(self, texts: Texts, folding: Folding, cleaning: Cleaning) -> WordSegmenter:
        raise NotImplementedError

    def fit_segmenter(self, texts: Texts, folding: Folding) -> WordSegmenter:
        lines = builtin_stop_words() if self.stop_words == "builtin" else self.stop_words
        stop_words = Lexicon.of(" ".join(normalised(lines, folding)).split())
        return self.segmenter(texts, folding, Cleaning(stop_words, self.stem))

    def fit(self, texts: Texts, normalise: Normalise) -> tuple[Source, Counts]:
        folding = normalise.folding()
        return learn_scanner(texts, folding, self.fit_segmenter(texts, folding), self.longest)


class TaggedWords(Words, frozen=True):
    """Words that have parts of speech."""

    pos: tuple[str, ...] = ()  # keep only words whose tag begins with one of these

    @classmethod
    def read(cls, table: Any) -> Self:
        if isinstance(pos := table.get("pos"), str):
            table = {**table, "pos": pos.replace(",", " ").split()}
        return super().read(table)

    @property
    def tags(self) -> tuple[str, ...]:
        return tuple(tag.lower() for tag in self.pos)

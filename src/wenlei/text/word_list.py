"""A source that looks for given words wherever they stand, with no segmenter to cut them otherwise."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from wenlei import parallel
from wenlei.arrays import Codes, Ints, Offsets, Rows, ensure
from wenlei.kernels import inner, kernel
from wenlei.text.dictionary import normalised
from wenlei.text.normalise import SPACE, Folding, Normalise
from wenlei.text.source import Counts, Source, Terms
from wenlei.text.texts import Packed, Texts
from wenlei.text.vocabulary import LONGEST_WORD, ROOT, Tree, find, is_latin


@kernel
def _plant(codes: Codes, offsets: Offsets, slots: Codes, keys: Offsets, ending: Ints, namesake: Ints) -> None:
    """`ending[node]` is a word that ends there, and `namesake[word]` the next that reads the same; or -1."""
    for word in range(len(namesake)):
        node = ROOT
        for code in codes[offsets[word] : offsets[word + 1]]:
            node = find(slots, keys, node, code, True)
        if node != ROOT:
            namesake[word], ending[node] = ending[node], word


@inner
def _splits_a_word(text: Codes, position: int) -> bool:
    return 0 < position < len(text) and is_latin(text[position - 1]) and is_latin(text[position])


@kernel
def _find_words(
    codes: Codes, offsets: Offsets, slots: Codes, keys: Offsets, ending: Ints, namesake: Ints, found: Ints
) -> Offsets:
    """Write the words that each text holds, each once, as far as there is room. Returns where each text's begin."""
    row_offsets, last_text = np.empty(len(offsets), np.int64), np.empty(len(namesake), np.int64)
    row_offsets[0], last_text[:], filled = 0, -1, 0
    for row in range(len(offsets) - 1):
        text = codes[offsets[row] : offsets[row + 1]]
        for start in range(len(text)):
            if _splits_a_word(text, start):
                continue
            node, position = ROOT, start
            while node and position < len(text):
                node = find(slots, keys, node, text[position], False)
                position += 1
                while node and position < len(text) and text[position - 1] == text[position] == SPACE:
                    position += 1
                word = ending[node]
                if word >= 0 and last_text[word] != row and not _splits_a_word(text, position):
                    last_text[word] = row
                    while word >= 0:
                        if filled < len(found):
                            found[filled] = word
                        word, filled = namesake[word], filled + 1
        row_offsets[row + 1] = filled
    return row_offsets


@dataclass(frozen=True, eq=False)
class WordListSource(Source):
    """A column a word: 1 if it occurs. Latin words match only whole, and any run of blanks matches a space."""

    folding: Folding
    words: tuple[str, ...]

    @property
    def width(self) -> int:
        return len(self.words)

    @cached_property
    def _index(self) -> tuple[Codes, Offsets, Ints, Ints]:
        words = Packed.of([" ".join(word.split()) for word in normalised(self.words, self.folding)])
        tree = Tree()
        tree.reserve(len(words.codes))
        ending, namesake = np.full(len(tree.keys), -1, np.int32), np.full(self.width, -1, np.int32)
        _plant(*words, tree.slots, tree.keys, ending, namesake)
        return tree.slots, tree.keys, ending, namesake

    def read(self, texts: Texts, span: slice) -> Counts:
        folded = self.folding.read(texts.packed(span))
        found = np.empty(len(folded.codes), np.int32)
        offsets = _find_words(folded.codes, folded.offsets, *self._index, found)
        if offsets[-1] > len(found):  # words that overlap
            found = np.empty(offsets[-1], np.int32)
            _find_words(folded.codes, folded.offsets, *self._index, found)
        rows = Rows(offsets, found[: offsets[-1]].copy(), np.ones(offsets[-1], np.float32), self.width)
        visible = np.flatnonzero(folded.codes != SPACE)
        return Counts(rows, np.diff(np.searchsorted(visible, folded.offsets)).astype(np.int32))

    def names(self, columns: Iterable[int]) -> list[str]:
        return [self.words[column] for column in columns]

    def check(self) -> None:
        self.folding.check()
        ensure(all(len(word) <= LONGEST_WORD for word in self.words), "a word of its rules is too long")


class WordList(Terms, frozen=True):
    """The given words, and no others."""

    counts_terms: ClassVar[bool] = False

    words: tuple[str, ...] = ()

    def fit(self, texts: Texts, normalise: Normalise) -> tuple[Source, Counts]:
        source = WordListSource(normalise.folding(), self.words)
        rows, lengths = zip(*parallel.each(lambda span: source.read(texts, span), texts.batches()), strict=True)
        return source, Counts(Rows.stacked(rows), np.concatenate(lengths))

"""Cutting with no dictionary: neighbours join where their mutual information in the corpus is high."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from wenlei import progress
from wenlei.arrays import Array, Codes, Offsets
from wenlei.kernels import kernel
from wenlei.options import Count
from wenlei.text.cleaning import Cleaning
from wenlei.text.lexicon import CODE_POINTS, Lexicon, Trie, holds
from wenlei.text.normalise import SPACE, Folding
from wenlei.text.scripts import is_chinese, with_spaces
from wenlei.text.segmenter import WordSegmenter
from wenlei.text.texts import Packed, Texts
from wenlei.text.vocabulary import Tree, find
from wenlei.text.words import Words


@kernel
def _count(codes: Codes, offsets: Offsets, slots: Codes, keys: Offsets, pairs: Offsets, characters: Offsets) -> None:
    """Add to the count of each Chinese character, and of each pair of them, whose key is its two code points."""
    for text in range(len(offsets) - 1):
        for position in range(offsets[text], offsets[text + 1]):
            if is_chinese(codes[position]):
                characters[codes[position]] += 1
                if position > offsets[text] and is_chinese(codes[position - 1]):
                    pairs[find(slots, keys, codes[position - 1], codes[position], True)] += 1


def _counted(texts: Texts, folding: Folding) -> tuple[Array, Array, Array, Array]:
    """The first and second character and the count of each distinct pair; and the count of each code point."""
    tree, pairs, characters = Tree(), np.zeros(1, np.int64), np.zeros(CODE_POINTS, np.int64)
    with progress.task("Finding words", len(texts)) as advance:
        for span in texts.batches():
            batch = folding.read(texts.packed(span))
            tree.reserve(len(batch.codes))
            if len(pairs) < len(tree.keys):
                pairs = np.pad(pairs, (0, len(tree.keys) - len(pairs)))
            _count(*batch, tree.slots, tree.keys, pairs, characters)
            advance(span.stop - span.start)
    first, second = np.divmod(tree.keys[1 : len(tree) + 1], 1 << 32)
    return first, second, pairs[1 : len(tree) + 1], characters


@kernel
def _joins(codes: Codes, offsets: Offsets, pairs: Trie) -> Array:
    joined = np.zeros(len(codes), np.bool_)
    for text in range(len(offsets) - 1):
        for position in range(offsets[text] + 1, offsets[text + 1]):
            joined[position] = holds(pairs, codes[position - 1 : position + 1])
    return joined


@dataclass(frozen=True, eq=False)
class StatisticalSegmenter(WordSegmenter):
    cleaning: Cleaning
    pairs: Lexicon  # the neighbours that join

    def split(self, texts: Packed) -> Packed:
        return with_spaces(texts, _joins(*texts, self.pairs.trie))

    def check(self) -> None:
        super().check()
        self.pairs.check()


class Statistical(Words, frozen=True):
    """No dictionary: neighbours join where their mutual information in the training texts passes a threshold."""

    threshold: Annotated[float, Meta(ge=-64, le=64)] = 4.0  # in bits
    min_count: Count = 3  # two rare characters that meet once or twice would always pass

    def segmenter(self, texts: Texts, folding: Folding, cleaning: Cleaning) -> WordSegmenter:
        first, second, together, alone = _counted(texts, folding)
        information = np.log2(together / alone[first] / alone[second] * alone.sum())
        joins = (information > self.threshold) & (together >= self.min_count)
        words = np.column_stack([first, second, np.full(len(first), SPACE)])[joins]
        return StatisticalSegmenter(cleaning, Lexicon(words.astype(np.uint32).ravel()))

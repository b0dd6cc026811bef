"""Cutting by a dictionary alone: forward, backward and bidirectional matching, and the shortest path."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

import numpy as np

from wenlei.arrays import Array, Codes, Offsets
from wenlei.kernels import inner, kernel
from wenlei.text.cleaning import Cleaning
from wenlei.text.dictionary import entries, normalised
from wenlei.text.jieba import words_in
from wenlei.text.lexicon import LONGER, WORD, Lexicon, Trie, child, first_node
from wenlei.text.normalise import Folding
from wenlei.text.scripts import is_chinese, with_spaces
from wenlei.text.segmenter import WordSegmenter
from wenlei.text.texts import Packed, Texts
from wenlei.text.words import Words

Strategy = Literal["forward", "backward", "bidirectional", "shortest-path"]
Match = Literal["longest", "shortest"]
_FORWARD, _BACKWARD, _BIDIRECTIONAL, _SHORTEST_PATH = range(4)


@inner
def _cost(length: int) -> int:
    """A word's share of a cut's cost: fewer words are better, and then fewer single characters."""
    return (1 << 32) + (length == 1)


@inner
def _find_words(
    run: Codes, trie: Trie, shortest: bool, fewest: bool, ahead: Array, behind: Array, costs: Offsets
) -> None:
    """Write the length of the word to take from each character on, and of the one to take back from it.

    With `fewest`, the word ahead is the first of the cheapest cut of the rest, whose cost is in `costs`.
    """
    costs[len(run)] = 0
    for place in range(len(run) - 1, -1, -1):
        start = np.uint64(place)
        node, taken, least = first_node(run[start]), 1, costs[start + np.uint64(1)] + _cost(1)
        behind[start] = 1
        for length in range(2, len(run) - place + 1):
            last = np.uint64(place + length - 1)
            node = child(trie, node, run[last])
            marks = trie.marks[np.uint64(node)]
            is_word = marks & WORD != 0
            if fewest:
                cost = costs[last + np.uint64(1)] + _cost(length)
                taken, least = (length, cost) if is_word & (cost < least) else (taken, least)
            else:
                taken = length if is_word & ((taken == 1) | (not shortest)) else taken
                behind[last] = length if is_word & ((behind[last] == 1) | (not shortest)) else behind[last]
            if not marks & LONGER:
                break
        ahead[start], costs[start] = taken, least


@inner
def _walk(lengths: Array, backwards: bool, joined: Array) -> int:
    """Take word after word from one end of a run, marking what joins the character before. Returns the cut's cost."""
    left = cost = 0
    for step in range(len(joined)):
        position = np.uint64(len(joined) - 1 - step if backwards else step)
        begins, length = left == 0, int(lengths[position])
        cost += begins * _cost(length)
        left += begins * length - 1
        joined[position] = left > 0 if backwards else not begins
    return cost


@kernel
def _joins(codes: Codes, offsets: Offsets, trie: Trie, strategy: int, shortest: bool) -> Array:
    """Whether each character is in one word with the one before it. Each run of Chinese is cut by itself."""
    joined, costs = np.zeros(len(codes), np.bool_), np.empty(len(codes) + 1, np.int64)
    ahead, behind = np.empty(len(codes), np.uint8), np.empty(len(codes), np.uint8)
    for text in range(len(offsets) - 1):
        start = offsets[text]
        while start < offsets[text + 1]:
            end = start
            while end < offsets[text + 1] and is_chinese(codes[np.uint64(end)]):
                end += 1
            if end - start > 1:
                _find_words(codes[start:end], trie, shortest, strategy == _SHORTEST_PATH, ahead, behind, costs)
                marks = joined[start:end]
                if strategy == _BACKWARD:
                    _walk(behind, True, marks)
                elif strategy != _BIDIRECTIONAL or _walk(ahead, False, marks) < _walk(behind, True, marks):
                    _walk(ahead, False, marks)
            start = end + 1
    return joined


@dataclass(frozen=True, eq=False)
class MatchingSegmenter(WordSegmenter):
    cleaning: Cleaning
    dictionary: Lexicon  # words of two characters or more
    strategy: Strategy
    match: Match

    def split(self, texts: Packed) -> Packed:
        strategy = get_args(Strategy).index(self.strategy)
        return with_spaces(texts, _joins(*texts, self.dictionary.trie, strategy, self.match == "shortest"))

    def check(self) -> None:
        super().check()
        self.dictionary.check()


class DictionaryWords(Words, frozen=True):
    """Words from the user's dictionary, or else from those that jieba finds in the training texts."""

    dictionary: tuple[str, ...] = ()

    def lexicon(self, texts: Texts, folding: Folding) -> Lexicon:
        own = [entry.word for entry in entries(normalised(self.dictionary, folding)) if entry.frequency != 0]
        words = own if self.dictionary else words_in(texts, folding)
        return Lexicon.of(word for word in words if len(word) > 1 and not word.isascii())


class Matching(DictionaryWords, frozen=True):
    strategy: ClassVar[Strategy]

    match: Match = "longest"

    def segmenter(self, texts: Texts, folding: Folding, cleaning: Cleaning) -> WordSegmenter:
        return MatchingSegmenter(cleaning, self.lexicon(texts, folding), self.strategy, self.match)


class ForwardMatching(Matching, frozen=True):
    """The longest dictionary word, scanning forwards."""

    strategy: ClassVar[Strategy] = "forward"


class BackwardMatching(Matching, frozen=True):
    """The longest dictionary word, scanning backwards."""

    strategy: ClassVar[Strategy] = "backward"


class BidirectionalMatching(Matching, frozen=True):
    """Matching both ways: the cut with fewer words, then with fewer single characters, then the backward one."""

    strategy: ClassVar[Strategy] = "bidirectional"


class ShortestPath(DictionaryWords, frozen=True):
    """The cut with the fewest dictionary words."""

    def segmenter(self, texts: Texts, folding: Folding, cleaning: Cleaning) -> WordSegmenter:
        return MatchingSegmenter(cleaning, self.lexicon(texts, folding), "shortest-path", "longest")

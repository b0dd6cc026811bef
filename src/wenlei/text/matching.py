"""Cutting by a dictionary alone: forward, backward and bidirectional matching, and the shortest path."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

import numpy as np

from wenlei.arrays import Array, Codes, Offsets
from wenlei.kernels import inner, kernel
from wenlei.text.cleaning import Cleaning
from wenlei.text.dictionary import entries, normalised
from wenlei.text.jieba import words_in
from wenlei.text.lexicon import Lexicon, Trie, child
from wenlei.text.normalise import Folding
from wenlei.text.scripts import is_chinese, with_spaces
from wenlei.text.texts import Packed, Texts
from wenlei.text.vocabulary import ROOT
from wenlei.text.words import Words, WordSegmenter

Strategy = Literal["forward", "backward", "bidirectional", "shortest-path"]
Match = Literal["longest", "shortest"]
_FORWARD, _BACKWARD, _BIDIRECTIONAL, _SHORTEST_PATH = range(4)


@inner
def _cost(length: int) -> int:
    """A word's share of a cut's cost: fewer words are better, and then fewer single characters."""
    return (1 << 32) + (length == 1)


@inner
def _match_run(run: Codes, step: int, trie: Trie, shortest: bool, joined: Array) -> int:
    """Take word after word from one end of a run, marking what joins the character before. Returns the cut's cost."""
    position, remaining, cost = (0 if step > 0 else len(run) - 1), len(run), 0
    while remaining:
        node, length = ROOT, 1
        for depth in range(remaining):
            node = child(trie, node, run[np.uint64(position + step * depth)])
            if not node:
                break
            if trie.is_word[np.uint64(node)]:
                length = depth + 1
                if shortest:
                    break
        start = min(position, position + step * (length - 1))
        for inside in range(start + 1, start + length):
            joined[np.uint64(inside)] = True
        position, remaining, cost = position + step * length, remaining - length, cost + _cost(length)
    return cost


@inner
def _shortest_path(run: Codes, trie: Trie, costs: Offsets, lengths: Array, joined: Array) -> None:
    """Mark the cheapest cut. `costs[i]` is that of the run from i on, whose first word has `lengths[i]` characters."""
    costs[len(run)] = 0
    for start in range(len(run) - 1, -1, -1):
        node, best, length = ROOT, costs[np.uint64(start + 1)] + _cost(1), 1
        for end in range(start + 1, len(run) + 1):
            node = child(trie, node, run[np.uint64(end - 1)])
            if not node:
                break
            cost = costs[np.uint64(end)] + _cost(end - start)
            if trie.is_word[np.uint64(node)] & (cost < best):
                best, length = cost, end - start
        costs[np.uint64(start)], lengths[np.uint64(start)] = best, length
    end = 0
    for position in range(len(run)):
        joined[position] = position < end
        end = end if position < end else position + lengths[position]


@kernel
def _joins(codes: Codes, offsets: Offsets, strategy: int, shortest: bool, forwards: Trie, backwards: Trie) -> Array:
    """Whether each character is in one word with the one before it. Each run of Chinese is cut by itself."""
    joined, other = np.zeros(len(codes), np.bool_), np.zeros(len(codes), np.bool_)
    costs, lengths = np.empty(len(codes) + 1, np.int64), np.empty(len(codes), np.uint8)
    for text in range(len(offsets) - 1):
        start = offsets[text]
        while start < offsets[text + 1]:
            end = start
            while end < offsets[text + 1] and is_chinese(codes[np.uint64(end)]):
                end += 1
            if end - start > 1:
                run, marks = codes[start:end], joined[start:end]
                if strategy == _SHORTEST_PATH:
                    _shortest_path(run, forwards, costs, lengths, marks)
                elif strategy == _FORWARD:
                    _match_run(run, 1, forwards, shortest, marks)
                else:
                    cost = _match_run(run, -1, backwards, shortest, marks)
                    if strategy == _BIDIRECTIONAL and _match_run(run, 1, forwards, shortest, other[start:end]) < cost:
                        for position in range(start, end):
                            joined[position] = other[position]
            start = end + 1
    return joined


@dataclass(frozen=True, eq=False)
class MatchingSegmenter(WordSegmenter):
    dictionary: Lexicon  # words of two characters or more
    strategy: Strategy
    match: Match

    def split(self, texts: Packed) -> Packed:
        strategy, words = get_args(Strategy).index(self.strategy), self.dictionary
        forwards = words.backwards if strategy == _BACKWARD else words.forwards  # a trie is built only if it is used
        backwards = words.backwards if strategy == _BIDIRECTIONAL else forwards
        return with_spaces(texts, _joins(*texts, strategy, self.match == "shortest", forwards, backwards))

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

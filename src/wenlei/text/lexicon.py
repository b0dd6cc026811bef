"""A set of words that kernels can walk through, a character at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wenlei.arrays import Array, Codes, Offsets, expect
from wenlei.kernels import inner, kernel
from wenlei.text.normalise import SPACE
from wenlei.text.texts import code_points
from wenlei.text.vocabulary import LONGEST_WORD, ROOT, Tree, find


class Trie(NamedTuple):
    slots: Codes
    keys: Offsets
    is_word: Array  # for each node


@inner
def child(trie: Trie, node: int, code: int) -> int:
    """The node one character further on, or 0 if no word goes that way."""
    return find(trie.slots, trie.keys, node, code, False)


@inner
def holds(trie: Trie, word: Codes) -> bool:
    node = ROOT
    for code in word:
        node = child(trie, node, code)
    return trie.is_word[node]  # type: ignore[no-any-return]


@kernel
def _add_words(codes: Codes, slots: Codes, keys: Offsets, is_word: Array) -> None:
    node, length = ROOT, 0
    for position in range(len(codes) + 1):
        if position < len(codes) and codes[position] != SPACE:
            node = find(slots, keys, node, codes[position], True)
            length += 1
            if length > LONGEST_WORD:  # which bounds the work of matching at one place
                node = ROOT
        else:
            if 0 < length <= LONGEST_WORD:
                is_word[node] = True
            node, length = ROOT, 0


def _trie(codes: Codes) -> Trie:
    tree = Tree()
    tree.reserve(len(codes))
    is_word = np.zeros(len(tree.keys), bool)
    _add_words(np.array(codes), tree.slots, tree.keys, is_word)
    snug = Tree(tree.keys)  # words share beginnings, so most of the room was not needed
    return Trie(snug.slots, snug.keys, is_word[: len(snug.keys)].copy())


@dataclass(frozen=True, eq=False)
class Lexicon:
    codes: Codes  # the words, with spaces between them

    @staticmethod
    def of(words: Iterable[str]) -> Lexicon:
        return Lexicon(code_points(" ".join(sorted(set(words)))))

    @cached_property
    def forwards(self) -> Trie:
        return _trie(self.codes)

    @cached_property
    def backwards(self) -> Trie:
        """The words, each from its last character."""
        return _trie(self.codes[::-1])

    def check(self) -> None:
        expect(self.codes, np.uint32, (None,))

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

CODE_POINTS = 0x110000
#: What is known of a node: it ends a word, or a longer word goes on from it.
WORD, LONGER = 1, 2


class Trie(NamedTuple):
    """A word's first character needs no look-up, so a word of one character is held with a space after it."""

    slots: Codes
    keys: Offsets
    marks: Array  # for each node


@inner
def first_node(code: int) -> int:
    return ROOT - np.int64(code)  # type: ignore[return-value]


@inner
def child(trie: Trie, node: int, code: int) -> int:
    """The node one character further on, or 0, which has no marks, if no word goes that way."""
    return find(trie.slots, trie.keys, node, code, False)


@inner
def holds(trie: Trie, word: Codes) -> bool:
    node = child(trie, first_node(word[0]), word[1] if len(word) > 1 else SPACE)
    for position in range(2, len(word)):
        node = child(trie, node, word[position])
    return trie.marks[node] & WORD != 0  # type: ignore[no-any-return]


@kernel
def _add_words(codes: Codes, slots: Codes, keys: Offsets, marks: Array) -> None:
    """Add the words of a text that ends with a space. Leaving out overlong ones bounds the work of matching."""
    start = 0
    for end in range(len(codes)):
        if codes[end] == SPACE:
            if 0 < end - start <= LONGEST_WORD:
                node = find(slots, keys, first_node(codes[start]), codes[start + 1], True)
                for position in range(start + 2, end):
                    marks[node] |= LONGER
                    node = find(slots, keys, node, codes[position], True)
                marks[node] |= WORD
            start = end + 1


@dataclass(frozen=True, eq=False)
class Lexicon:
    codes: Codes  # the words, with spaces between them

    @staticmethod
    def of(words: Iterable[str]) -> Lexicon:
        return Lexicon(code_points(" ".join(sorted(set(words)))))

    @cached_property
    def trie(self) -> Trie:
        tree = Tree()
        tree.reserve(len(self.codes))
        marks = np.zeros(len(tree.keys), np.uint8)
        _add_words(np.append(self.codes, np.uint32(SPACE)), tree.slots, tree.keys, marks)
        snug = Tree(tree.keys)  # words share beginnings, so most of the room was not needed
        return Trie(snug.slots, snug.keys, marks[: len(snug.keys)].copy())

    def check(self) -> None:
        expect(self.codes, np.uint32, (None,), below=CODE_POINTS)

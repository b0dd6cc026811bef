"""An exact vocabulary, as a tree of numbered nodes in one hash table.

A node's key packs two halves into 64 bits. The left is the node that it extends (or ROOT); the right is either a
code point, which lengthens a word, or UNIT plus a node, which lengthens an n-gram by a character or word. So terms
of any length never collide, and each can be printed. Node 0 stands for whatever is unknown; term t is node t + 1.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from wenlei.arrays import Array, Codes, Offsets, ensure, expect
from wenlei.kernels import inner, kernel

ROOT = 0x7FFF_FFFF
UNIT = 0x8000_0000
#: Longer words are cut, which bounds the depth of the tree.
LONGEST_WORD = 48
LONGEST_GRAM = 5
LAST_LATIN = 0x24F

_RIGHT = 0xFFFF_FFFF
_GOLDEN = 0x9E37_79B9_7F4A_7C15
#: The first slots are not hashed: each belongs to the character of that number.
_DIRECT = 0x1_0000
_SLOTS_PER_NODE = 2  # a roomier table has fewer collisions, but misses the cache more


@inner
def is_latin(code: int) -> bool:
    """Whether a code point is a Latin letter or a digit."""
    if code > LAST_LATIN:
        return False
    return 0x61 <= code | 0x20 <= 0x7A or 0x30 <= code <= 0x39 or (code >= 0xC0 and code | 0x20 != 0xF7)


@inner
def key_of(left: int, right: int) -> int:
    return np.int64(left) << 32 | np.int64(right)  # type: ignore[return-value]


@inner
def slot_of(slots: Codes, key: int, attempt: int) -> int:
    mixed = (np.uint64(key) * np.uint64(_GOLDEN) >> np.uint64(32)) + np.uint64(attempt)
    return np.uint64(_DIRECT) + (mixed & np.uint64(len(slots) - _DIRECT - 1))  # type: ignore[return-value]


@inner
def find(slots: Codes, keys: Offsets, left: int, right: int, grow: bool) -> int:
    """The node for a key. If there is none: 0, or a new node when growing. `keys[0]` counts the nodes."""
    key, attempt = key_of(left, right), 0
    direct = left == ROOT and right < _DIRECT
    slot = np.uint64(right) if direct else np.uint64(slot_of(slots, key, attempt))
    node = slots[slot]
    while not direct and node != 0 and keys[node] != key:
        attempt += 1
        slot = np.uint64(slot_of(slots, key, attempt))
        node = slots[slot]
    if grow and node == 0:
        keys[0] += 1
        node = np.uint32(keys[0])
        keys[node] = key
        slots[slot] = node
    return node  # type: ignore[no-any-return]


@kernel
def _insert(slots: Codes, keys: Offsets, others: Offsets, order: Offsets, nodes: Codes, translate: bool) -> None:
    """Add the nodes `order` of another tree, writing the number that each has here into `nodes`."""
    for other in order:
        left, right = others[other] >> 32, others[other] & _RIGHT
        if translate and left != ROOT:
            left = nodes[left]
        if translate and right >= UNIT:
            right = UNIT + nodes[right - UNIT]
        nodes[other] = find(slots, keys, left, right, True)


class Tree:
    """The hash table of a vocabulary, which can grow."""

    def __init__(self, keys: Offsets | None = None) -> None:
        self.keys = np.zeros(1, np.int64) if keys is None else keys
        self._index(0)

    def __len__(self) -> int:
        return int(self.keys[0])

    def _index(self, spare: int) -> None:
        old, size = self.keys, len(self)
        self.keys = np.zeros(1 + size + spare, np.int64)
        self.slots = np.zeros(
            _DIRECT + (1 << max(_SLOTS_PER_NODE * size, 3 * (size + spare) // 2, 1).bit_length()), np.uint32
        )
        _insert(self.slots, self.keys, old, np.arange(1, size + 1), np.empty(size + 1, np.uint32), False)

    def reserve(self, nodes: int) -> None:
        """Make room for so many more nodes."""
        if len(self) + nodes >= len(self.keys):
            self._index(2 * nodes + len(self))

    def absorb(self, keys: Offsets, order: Offsets) -> Codes:
        """Add another tree's nodes, parents first. Returns the number that each of them has here."""
        self.reserve(len(order))
        nodes = np.zeros(len(keys), np.uint32)
        _insert(self.slots, self.keys, keys, order, nodes, True)
        return nodes

    def vocabulary(self) -> Vocabulary:
        """Every node as a term. The mere beginnings of words are among them, and occur in no document."""
        return Vocabulary(self.keys[: len(self) + 1], len(self))


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`terms` terms, followed by the nodes that are kept only because a term extends them."""

    keys: Offsets
    terms: int

    @cached_property
    def tree(self) -> Tree:
        return Tree(self.keys)

    def _parents(self, nodes: Array) -> tuple[Array, Array]:
        """The nodes in the two halves of some nodes' keys; 0 where a half is not a node."""
        left, right = self.keys[nodes] >> 32, self.keys[nodes] & _RIGHT
        return np.where(left == ROOT, 0, left), np.maximum(right - UNIT, 0)

    def _depths(self) -> Array:
        depths = np.zeros(len(self.keys), np.int8)
        pending = np.arange(1, len(self.keys))
        left, right = self._parents(pending)
        for depth in range(1, LONGEST_WORD + LONGEST_GRAM + 1):
            depths[pending] = depth
            deeper = (depths[left] == depth) | (depths[right] == depth)
            pending, left, right = pending[deeper], left[deeper], right[deeper]
        ensure(not len(pending), "the model's vocabulary is circular")
        return depths

    def take(self, terms: Array) -> Vocabulary:
        """The vocabulary of the given terms, in that order."""
        kept = np.zeros(len(self.keys), bool)
        kept[0] = True
        found = [terms.astype(np.int64) + 1]
        while len(found[-1]):
            kept[found[-1]] = True
            parents = np.concatenate(self._parents(found[-1]))
            found.append(np.unique(parents[~kept[parents]]))
        nodes = np.concatenate(found)
        renumbered = np.zeros(len(self.keys), np.int64)
        renumbered[nodes] = np.arange(1, len(nodes) + 1)
        left, right = self._parents(nodes)
        left = np.where(left, renumbered[left], ROOT)
        right = np.where(right, UNIT + renumbered[right], self.keys[nodes] & _RIGHT)
        return Vocabulary(np.concatenate([[len(nodes)], left << 32 | right]), len(terms))

    def merged_into(self, tree: Tree) -> Array:
        """Add these terms to a tree, matching them by their text. Returns the term that each one is there."""
        nodes = tree.absorb(self.keys, np.argsort(self._depths(), kind="stable")[1:])
        return nodes[1 : self.terms + 1].astype(np.int32) - 1

    def characters(self) -> Array:
        """The code points that the terms are made of."""
        right = self.keys[1:] & _RIGHT
        return np.unique(right[right < UNIT])

    def names(self, terms: Iterable[int], spaced: bool = False) -> list[str]:
        """The text of some terms. A space parts two Latin words, or if `spaced` any two words."""

        @cache
        def name(node: int, depth: int = 0) -> str:
            ensure(depth <= LONGEST_WORD + LONGEST_GRAM, "the model's vocabulary is circular")
            left, right = divmod(int(self.keys[node]), 1 << 32)
            start = "" if left == ROOT else name(left, depth + 1)
            if right < UNIT:
                return start + chr(right)
            end = name(right - UNIT, depth + 1)
            ensure(len(start) + len(end) <= (LONGEST_WORD + 1) * LONGEST_GRAM, "a term of the model is too long")
            latin = is_latin.py_func(ord(start[-1])) and is_latin.py_func(ord(end[0]))  # type: ignore[attr-defined]
            return f"{start} {end}" if spaced or latin else start + end

        return [name(int(term) + 1) for term in terms]

    def check(self) -> None:
        expect(self.keys, np.int64, (None,))
        ensure(len(self.keys) and 0 <= self.terms <= self.keys[0] == len(self.keys) - 1, "the vocabulary is miscounted")
        left, right = self.keys[1:] >> 32, self.keys[1:] & _RIGHT
        is_node = (left > 0) & (left < len(self.keys))
        is_code = (right < 0xD800) | ((right >= 0xE000) & (right < 0x110000))
        is_gram = is_node & (right > UNIT) & (right < UNIT + len(self.keys))
        ensure((((is_node | (left == ROOT)) & is_code) | is_gram).all(), "a term of the vocabulary is malformed")
        ensure(len(self.tree) == len(self.keys) - 1, "a term stands twice in the vocabulary")

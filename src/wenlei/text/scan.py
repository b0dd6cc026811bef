"""The kernels that turn code points into term counts, for training and prediction alike."""

import numpy as np

from wenlei.arrays import Codes, Floats, Ints, Offsets
from wenlei.kernels import inner, kernel
from wenlei.text.normalise import SPACE
from wenlei.text.vocabulary import LONGEST_WORD, ROOT, UNIT, find, is_latin


@inner
def _folded(folding: Codes, code: int) -> int:
    return folding[code] if code < len(folding) else code


@inner
def _read_units(
    codes: Codes, folding: Codes, spaced: bool, slots: Codes, keys: Offsets, grow: bool, nodes: Codes, bounds: Ints
) -> int:
    """Write the node of each unit of a text, and where it starts and ends; return how many there are.

    A unit is a character or a run of Latin letters and digits; in `spaced` text, whatever lies between spaces.
    """
    units = position = 0
    while position < len(codes):
        start = position
        code = _folded(folding, codes[np.uint64(position)])
        position += 1
        if code == SPACE:
            continue
        node = find(slots, keys, ROOT, code, grow)
        if spaced or is_latin(code):
            while position < len(codes) and position - start < LONGEST_WORD:
                code = _folded(folding, codes[np.uint64(position)])
                if code == SPACE or not (spaced or is_latin(code)):
                    break
                node = find(slots, keys, node, code, grow)
                position += 1
        nodes[np.uint64(units)] = node
        if len(bounds):
            bounds[2 * units] = start
            bounds[2 * units + 1] = position
        units += 1
    return units


@inner
def _read_grams(units: int, longest: int, slots: Codes, keys: Offsets, grow: bool, nodes: Codes) -> int:
    """Append to a text's units the nodes of its bigrams, then trigrams and so on; return how many there are in all."""
    shorter, filled = 0, units
    for order in range(1, longest):
        for start in range(units - order):
            left, right = nodes[np.uint64(shorter + start)], nodes[np.uint64(start + order)]
            nodes[np.uint64(filled + start)] = find(slots, keys, left, UNIT + right, grow)
        shorter = filled
        filled += max(units - order, 0)
    return filled


@inner
def _tally(nodes: Codes, terms: int, seen: Ints, columns: Ints, counts: Floats) -> int:
    """Write each distinct term and its count; return how many there are. `seen` is all zero before and after."""
    distinct = 0
    seen[0] = 1  # so that the unknown node never looks new
    for position in range(len(nodes)):
        node = nodes[position] * np.uint64(nodes[position] <= terms)
        columns[np.uint64(distinct)] = np.int32(node) - 1
        distinct += seen[node] == 0
        seen[node] += 1
    for entry in range(distinct):
        node = np.uint64(columns[entry] + 1)
        counts[entry] = seen[node]
        seen[node] = 0
    seen[0] = 0
    return distinct


@kernel
def count_terms(
    codes: Codes,
    offsets: Offsets,
    folding: Codes,
    spaced: bool,
    longest: int,
    slots: Codes,
    keys: Offsets,
    terms: int,
    grow: bool,
    seen: Ints,
    bounds: Ints,
) -> tuple[Offsets, Ints, Floats, Ints, Codes]:
    """Each text's term counts as CSR, and how many n-grams it has, known or not; last, the last text's nodes."""
    texts = len(offsets) - 1
    row_offsets, lengths = np.empty(texts + 1, np.int64), np.empty(texts, np.int32)
    columns, counts = np.empty(longest * len(codes), np.int32), np.empty(longest * len(codes), np.float32)
    nodes = np.empty(longest * len(codes), np.uint32)
    row_offsets[0] = filled = 0
    for text in range(texts):
        units = _read_units(codes[offsets[text] : offsets[text + 1]], folding, spaced, slots, keys, grow, nodes, bounds)
        lengths[text] = grams = _read_grams(units, longest, slots, keys, grow, nodes)
        filled += _tally(nodes[:grams], terms, seen, columns[filled:], counts[filled:])
        row_offsets[text + 1] = filled
    return row_offsets, columns[:filled], counts[:filled], lengths, nodes


@kernel
def fingerprints(codes: Codes, offsets: Offsets, folding: Codes) -> Offsets:
    """A 64-bit hash of each text, the same for texts that differ only in spaces and in what `folding` folds."""
    hashes = np.empty(len(offsets) - 1, np.int64)
    for text in range(len(hashes)):
        state = np.uint64(0)
        for position in range(offsets[text], offsets[text + 1]):
            code = _folded(folding, codes[np.uint64(position)])
            if code != SPACE:
                state = (state + np.uint64(code)) * np.uint64(0x9E37_79B9_7F4A_7C15)
                state ^= state >> np.uint64(29)
        hashes[text] = state
    return hashes

"""The kernels that turn code points into term counts, for training and prediction alike."""

import numpy as np

from wenlei.arrays import Codes, Floats, Ints, Offsets
from wenlei.kernels import inner, kernel
from wenlei.lanes import prefetch
from wenlei.text.normalise import SPACE
from wenlei.text.vocabulary import LONGEST_WORD, ROOT, UNIT, find, is_latin, key_of, slot_of

_AHEAD = 64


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
def _extend(
    shorter: Codes, units: Codes, slots: Codes, keys: Offsets, grow: bool, longer: Codes, unsettled: Ints
) -> None:
    """Write the node of each n-gram lengthened by the unit after it.

    All of them try their first slot, then those that met another key try their second, and so on. These loops have
    no branch to mispredict, so the processor waits for many cache misses at once.
    """
    for at in range(len(units)):
        unsettled[at] = at
    waiting, attempt = len(units), 0
    while waiting:
        for index in range(waiting):
            place = np.uint32(unsettled[index])
            longer[place] = node = slots[slot_of(slots, key_of(shorter[place], UNIT + units[place]), attempt)]
            prefetch(keys, node)
        tried, waiting, attempt = waiting, 0, attempt + 1
        for index in range(tried):
            place = np.uint32(unsettled[index])
            unsettled[np.uint64(waiting)] = place
            waiting += (longer[place] != 0) & (keys[longer[place]] != key_of(shorter[place], UNIT + units[place]))
    for at in range(len(units) if grow else 0):
        if longer[at] == 0 and shorter[at] != 0 and units[at] != 0:
            longer[at] = find(slots, keys, shorter[at], UNIT + units[at], grow)


@inner
def _tally(nodes: Codes, start: int, units: int, terms: int, seen: Ints, columns: Ints, counts: Floats) -> int:
    """Write each distinct term of one text and its count; return how many there are. `seen` starts and ends zero."""
    filled, last = 0, nodes.shape[1] - 1
    seen[0] = 1  # so that the unknown node never looks new
    for order in range(len(nodes)):
        for position in range(start, start + units - order):
            prefetch(seen, nodes[order, np.uint64(min(position + _AHEAD, last))])
            node = np.uint64(nodes[order, np.uint64(position)])
            node *= np.uint64(node <= np.uint64(terms))
            columns[np.uint64(filled)] = np.int32(node) * (seen[node] == 0) - 1
            seen[node] += 1
            filled += 1
    distinct = 0
    for entry in range(filled):  # apart from the loop above, which would wait on each miss to know where to write
        columns[np.uint64(distinct)] = column = columns[entry]
        distinct += column >= 0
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
    """Each text's term counts as CSR; how many n-grams it has, known or not; and the nodes by order and position."""
    texts, room = len(offsets) - 1, len(codes) + len(offsets)
    row_offsets, lengths = np.empty(texts + 1, np.int64), np.empty(texts, np.int32)
    columns, counts = np.empty(longest * room, np.int32), np.empty(longest * room, np.float32)
    nodes, end = np.empty((longest, room), np.uint32), 0
    for text in range(texts):
        own = codes[offsets[text] : offsets[text + 1]]
        lengths[text] = _read_units(own, folding, spaced, slots, keys, grow, nodes[0, end:], bounds)
        end += lengths[text] + 1
        nodes[0, end - 1] = 0  # no n-gram reaches across the unknown node into the next text
    for order in range(1, longest):
        _extend(nodes[order - 1], nodes[0, order:end], slots, keys, grow, nodes[order], columns)
    row_offsets[0] = filled = start = 0
    for text in range(texts):
        units = lengths[text]
        filled += _tally(nodes, start, units, terms, seen, columns[filled:], counts[filled:])
        row_offsets[text + 1] = filled
        start += units + 1
        for order in range(1, longest):
            lengths[text] += max(units - order, 0)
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

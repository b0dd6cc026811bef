"""What the hypernetworks share: drawing edges from documents, and matching them against sets of bits."""

from dataclasses import replace

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Offsets, Rows
from wenlei.bits import ONE, WORD
from wenlei.kernels import inner, kernel
from wenlei.learners.learner import Task
from wenlei.progress import log
from wenlei.scorers.hyperedges import NO_VERTEX


@kernel
def _set_bits(offsets: Offsets, columns: Ints, bits: Array) -> None:
    for document in range(len(offsets) - 1):
        word, bit = document // WORD, ONE << np.uint64(document % WORD)
        bits[-1, word] |= bit
        for entry in range(offsets[document], offsets[document + 1]):
            bits[columns[entry], word] |= bit


def bit_sets(rows: Rows) -> Array:
    """For each column, the set of the rows that hold it; last, the set of all rows."""
    bits = np.zeros((rows.width + 1, -(-rows.height // WORD)), np.uint64)
    _set_bits(rows.offsets, rows.columns, bits)
    return bits


@inner
def match(bits: Array, vertices: Ints, matched: Array) -> None:
    """Write the set of the documents that an edge matches."""
    for word in range(len(matched)):
        matched[word] = bits[len(bits) - 1, word]
    for vertex in vertices:
        if vertex == NO_VERTEX:
            break
        sign = vertex >> 31
        holders, flip = bits[vertex ^ sign], np.uint64(sign)
        for word in range(len(matched)):
            matched[word] &= holders[word] ^ flip


@inner
def _uniform(state: Array) -> float:
    """The next number in [0, 1), by SplitMix64."""
    state[0] += np.uint64(0x9E37_79B9_7F4A_7C15)
    mixed = (state[0] ^ state[0] >> np.uint64(30)) * np.uint64(0xBF58_476D_1CE4_E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D0_49BB_1331_11EB)
    return np.int64(mixed >> np.uint64(11)) * 2.0**-53


@kernel
def _draw(
    offsets: Offsets,
    columns: Ints,
    appeal: Floats,
    sources: Offsets,
    ones: Offsets,
    zeros: Offsets,
    state: Array,
    taken: Ints,
    table: Ints,
) -> None:
    """`taken[feature]` is twice the number of the last edge whose source holds it, plus one once it is drawn."""
    for edge in range(len(sources)):
        terms = columns[offsets[sources[edge]] : offsets[sources[edge] + 1]]
        weights, held = appeal[offsets[sources[edge]] : offsets[sources[edge] + 1]], 2 * edge
        remaining = 0.0
        for entry in range(len(terms)):
            taken[np.uint32(terms[entry])] = held
            remaining += weights[entry]
        for place in range(ones[edge]):
            point, chosen = _uniform(state) * remaining, 0
            for entry in range(len(terms)):
                if taken[np.uint32(terms[entry])] == held:
                    point, chosen = point - weights[entry], entry
                    if point < 0:
                        break
            remaining -= weights[chosen]
            table[edge, place], taken[terms[chosen]] = terms[chosen], held + 1
        place = ones[edge]
        while place < ones[edge] + zeros[edge]:
            feature = int(_uniform(state) * len(taken))
            if taken[feature] < held:
                table[edge, place], taken[feature] = ~feature, held + 1
                place += 1


def draw_edges(
    vectors: Rows, sources: Offsets, ones: Array | int, zeros: Array | int, width: int, random: np.random.Generator
) -> Ints:
    """An edge from each source document, as the rows of a table `width` wide.

    It has so many of the document's terms, drawn in proportion to their values, and then so many terms that the
    document lacks, drawn evenly; or fewer, where there are no more. Together they must fit the width.
    """
    lengths = vectors.offsets[sources + 1] - vectors.offsets[sources]
    ones, zeros = np.minimum(ones, lengths), np.minimum(zeros, vectors.width - lengths)
    table, taken = np.full((len(sources), width), NO_VERTEX, np.int32), np.full(vectors.width, -1, np.int32)
    _draw(*vectors[:3], sources, ones, zeros, random.integers(2**63, size=1, dtype=np.uint64), taken, table)
    return table


def sampled(task: Task, most: int, random: np.random.Generator) -> Task:
    """The task on at most so many documents, each label keeping its share and at least one."""
    if task.targets.documents <= most:
        return task
    log.info(f"The edges are learnt from a sample of {most:,} of the {task.targets.documents:,} texts.")
    classes, shuffled = task.targets.classes, random.permutation(task.targets.documents)
    order = shuffled[np.argsort(classes[shuffled], kind="stable")]
    ranks = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    kept = np.sort(order[np.argsort(ranks / task.targets.sizes[classes[order]], kind="stable")[:most]])
    return replace(task, vectors=task.vectors.take(kept), targets=task.targets.take(kept))

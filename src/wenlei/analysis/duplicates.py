"""Texts that are nearly the same, found by MinHash in time that grows with their size alone."""

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Codes, Floats, Ints, Offsets, Rows
from wenlei.kernels import kernel

#: The share of their terms (Jaccard's index) that two texts must have in common.
NEARLY = 0.8

#: With these, a pair at that share meets in some band 98 times in 100.
_BANDS, _ROWS = 8, 4


@kernel
def _min_hashes(offsets: Offsets, columns: Ints, multipliers: Codes, signatures: Codes) -> None:
    for document in range(len(signatures)):
        signature = signatures[document]
        for entry in range(offsets[document], offsets[document + 1]):
            mixed = np.uint64(columns[entry] + 1) * np.uint64(0x9E37_79B9_7F4A_7C15)
            term = np.uint32((mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58_476D_1CE4_E5B9) >> np.uint64(32))
            for function in range(len(multipliers)):
                signature[function] = min(signature[function], np.uint32(term * multipliers[function]))


@kernel
def _jaccard(offsets: Offsets, columns: Ints, lefts: Offsets, rights: Offsets, marks: Offsets, shares: Floats) -> None:
    for pair in range(len(lefts)):
        left = columns[offsets[lefts[pair]] : offsets[lefts[pair] + 1]]
        right = columns[offsets[rights[pair]] : offsets[rights[pair] + 1]]
        shared = 0
        for term in left:
            marks[term] = pair
        for term in right:
            shared += marks[term] == pair
        shares[pair] = shared / max(len(left) + len(right) - shared, 1)


def near_groups(counts: Rows) -> Array:
    """A number for each document, shared by those that a chain of near copies connects."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    random = np.random.default_rng(0)
    multipliers = random.integers(2**32, size=_BANDS * _ROWS, dtype=np.uint32) | np.uint32(1)
    signatures = np.full((counts.height, len(multipliers)), 2**32 - 1, np.uint32)
    parallel.each(
        lambda span: _min_hashes(counts.offsets[span.start :], counts.columns, multipliers, signatures[span]),
        parallel.shares(counts.height, len(counts.columns)),
    )
    keys = signatures.reshape(-1, _BANDS, _ROWS) @ random.integers(2**63, size=_ROWS, dtype=np.uint64)
    pairs = []
    for band in keys.T:
        order = np.argsort(band, kind="stable")
        meet = np.flatnonzero(np.diff(band[order]) == 0)
        pairs.append(order[meet] * counts.height + order[meet + 1])
    lefts, rights = np.divmod(np.unique(np.concatenate(pairs)), counts.height)
    shares = np.empty(len(lefts), np.float32)
    _jaccard(counts.offsets, counts.columns, lefts, rights, np.full(counts.width, -1), shares)
    near = shares >= NEARLY
    graph = coo_array((shares[near], (lefts[near], rights[near])), shape=(counts.height, counts.height))
    return np.asarray(connected_components(graph, directed=False)[1])

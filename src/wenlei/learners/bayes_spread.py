"""How freely each weight may grow, from naive Bayes: a term that tells a label from the rest is held back less.

Scaling a feature by its log-count ratio (Wang and Manning, ACL 2012) is the same as dividing its penalty by the square.
"""

import numpy as np

from wenlei.arrays import Array, Floats, Ints, Offsets, Rows
from wenlei.kernels import kernel
from wenlei.lanes import LANES, lanes_table, load, maximum, splat, store

#: Pseudo-documents for each term, shared among the labels by their size so that small labels are not favoured.
_SMOOTHING = 3.0
_LEAST_SPREAD = 1e-3


@kernel
def _count_inside(offsets: Offsets, columns: Ints, members: Array, table: Floats, entries: Floats) -> None:
    for document in range(len(members)):
        for lane in range(members.shape[1]):
            if members[document, lane]:
                entries[lane] += offsets[document + 1] - offsets[document]
                for entry in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
                    table[np.uint32(columns[entry]), lane] += 1


@kernel
def _rate_ratios(table: Floats, shares: Floats, frequencies: Ints) -> None:
    """Turn each term's df inside each label into its rate there over its rate outside."""
    share, prior = load(shares, 0), splat(_SMOOTHING)
    per_inside, per_outside = splat(1) / share, splat(1) / (splat(1) - share)
    for term in range(len(table)):
        inside = load(table, term * LANES)
        outside = splat(frequencies[term]) - inside
        store(table, term * LANES, (inside * per_inside + prior) / (outside * per_outside + prior))


@kernel
def _to_spread(table: Floats, power: int, frequencies: Ints) -> None:
    """Turn log ratios into their sizes to a power, scaled so that a label's mean over all entries is 1."""
    total, entries = splat(_LEAST_SPREAD), _LEAST_SPREAD
    for term in range(len(table)):
        ratio = load(table, term * LANES)
        size = splat(_LEAST_SPREAD) + (ratio * ratio if power == 2 else maximum(ratio, splat(0) - ratio))
        store(table, term * LANES, size)
        total, entries = total + size * splat(frequencies[term]), entries + frequencies[term]
    scale = splat(entries) / total
    for term in range(len(table)):
        store(table, term * LANES, load(table, term * LANES) * scale)


def bayes_spread(vectors: Rows, members: Array, frequencies: Ints, power: int) -> Floats:
    """Shape (features, LANES). `members` says which documents have each of up to LANES labels."""
    table, entries = lanes_table(vectors.width), np.zeros(LANES, np.float32)
    _count_inside(vectors.offsets, vectors.columns, members, table, entries)
    return spread_from_counts(table, entries, frequencies, power)


def spread_from_counts(table: Floats, entries: Array, frequencies: Ints, power: int) -> Floats:
    """The same from each term's df inside each label, which it overwrites, and that table's sum for each label."""
    shares = (entries + 1) / (1.001 * frequencies.sum(dtype=np.int64) + 2)
    _rate_ratios(table, shares.astype(np.float32), frequencies)
    _to_spread(np.log(table, out=table), power, frequencies)
    return table

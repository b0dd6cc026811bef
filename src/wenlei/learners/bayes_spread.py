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
def _rate_ratios(offsets: Offsets, columns: Ints, members: Array, frequencies: Ints, table: Floats) -> None:
    """Fill `table` with each term's rate inside each label over its rate outside."""
    entries = np.empty(LANES, np.float32)
    store(entries, 0, splat(1))
    for document in range(len(members)):
        for lane in range(members.shape[1]):
            if members[document, lane]:
                entries[lane] += offsets[document + 1] - offsets[document]
                for entry in range(np.uint64(offsets[document]), np.uint64(offsets[document + 1])):
                    table[np.uint32(columns[entry]), lane] += 1
    share, prior = load(entries, 0) / splat(1.001 * len(columns) + 2), splat(_SMOOTHING)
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
    table = lanes_table(vectors.width)
    _rate_ratios(vectors.offsets, vectors.columns, members, frequencies, table)
    _to_spread(np.log(table, out=table), power, frequencies)
    return table

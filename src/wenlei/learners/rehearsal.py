"""Made-up documents that stand in for the old ones when RON is updated, drawn from each label's term frequencies."""

import numpy as np

from wenlei.arrays import Array, Rows, offsets_of
from wenlei.features.targets import Targets
from wenlei.scorers.rbf import Profiles

#: Real documents differ in length, and repeat some of their terms: the sigmas of two log-normal factors.
_LENGTH_SPREAD, _VALUE_SPREAD = 0.7, 0.5


def profiles(vectors: Rows, targets: Targets, earlier: Profiles | None = None) -> Profiles:
    """The profiles of some documents' labels, added to any earlier ones."""
    members = targets.rows.to_scipy().T.tocsr()
    # A count and a sum as one complex number, so that both come out with the same entries.
    cells = members @ vectors._replace(values=1 + 1j * vectors.values).to_scipy()
    if earlier:
        before = earlier.holders._replace(values=earlier.holders.values + 1j * earlier.totals).to_scipy()
        before.resize(cells.shape)
        cells += before
    return Profiles(Rows.of(cells.real.copy()), cells.data.imag.astype(np.float32))


def made_up(old: Profiles, sizes: Array, documents: int, random: np.random.Generator) -> Rows:
    """About so many vectors like the real ones, of which each label had `sizes[label]`."""
    holders, parts, counts = old.holders, [], np.ceil(sizes * documents / sizes.sum()).astype(np.int64)
    for label in np.flatnonzero(counts * np.diff(holders.offsets)).tolist():
        cells = slice(*holders.offsets[label : label + 2])
        chances = np.cumsum(holders.values[cells], dtype=float)
        usual = min(chances[-1] / sizes[label], len(chances))
        lengths = np.ceil(usual * random.lognormal(-(_LENGTH_SPREAD**2) / 2, _LENGTH_SPREAD, counts[label]))
        offsets = offsets_of(lengths.astype(np.int64))
        drawn = cells.start + np.searchsorted(chances[:-1], random.random(offsets[-1]) * chances[-1])
        values = old.totals[drawn] / holders.values[drawn] * random.lognormal(0, _VALUE_SPREAD, len(drawn))
        matrix = Rows(offsets, holders.columns[drawn], values, holders.width).to_scipy()
        matrix.sum_duplicates()
        parts.append(Rows.of(matrix))
    return Rows.stacked(parts)

"""Made-up documents that stand in for the old ones when RON is updated, drawn from each label's term frequencies."""

import numpy as np

from wenlei.arrays import Array, Rows, offsets_of
from wenlei.features.lengths import unit_length
from wenlei.features.targets import Targets
from wenlei.scorers.rbf import Profiles

#: Real documents differ in length, and repeat some of their terms: the sigmas of two log-normal factors.
_LENGTH_SPREAD, _VALUE_SPREAD = 0.7, 0.5
#: The most that a made-up document's borrowed terms may outweigh its own.
_MOST_BORROWED = 2.0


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
    """About so many unit vectors like the real ones, of which each label had `sizes[label]`."""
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
    return unit_length(Rows.stacked(parts))


def with_new_terms(rehearsed: Rows, new: Rows, old_shares: Array, random: np.random.Generator) -> Rows:
    """Made-up unit vectors, some with the part of some new document that lies in features the model did not have.

    Such a term may be new, or a common word that selection had passed over. If only new documents held it, it would
    look like proof of their label. So it is lent about as often as the new documents' other terms stand in old ones;
    `old_shares` is the share of old documents that held each old feature.
    """
    shares = np.bincount(new.columns, minlength=new.width)[: len(old_shares)] / new.height
    overlap = np.minimum(shares, old_shares).sum() / (shares.sum() + 1)
    added = new._replace(values=new.values * (new.columns >= len(old_shares))).to_scipy().copy()
    added.eliminate_zeros()
    own_length = np.sqrt(np.maximum(1 - added.power(2).sum(axis=1), 0))
    lenders = random.integers(new.height, size=rehearsed.height)
    factors = (random.random(rehearsed.height) < overlap) / np.maximum(own_length[lenders], 1 / _MOST_BORROWED)
    return unit_length(Rows.of(rehearsed.to_scipy() + added[lenders] * factors[:, None]))

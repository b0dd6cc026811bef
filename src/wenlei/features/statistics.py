"""How terms are spread over documents and classes: what selectors and weightings are computed from."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Ints, Offsets, Rows
from wenlei.features.targets import Targets
from wenlei.kernels import kernel

#: Cells of a contingency table held at once.
_TABLE_CELLS = 1 << 17


class Contingency(NamedTuple):
    """Documents counted for each term and class, as floats of shape (terms, classes)."""

    a: Array  # in the class, with the term
    b: Array  # outside it, with the term
    c: Array  # in the class, without the term
    d: Array  # outside it, without the term

    @property
    def documents(self) -> Array:
        return np.asarray(self.a[:, :1] + self.b[:, :1] + self.c[:, :1] + self.d[:, :1])


@kernel
def _count_documents(offsets: Offsets, columns: Ints, documents: Offsets, frequencies: Ints) -> None:
    for document in documents:
        for entry in range(offsets[document], offsets[document + 1]):
            frequencies[np.uint32(columns[np.uint64(entry)])] += 1


def document_frequencies(rows: Rows, documents: Offsets) -> Ints:
    """In how many of the given rows each column occurs."""

    def count(span: slice) -> Ints:
        frequencies = np.zeros(rows.width, np.int32)
        _count_documents(rows.offsets, rows.columns, documents[span], frequencies)
        return frequencies

    parts = parallel.each(count, parallel.shares(len(documents), len(rows.columns)))
    return sum(parts[1:], parts[0])


class Statistics(ABC):
    """Totals over some documents, which need not be at hand."""

    frequencies: Ints  # df: how many documents hold each term
    by_class: Any  # and how many of each class: a SciPy matrix, shape (terms, classes)
    sizes: Array  # documents of each class

    @property
    @abstractmethod
    def population(self) -> int:
        """How many documents there are."""

    def table(self, terms: Array) -> Contingency:
        a = self.by_class[terms].toarray().astype(np.float64)
        b = self.frequencies[terms, None] - a
        c = self.sizes - a
        return Contingency(a, b, c, self.population - a - b - c)

    def measure(self, terms: Array, formula: Callable[[Contingency], Array]) -> Array:
        """`formula(self.table(terms))`, a slice of the terms at a time, since a whole table may not fit."""
        spans = parallel.spans(len(terms), max(1, _TABLE_CELLS // len(self.sizes))) or [slice(0)]
        self.by_class, self.frequencies  # noqa: B018 - computed before the threads need them
        return np.concatenate(parallel.each(lambda span: formula(self.table(terms[span])), spans))


@dataclass(frozen=True, eq=False)
class TermStatistics(Statistics):
    """Statistics of the rows `documents` of `counts`, whose labels are `targets`. Each is counted when first used."""

    counts: Rows
    documents: Offsets
    targets: Targets

    @property
    def population(self) -> int:
        return len(self.documents)

    @cached_property
    def sizes(self) -> Array:  # type: ignore[override]  # nothing assigns to the totals
        return self.targets.sizes

    @cached_property
    def frequencies(self) -> Ints:  # type: ignore[override]
        return document_frequencies(self.counts, self.documents)

    @cached_property
    def by_class(self) -> Any:
        from scipy.sparse import csr_array

        members = (
            self.targets.rows.values,
            (self.targets.rows.columns, self.documents[self.targets.owners].astype(np.int32)),
        )
        membership = csr_array(members, shape=(self.targets.labels, self.counts.height))
        presence = self.counts.ones().to_scipy()
        return (membership @ presence).T.tocsr()

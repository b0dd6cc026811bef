"""Which labels each document has."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wenlei.arrays import Array, Ints, Rows


@dataclass(frozen=True, eq=False)
class Targets:
    """A documents x labels matrix of ones. Unless `multilabel`, each row has exactly one."""

    rows: Rows
    multilabel: bool = False

    @staticmethod
    def of_classes(classes: Array, labels: int) -> Targets:
        offsets = np.arange(len(classes) + 1, dtype=np.int64)
        return Targets(Rows(offsets, classes.astype(np.int32), np.ones(len(classes), np.float32), labels))

    @property
    def documents(self) -> int:
        return self.rows.height

    @property
    def labels(self) -> int:
        return self.rows.width

    @property
    def classes(self) -> Ints:
        """Each document's label, for single-label targets."""
        return self.rows.columns

    @cached_property
    def first_labels(self) -> Array:
        """Each document's first label, or -1 if it has none."""
        return np.where(np.diff(self.rows.offsets), np.append(self.rows.columns, -1)[self.rows.offsets[:-1]], -1)

    @cached_property
    def sizes(self) -> Array:
        """How many documents each label has."""
        return np.bincount(self.rows.columns, minlength=self.labels)

    @cached_property
    def owners(self) -> Ints:
        return self.rows.owners()

    def take(self, documents: Array) -> Targets:
        if self.multilabel:
            return Targets(self.rows.take(documents), multilabel=True)
        return Targets.of_classes(self.classes[documents], self.labels)

    def compacted(self) -> tuple[Targets, Array]:
        """The targets over only the labels that have a document, and which labels those are."""
        present = np.flatnonzero(self.sizes)
        columns = (np.cumsum(self.sizes > 0, dtype=np.int32) - 1)[self.rows.columns]
        return Targets(self.rows._replace(columns=columns, width=len(present)), self.multilabel), present

    def dense(self, labels: slice = slice(None)) -> Array:
        """Booleans, shape (documents, labels), for a range of labels."""
        first, stop, _ = labels.indices(self.labels)
        inside = (self.rows.columns >= first) & (self.rows.columns < stop)
        table = np.zeros((self.documents, stop - first), bool)
        table[self.owners[inside], self.rows.columns[inside] - first] = True
        return table

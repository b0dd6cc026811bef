"""A model's labels: kept as given, matched by their string form, and optionally paths in a hierarchy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from wenlei.arrays import Array, Rows, ensure, offsets_of
from wenlei.corpus.limits import MAX_LABELS
from wenlei.errors import DataError
from wenlei.features.targets import Targets
from wenlei.text.texts import as_list, is_missing

Label = str | int

_COLLECTIONS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True, eq=False)
class Labels:
    values: tuple[Label | bool, ...]
    multilabel: bool
    separator: str | None  # between the levels of a hierarchical label

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def names(self) -> list[str]:
        return [str(value) for value in self.values]

    def path(self, name: str) -> list[str]:
        """A label's ancestors from the top level down, and then itself."""
        if not self.separator:
            return [name]
        levels = name.split(self.separator)
        return [self.separator.join(levels[: depth + 1]) for depth in range(len(levels))]

    @cached_property
    def answers(self) -> list[Label]:
        """All that the model can say: its labels, and then their ancestors."""
        own = set(self.names)
        ancestors = dict.fromkeys(step for name in self.names for step in self.path(name) if step not in own)
        return [*self.values, *ancestors]

    @cached_property
    def lineage(self) -> Array:
        """For each label, the answers from itself up to its top level, shape (labels, depth), padded with the last."""
        place = {str(answer): index for index, answer in enumerate(self.answers)}
        paths = [[place[step] for step in reversed(self.path(name))] for name in self.names]
        depth = max(map(len, paths))
        return np.array([path + path[-1:] * (depth - len(path)) for path in paths])

    def check(self) -> None:
        ensure(2 <= len(self) <= MAX_LABELS and len(set(self.names)) == len(self), "its labels are not valid")


def _cleaned(value: Any) -> Label | None:
    if is_missing(value):
        return None
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and value.is_integer():  # pandas turns an integer column with a gap into floats
        return int(value)
    if not isinstance(value, str | int):
        raise DataError(f"A label must be a string or an integer, not {value!r:.40}.")
    return value if str(value).strip() else None


def _distinct(values: Iterable[Any]) -> dict[Any, Label | None]:
    try:
        return {value: _cleaned(value) for value in dict.fromkeys(values)}
    except TypeError as error:
        raise DataError(f"A label must be a string or an integer ({error}).") from error


def encode(column: Any, known: Sequence[Label] = (), multilabel: bool = False) -> tuple[list[Label], Targets, Array]:
    """Number a column of labels, or of lists of labels: `known` ones first, then the others in sorted order.

    Returns the labels, the targets of the rows that are labelled, and which rows those are.
    """
    rows = as_list(column, "labels")
    multilabel = multilabel or any(issubclass(kind, _COLLECTIONS) for kind in set(map(type, rows)))
    if multilabel:
        labelled = [isinstance(row, _COLLECTIONS) or _cleaned(row) is not None for row in rows]
        rows = [
            row if isinstance(row, _COLLECTIONS) else [row] for row, kept in zip(rows, labelled, strict=True) if kept
        ]
    flat = list(chain.from_iterable(rows)) if multilabel else rows
    cleaned = _distinct(flat)
    first_forms = {str(label): label for label in reversed(cleaned.values()) if label is not None}
    new = [first_forms[name] for name in first_forms.keys() - set(map(str, known))]
    labels = [*known, *sorted(new, key=lambda label: (isinstance(label, str), label))]
    place = {str(label): index for index, label in enumerate(labels)}
    numbers = {value: -1 if label is None else place[str(label)] for value, label in cleaned.items()}
    classes = np.fromiter(map(numbers.__getitem__, flat), np.int32, len(flat))
    if not multilabel:
        return labels, Targets.of_classes(classes[classes >= 0], len(labels)), classes >= 0
    owners = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    owners, classes = np.divmod(np.unique((owners * len(labels) + classes)[classes >= 0]), max(len(labels), 1))
    offsets = offsets_of(np.bincount(owners, minlength=len(rows)))
    matrix = Rows(offsets, classes.astype(np.int32), np.ones(len(classes), np.float32), len(labels))
    return labels, Targets(matrix, multilabel=True), np.array(labelled, bool)

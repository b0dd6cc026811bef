"""What a cluster must offer, and the labelled rows that lie in it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from wenlei.features.targets import Targets
from wenlei.model.labels import Label, encode
from wenlei.text.texts import Texts

Item = TypeVar("Item", covariant=True)
Shared = TypeVar("Shared")
Result = TypeVar("Result")

#: No vocabulary, table of weights or gradient that is sent between machines is larger, in bytes.
LARGEST_MESSAGE = 1 << 28
#: Characters counted at once, which bounds a task's memory.
_BLOCK = 1 << 21


class Partitions(Protocol[Item]):
    """Items in ordered partitions. Functions and `shared` are pickled, and `shared` is sent once to each machine."""

    def kept(
        self, work: Callable[[Iterable[Item], Shared], Iterable[Result]], shared: Shared
    ) -> AbstractContextManager[Partitions[Result]]:
        """What `work` makes of each partition, kept beside it until the block ends."""

    def merged(
        self,
        work: Callable[[Iterable[Item], Shared], Result],
        shared: Shared,
        merge: Callable[[Iterable[Result]], Result],
    ) -> Result:
        """One pass: the result of `work` on each partition, with neighbours merged in order until one is left."""


class Block(NamedTuple):
    """Rows that have both a text and a label, and how many beside them did not."""

    texts: Texts
    labels: list[Label]
    targets: Targets
    unlabelled: int
    unwritten: int


def blocks(tables: Iterable[Any], known: Sequence[Label] = (), multilabel: bool = False) -> Iterator[Block]:
    """The rows of Arrow tables of (text, label), whose labels are numbered from the `known` ones on."""
    for table in tables:
        for span in Texts(table.column(0)).batches(_BLOCK):
            texts, column = table[span].columns
            labels, targets, labelled = encode(column, known, multilabel)
            strings = Texts(texts.filter(labelled)).strings()
            written = np.flatnonzero([bool(text.strip()) for text in strings])
            left_out = len(labelled) - len(strings), len(strings) - len(written)
            yield Block(Texts([strings[row] for row in written]), labels, targets.take(written), *left_out)

"""Labelled texts ready for fitting, with each way of counting them done once."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from wenlei import parallel
from wenlei.arrays import Array, Offsets
from wenlei.corpus.layout import Layout
from wenlei.corpus.limits import MAX_LABELS
from wenlei.errors import DataError
from wenlei.features.targets import Targets
from wenlei.model.labels import Label, Labels, encode
from wenlei.model.recipe import Pipeline
from wenlei.progress import log
from wenlei.text.normalise import Normalise
from wenlei.text.scan import fingerprints
from wenlei.text.source import Counts, Source, Terms
from wenlei.text.texts import Texts


def paired(
    texts: Any, labels: Any, known: Sequence[Label] = (), multilabel: bool = False
) -> tuple[Texts, list[Label], Targets]:
    """Texts with their numbered labels, less the rows that have no label."""
    column = Texts(texts)
    values, targets, labelled = encode(labels, known, multilabel)
    if len(column) != len(labelled):
        raise DataError(f"There are {len(column):,} texts but {len(labelled):,} labels. Give one label for each text.")
    if not labelled.all():
        log.warning(f"Left out {np.count_nonzero(~labelled):,} rows with no label.")
        column = Texts(list(compress(column.strings(), labelled)))
    if not len(column):
        raise DataError("There are no labelled texts.")
    return column, values, targets


def labels_to_learn(values: Sequence[Label], multilabel: bool, layout: Layout | None) -> Labels:
    if len(values) < 2:
        found = f'only one label, "{values[0]}"' if values else "no label"
        raise DataError(f"The data has {found}. Training needs examples of at least two classes.")
    if len(values) > MAX_LABELS:
        raise DataError(f"The data has {len(values):,} labels; the limit is {MAX_LABELS:,}. Is that column an id?")
    return Labels(tuple(values), multilabel, layout.level_separator if layout else None)


def text_hashes(texts: Texts) -> Offsets:
    """Equal for texts that differ only in spaces, width, case or script; 0 for blank ones."""
    table = Normalise().folding().table
    hashes = parallel.each(lambda span: fingerprints(*texts.packed(span), table), texts.batches(1 << 17))
    return np.concatenate([np.empty(0, np.int64), *hashes])


class Dataset:
    def __init__(self, texts: Texts, labels: Labels, targets: Targets, layout: Layout | None = None) -> None:
        self.texts, self.labels, self.targets, self.layout = texts, labels, targets, layout
        self._counted: dict[tuple[Normalise, Terms], tuple[Source, Counts]] = {}
        self._read: dict[tuple[Source, tuple[str, ...]], Counts] = {}

    @staticmethod
    def of(texts: Any, labels: Any, layout: Layout | None = None) -> Dataset:
        """Check what a user gave, leaving out rows with no text or no label."""
        column, values, targets = paired(texts, labels)
        strings = column.strings()
        if not np.diff(column.offsets).all() or any(map(str.isspace, strings)):
            written = np.flatnonzero([bool(text.strip()) for text in strings])
            log.warning(f"Left out {len(column) - len(written):,} rows with no text.")
            column = Texts([strings[row] for row in written])
            targets, present = targets.take(written).compacted()
            values = [values[label] for label in present]
        if not len(column):
            raise DataError("Every text is empty. Check that the right column is taken as the text.")
        return Dataset(column, labels_to_learn(values, targets.multilabel, layout), targets, layout)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def everything(self) -> Offsets:
        return np.arange(len(self))

    @cached_property
    def groups(self) -> Array:
        """A number for each document, shared by copies of one text."""
        return np.unique(text_hashes(self.texts), return_inverse=True)[1]

    def distinct(self, documents: Offsets) -> Offsets:
        """The documents, less those that repeat an earlier one's text and labels."""
        marks = np.random.default_rng(0).integers(2**63, size=len(self.labels), dtype=np.uint64)
        keys = self.groups.astype(np.uint64)
        np.add.at(keys, self.targets.owners, marks[self.targets.rows.columns])
        return documents[np.sort(np.unique(keys[documents], return_index=True)[1])]

    def learnt_from(self, pipeline: Pipeline, documents: Offsets) -> Offsets:
        return self.distinct(documents) if pipeline.normalise.drop_duplicates else documents

    def counted(self, pipeline: Pipeline) -> tuple[Source, Counts]:
        """The pipeline's source, learnt from all the texts without their labels, and what it reads in them."""
        key = (pipeline.normalise, pipeline.reader)
        if key not in self._counted:
            pipeline.score.check_labels(self.labels.names)  # before reading, which can take hours
            self._counted[key] = pipeline.reader.fit(self.texts, pipeline.normalise)
        return self._counted[key]

    def read(self, source: Source, strings: list[str]) -> Counts:
        """What a source reads in a few other texts, such as the labels' names, which every fold asks for."""
        key = (source, tuple(strings))
        if key not in self._read:
            self._read[key] = source.read(Texts(strings), slice(0, len(strings)))
        return self._read[key]

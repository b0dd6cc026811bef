"""The first pass: which terms and labels the partitions hold, and how many documents have each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from wenlei.arrays import Array, Ints
from wenlei.corpus.limits import MAX_LABELS
from wenlei.errors import DataError
from wenlei.features.statistics import Statistics, TermStatistics
from wenlei.model.labels import Label, encode
from wenlei.text.scanner import Scanner
from wenlei.text.vocabulary import Tree, Vocabulary
from wenlei.training.distributed.partitions import LARGEST_MESSAGE, Block, blocks

#: Bytes for a term (its key, df and row start), and for each label that it occurs with.
_TERM_BYTES, _CELL_BYTES = 16, 8
#: Document frequencies are 32-bit.
MAX_DOCUMENTS = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Census(Statistics):
    vocabulary: Vocabulary
    frequencies: Ints  # each term's df
    by_class: Any  # and its df in each label: a SciPy matrix, shape (terms, labels)
    labels: list[Label]
    sizes: Array  # documents of each label
    multilabel: bool
    documents: int
    unlabelled: int
    unwritten: int
    pruned: bool = False  # whether any term has been dropped

    @property
    def population(self) -> int:
        return self.documents

    @property
    def bytes(self) -> int:
        return int(_TERM_BYTES * self.vocabulary.terms + _CELL_BYTES * self.by_class.nnz)

    def take(self, terms: Array) -> Census:
        vocabulary, frequencies, by_class = self.vocabulary.take(terms), self.frequencies[terms], self.by_class[terms]
        return replace(self, vocabulary=vocabulary, frequencies=frequencies, by_class=by_class, pruned=True)


def _of_block(block: Block, scanner: Scanner) -> Census:
    scanner, counts = scanner.relearn(block.texts)
    targets, present = block.targets.compacted()
    statistics = TermStatistics(counts.rows, np.arange(len(block.texts)), targets)
    return Census(
        scanner.vocabulary,
        statistics.frequencies,
        statistics.by_class.astype(np.int32),
        [block.labels[label] for label in present],
        targets.sizes,
        targets.multilabel,
        len(block.texts),
        block.unlabelled,
        block.unwritten,
    )


def take_census(tables: Iterable[Any], scanner: Scanner) -> Census:
    return merge(_of_block(block, scanner) for block in blocks(tables))


def merge(parts: Iterable[Census]) -> Census:
    """One census of them all, in which terms are matched by their text."""
    waiting: list[Census] = []
    for part in parts:
        waiting.append(part)
        if sum(other.bytes for other in waiting[1:]) > max(waiting[0].bytes, LARGEST_MESSAGE // 8):
            waiting = [_pruned(_joined(waiting))]  # no sooner, or the time would grow with the square
    return _pruned(_joined(waiting))


def _merged_terms(part: Census, tree: Tree) -> Array:
    """Add a census's terms to a tree, and give their numbers there."""
    if part.pruned:
        return part.vocabulary.merged_into(tree)
    # Parents come first already, and keeping the order makes ties in selection fall as they do on one machine.
    return tree.absorb(part.vocabulary.keys, np.arange(1, part.vocabulary.terms + 1))[1:].astype(np.int32) - 1


def _joined(parts: Sequence[Census]) -> Census:
    labels, places, _ = encode([label for part in parts for label in part.labels])
    documents = sum(part.documents for part in parts)
    if len(labels) > MAX_LABELS:
        raise DataError(f"The data has over {MAX_LABELS:,} labels, which is the limit. Is that column an id?")
    if documents > MAX_DOCUMENTS:
        raise DataError(f"The data has over {MAX_DOCUMENTS:,} documents, which is the limit. Train on a sample.")
    tree = Tree()
    terms_of = [_merged_terms(part, tree) for part in parts]
    labels_of = np.split(places.classes, np.cumsum([len(part.labels) for part in parts], dtype=int))
    frequencies, sizes = np.zeros(len(tree), np.int32), np.zeros(len(labels), np.int64)
    cells = [np.empty((3, 0), np.int32)]
    for part, terms, own_labels in zip(parts, terms_of, labels_of, strict=False):
        frequencies[terms] += part.frequencies
        sizes[own_labels] += part.sizes
        table = part.by_class.tocoo()
        cells.append(np.stack([table.data, terms[table.row], own_labels[table.col]]))
    counts, rows, columns = np.concatenate(cells, axis=1)
    return Census(
        tree.vocabulary(),
        frequencies,
        csr_array((counts, (rows, columns)), shape=(len(tree), len(labels))),
        labels,
        sizes,
        any(part.multilabel for part in parts),
        documents,
        sum(part.unlabelled for part in parts),
        sum(part.unwritten for part in parts),
        any(part.pruned for part in parts),
    )


def _pruned(census: Census) -> Census:
    """The census of as many of the most frequent terms as fit in a message."""
    if census.bytes <= LARGEST_MESSAGE:
        return census
    order = np.argsort(-census.frequencies, kind="stable")
    running = np.cumsum(_TERM_BYTES + _CELL_BYTES * np.diff(census.by_class.indptr)[order], dtype=np.int64)
    return census.take(np.sort(order[running <= LARGEST_MESSAGE]))

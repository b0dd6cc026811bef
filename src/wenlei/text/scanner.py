"""The source of every n-gram and word model: texts to counts over a vocabulary."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from msgspec import Meta

from wenlei import parallel, progress
from wenlei.arrays import Array, Codes, Ints, Rows, offsets_of
from wenlei.text.normalise import Folding, Normalise
from wenlei.text.scan import count_terms
from wenlei.text.segmenter import WordSegmenter
from wenlei.text.source import Counts, Source, Terms
from wenlei.text.texts import Packed, Texts
from wenlei.text.vocabulary import LAST_LATIN, LONGEST_GRAM, ROOT, Tree, Vocabulary

GramLength = Annotated[int, Meta(ge=1, le=LONGEST_GRAM)]

NO_BOUNDS = np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class Scanner(Source):
    """Counts runs of up to `longest` units: the segmenter's words or, without one, characters."""

    folding: Folding
    segmenter: WordSegmenter | None
    longest: GramLength
    vocabulary: Vocabulary

    @property
    def width(self) -> int:
        return self.vocabulary.terms

    @cached_property
    def _idle_tallies(self) -> list[Ints]:
        return []

    def borrow_tally(self) -> Ints:
        """Zeroed scratch space, a cell a term. It is too large to make for each call, and threads cannot share it."""
        try:
            return self._idle_tallies.pop()
        except IndexError:
            return np.zeros(self.width + 1, np.int32)

    def return_tally(self, tally: Ints) -> None:
        self._idle_tallies.append(tally)

    def prepared(self, texts: Packed) -> Packed:
        """Texts as the kernel reads them."""
        return self.segmenter.cut(self.folding.read(texts)) if self.segmenter else self.folding.cleaned(texts)

    def _count(self, texts: Packed, tree: Tree, grow: bool, tally: Ints, bounds: Ints) -> tuple[Counts, Codes]:
        units = (self.folding.table, self.segmenter is not None, self.longest)
        terms = ROOT if grow else self.width
        offsets, columns, values, lengths, nodes = count_terms(
            texts.codes, texts.offsets, *units, tree.slots, tree.keys, terms, grow, tally, bounds
        )
        return Counts(Rows(offsets, columns, values, self.width), lengths), nodes

    def _look_up(self, texts: Packed, bounds: Ints) -> tuple[Counts, Codes]:
        tally = self.borrow_tally()
        found = self._count(texts, self.vocabulary.tree, False, tally, bounds)
        self.return_tally(tally)
        return found

    def read(self, texts: Texts, span: slice) -> Counts:
        return self._look_up(self.prepared(texts.packed(span)), NO_BOUNDS)[0]

    def occurrences(self, prepared: Packed) -> tuple[Array, Array, Array]:
        """For one prepared text: the term, start and end of each occurrence of a known term."""
        bounds = np.zeros(2 * len(prepared.codes), np.int32)
        _, nodes = self._look_up(prepared, bounds)
        units = int(np.count_nonzero(bounds[1::2]))
        orders = range(min(self.longest, max(units, 1)))
        starts = np.concatenate([bounds[0::2][: units - order] for order in orders])
        ends = np.concatenate([bounds[1::2][order:units] for order in orders])
        terms = np.concatenate([nodes[order, : units - order] for order in orders]).astype(np.int64) - 1
        known = (terms >= 0) & (terms < self.width)
        return terms[known], starts[known], ends[known]

    def relearn(self, texts: Texts) -> tuple[Scanner, Counts]:
        """A scanner like this one whose vocabulary is that of `texts`, and their counts.

        Each thread counts a stretch with a tree of its own. Merging the trees in order numbers the terms by first
        occurrence, however many threads there are.
        """
        batches = texts.batches()
        stretches = parallel.shares(len(batches), int(texts.offsets[-1]))
        with progress.task("Counting terms", len(texts)) as advance:
            counted = parallel.each(lambda stretch: self._grow(texts, batches[stretch], advance), stretches)
        tree = counted[0][0]
        pieces: list[tuple[Counts, Ints | None]] = []
        for other, batch_counts in counted:
            renumbered = None
            if other is not tree:
                renumbered = (
                    tree.absorb(other.keys, np.arange(1, len(other) + 1))[1 : len(other) + 1].view(np.int32) - 1
                )
            pieces += [(counts, renumbered) for counts in batch_counts]
        del counted
        return replace(self, vocabulary=tree.vocabulary()), _stacked(pieces, len(tree))

    def _grow(self, texts: Texts, batches: list[slice], advance: progress.Advance) -> tuple[Tree, list[Counts]]:
        tree, tally, counted = Tree(), NO_BOUNDS, []
        for span in batches:
            parallel.check_stopped()
            batch = self.prepared(texts.packed(span))
            tree.reserve(self.longest * len(batch.codes))
            if len(tally) < len(tree.keys):
                tally = np.zeros(len(tree.keys), np.int32)
            (rows, lengths), _ = self._count(batch, tree, True, tally, NO_BOUNDS)
            counted.append(Counts(rows._replace(columns=rows.columns.copy(), values=rows.values.copy()), lengths))
            advance(len(lengths))
        return tree, counted

    def names(self, columns: Iterable[int]) -> list[str]:
        return self.vocabulary.names(columns, spaced=self.segmenter is not None)

    def take(self, columns: Array) -> Scanner:
        return replace(self, vocabulary=self.vocabulary.take(columns))

    def with_least_folding(self) -> Scanner:
        """The same counts from a smaller model: a character that is unknown either way need not be folded."""
        if self.segmenter:
            return self
        sources, targets = self.folding.sources, self.folding.targets
        needed = (targets <= LAST_LATIN) | np.isin(targets, self.vocabulary.characters())
        return replace(self, folding=replace(self.folding, sources=sources[needed], targets=targets[needed]))

    def check(self) -> None:
        self.folding.check()
        self.vocabulary.check()
        if self.segmenter:
            self.segmenter.check()


def _stacked(pieces: list[tuple[Counts, Ints | None]], width: int) -> Counts:
    """The batches as one matrix, each with its columns renumbered."""
    lengths = np.concatenate([NO_BOUNDS, *(counts.lengths for counts, _ in pieces)])
    offsets = offsets_of(np.concatenate([NO_BOUNDS, *(np.diff(counts.rows.offsets) for counts, _ in pieces)]))
    columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    starts = offsets_of(np.array([len(counts.rows.columns) for counts, _ in pieces], np.int64)).tolist()

    def place(piece: int) -> None:
        (rows, _), renumbered = pieces[piece]
        span = slice(starts[piece], starts[piece + 1])
        values[span] = rows.values
        columns[span] = rows.columns if renumbered is None else renumbered.take(rows.columns, mode="wrap")

    parallel.each(place, range(len(pieces)))
    return Counts(Rows(offsets, columns, values, width), lengths)


def learn_scanner(
    texts: Texts, folding: Folding, segmenter: WordSegmenter | None, longest: int
) -> tuple[Scanner, Counts]:
    return Scanner(folding, segmenter, longest, Tree().vocabulary()).relearn(texts)


class Ngrams(Terms, frozen=True):
    """Character n-grams, a run of Latin letters or digits counting as one character."""

    longest: GramLength = 2

    def fit(self, texts: Texts, normalise: Normalise) -> tuple[Source, Counts]:
        return learn_scanner(texts, normalise.folding(), None, self.longest)

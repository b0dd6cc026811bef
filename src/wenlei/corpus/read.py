"""Reading labelled texts, or texts alone, from files as people have them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wenlei import progress
from wenlei.corpus import folders, labels
from wenlei.corpus.cells import as_text, trim, trimmed
from wenlei.corpus.columns import Chooser, Columns, joined_text, listed
from wenlei.corpus.files import File
from wenlei.corpus.inputs import Inputs, Paths, open_inputs
from wenlei.corpus.layout import Layout
from wenlei.corpus.lines import FASTTEXT
from wenlei.corpus.table import FILE, TEXT, NumberedRows, filled_rows
from wenlei.corpus.unlabelled import open_texts
from wenlei.errors import DataError, OptionError
from wenlei.progress import log


@dataclass(frozen=True, repr=False)
class Corpus:
    """Labelled texts. `texts`, `labels`, `files` and `rows` have one entry for each row that was kept."""

    texts: list[str]
    #: A str or an int a row, or a list of them if `multilabel`.
    labels: list[Any]
    multilabel: bool
    layout: Layout
    files: list[str]
    #: Row numbers as a spreadsheet or an editor shows them; None for a text that is a whole file.
    rows: list[int | None]
    #: How many rows were left out, by cause: "no text", "no label" or "repeated header".
    left_out: dict[str, int]
    #: How the files were understood, a sentence for each kind.
    understood: list[str]
    #: The files on disk that were read.
    paths: set[Path]

    @property
    def level_separator(self) -> str | None:
        """Set if labels are hierarchical: each is then its whole path, joined by this."""
        return self.layout.level_separator

    @cached_property
    def counts(self) -> Counter[Any]:
        return Counter(chain.from_iterable(self.labels) if self.multilabel else self.labels)

    def __len__(self) -> int:
        return len(self.texts)

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} texts and {len(self.counts):,} labels>"


def read(
    source: Paths,
    text: Columns = None,
    label: Columns = None,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    label_separator: str | None = None,
    level_separator: str | None = None,
    blank_is_none: bool = False,
    remembered: Layout | None = None,
    split: folders.Split = "train",
) -> Corpus:
    """Read labelled texts from a file, a folder or an archive, or from several.

    Args:
        text: A column's name, or its number from 1. Several are joined. Found if not given.
        label: Likewise. Several are levels of a hierarchy or, if they hold only 0 and 1, a label each.
        sheet: A workbook's sheet, by name or number.
        encoding: Detected for each file if not given.
        label_separator: What parts several labels in one cell.
        level_separator: What parts the levels of a hierarchical label.
        blank_is_none: Take a blank label cell as an example of "none of the labels", instead of leaving its row out.
        remembered: A model's layout, which stands in for the columns and separators that are not given.
        split: Which to read, where a folder holds splits such as train and test.
    """
    if "" in (label_separator, level_separator) or (label_separator and label_separator == level_separator):
        raise OptionError("The label separator and the level separator must not be empty, or the same.")
    known = remembered or Layout()
    known = Layout(
        known.text, known.label, label_separator or known.label_separator, level_separator or known.level_separator
    )
    with open_inputs(
        source, sheet, encoding, [*listed(text), *listed(label), *known.text, *known.label], split
    ) as inputs:
        parts = [_document_part(inputs, label)] if inputs.documents else []
        groups = _groups(inputs)
        parts += [_table_part(group, text, label, known, alone=len(inputs.tables) == 1) for group in groups]
    corpus = _assemble(parts, inputs, known, blank_is_none)
    if remembered is None:  # a small test set may well have a different label on every row
        labels.check_count(
            corpus.counts, len(corpus), f"In {inputs.name}, {' + '.join(corpus.layout.label) or 'the label'}"
        )
        if not corpus.multilabel:
            labels.warn_if_multilabel(corpus.texts, corpus.labels, corpus.counts, corpus.level_separator)
    return corpus


def read_texts(
    source: Paths,
    text: Columns = None,
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    remembered: Layout | None = None,
) -> list[str]:
    """Read a text for every row, empty ones included, from files that need no labels. See `read`."""
    with open_texts(source, text, sheet=sheet, encoding=encoding, remembered=remembered) as stream:
        return list(chain.from_iterable(batch.texts.to_pylist() for batch in stream.batches))


@dataclass(frozen=True)
class _Group:
    """Files with the same columns, which are chosen once for all of them."""

    name: str
    form: str
    typed: bool
    members: list[tuple[File, NumberedRows]]


@dataclass(frozen=True)
class _Part:
    texts: list[str]
    labels: list[labels.Cell | labels.Levels]
    files: list[str]
    rows: list[int | None]
    layout: Layout
    understood: str
    repeated_headers: int = 0
    #: Lists of one label each are single labels in fastText's lines, which have no other way to say so.
    always_lists: bool = False


def _document_part(inputs: Inputs, label: Columns) -> _Part:
    if loose := next((file for file in inputs.documents if len(file.parts) == 1), None):
        raise DataError(
            f"{loose.name} is a document with no class. Put each class's documents in a folder named for it."
        )
    if listed(label) and not inputs.tables:
        raise OptionError(
            f"{inputs.name} takes its labels from its folders' names, and has no columns. Leave out --label."
        )
    texts = list(chain.from_iterable(rows.cells[TEXT].to_pylist() for rows in inputs.document_table().batches))
    return _Part(
        [text if trim(text) else "" for text in texts],
        [labels.path_of(file.parts[:-1]) for file in inputs.documents],
        [file.name for file in inputs.documents],
        [None] * len(texts),
        Layout(),
        f"{inputs.name}: a text a file, and a folder a class.",
    )


def _groups(inputs: Inputs) -> Iterator[_Group]:
    groups: dict[tuple[str, ...], _Group] = {}
    for file in inputs.tables:
        with progress.task("Reading"), inputs.open(file) as table:
            batches = list(table.batches)
        if not batches:
            if len(inputs.tables) > 1:
                log.warning(f"{file.name} has no rows.")
            continue
        rows = NumberedRows(
            pa.concat_tables(batch.cells for batch in batches), np.concatenate([batch.numbers for batch in batches])
        )
        group = groups.setdefault(tuple(rows.cells.column_names), _Group(file.name, table.form, table.typed, []))
        group.members.append((file, rows))
    for group in groups.values():
        yield replace(group, name=group.name + f" and {len(group.members) - 1} more" * (len(group.members) > 1))


def _table_part(group: _Group, text: Columns, label: Columns, known: Layout, alone: bool) -> _Part:
    members = [(file, rows.where(filled_rows(rows.cells))) for file, rows in group.members]
    before = sum(len(rows) for _, rows in members)
    members = [(file, rows.where(~_repeats_header(rows.cells))) for file, rows in members]
    chooser = Chooser(_stacked([rows.cells for _, rows in members]), group.name)
    by_file = listed(label) == [FILE] and FILE not in members[0][1].cells.column_names
    label_columns = () if by_file else chooser.named(label, "--label")
    text_columns = chooser.named(text, "--text") or chooser.text(known.text, label_columns)
    if not listed(label):
        label_columns = chooser.label(known.label, text_columns, required=alone)
    if not label_columns:
        folders.refuse_splits([file for file, _ in members])
    if both := set(text_columns) & set(label_columns):
        raise OptionError(f'The column "{both.pop()}" cannot be both the text and the label. Check --text and --label.')

    cells: list[labels.Cell | labels.Levels] = []
    for file, rows in members:
        if label_columns:
            cells += labels.from_columns(
                rows.cells.select(label_columns), group.typed, known.label_separator, file.name
            )
        else:
            cells += [labels.path_of(file.parts[:-1] or [file.stem])] * len(rows)
    source = f"the label in {' + '.join(label_columns)}" if label_columns else "each file is a class"
    return _Part(
        list(chain.from_iterable(joined_text(rows, text_columns, file.name).to_pylist() for file, rows in members)),
        cells,
        list(chain.from_iterable([file.name] * len(rows) for file, rows in members)),
        list(chain.from_iterable(rows.numbers.tolist() for _, rows in members)),
        Layout(text_columns, label_columns or (FILE,)),
        f"{group.name} ({group.form}): the text is in {' + '.join(text_columns)}, and {source}.",
        before - len(cells),
        always_lists=group.form == FASTTEXT,
    )


def _repeats_header(cells: pa.Table) -> NDArray[np.bool_]:
    """Files that were joined end to end have a header at each seam."""
    repeats = np.full(cells.num_rows, cells.column_names != [TEXT])
    for name, column in zip(cells.column_names, cells.columns, strict=True):
        if repeats.any():
            repeats &= pc.equal(trimmed(column), name).to_numpy()
    return repeats


def _stacked(tables: list[pa.Table]) -> pa.Table:
    if any(table.schema != tables[0].schema for table in tables):
        tables = [
            pa.table([as_text(c).cast(pa.string()) for c in table.columns], table.column_names) for table in tables
        ]
    return pa.concat_tables(tables)


def _assemble(parts: list[_Part], inputs: Inputs, known: Layout, blank_is_none: bool) -> Corpus:
    if not parts:
        raise DataError(f"{inputs.name} has no rows. Check that it is the right file, and that it was saved.")
    if len({part.layout.label in ((), (FILE,)) for part in parts}) > 1:
        raise DataError(
            "Some of the files have a column of labels and some do not, so it is unclear whether a file is a class. "
            f"{' '.join(part.understood for part in parts)} Give only the files of one kind."
        )
    texts = list(chain.from_iterable(part.texts for part in parts))
    cells = list(chain.from_iterable(part.labels for part in parts))
    multilabel = blank_is_none or any(
        isinstance(cell, tuple) and (len(cell) > 1 or not part.always_lists)
        for part in parts
        for cell in set(part.labels)
    )
    if blank_is_none:
        cells = [() if cell is None else cell for cell in cells]
    settled, level_separator = labels.settle(cells, known.level_separator, multilabel)
    kept = [bool(text) and label is not None for text, label in zip(texts, settled, strict=True)]
    no_text = texts.count("")
    left_out = {
        "no text": no_text,
        "no label": kept.count(False) - no_text,
        "repeated header": sum(part.repeated_headers for part in parts),
    }
    if not any(kept):
        raise DataError(f"{inputs.name} has no row with both a text and a label. {parts[0].understood}")
    return Corpus(
        list(compress(texts, kept)),
        list(map(list, compress(settled, kept))) if multilabel else list(compress(settled, kept)),  # type: ignore[arg-type]
        multilabel,
        Layout(parts[0].layout.text, parts[0].layout.label, known.label_separator, level_separator),
        list(compress(chain.from_iterable(part.files for part in parts), kept)),
        list(compress(chain.from_iterable(part.rows for part in parts), kept)),
        {cause: count for cause, count in left_out.items() if count},
        [part.understood for part in parts],
        inputs.paths,
    )

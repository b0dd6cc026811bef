"""Writing corrected labels in the columns of a model's training file, so that they are read back with no options."""

import os
from collections.abc import Sequence
from typing import Any

from wenlei.corpus.layout import Layout
from wenlei.corpus.table import LABEL, TEXT, distinct_names
from wenlei.corpus.write import table_of, writing
from wenlei.errors import DataError
from wenlei.model.labels import Label
from wenlei.model.trained import Trained


def write_corrections(
    model: Trained, texts: Sequence[str], labels: Sequence[Sequence[Label]], path: str | os.PathLike[str]
) -> None:
    """`labels` holds a list for each text, of one label unless the model is multi-label."""
    if len(texts) != len(labels):
        raise DataError(f"There are {len(texts):,} texts but {len(labels):,} lists of labels. Give one for each text.")
    if not model.labels.multilabel and any(len(row) != 1 for row in labels):
        raise DataError("This model gives one label a text, so each text's list must hold exactly one.")
    layout = model.origin.layout or Layout()
    text_columns = layout.text or (TEXT,)
    label_columns = layout.label or distinct_names([LABEL], text_columns)
    names = [[_encodable(str(label)) for label in row] for row in labels]
    # Reading joins the text columns with line feeds, so cutting at the first ones gives the same text back.
    columns = _spread([_encodable(text) for text in texts], "\n", text_columns)
    if not model.labels.multilabel:
        columns |= _spread([name for (name,) in names], model.labels.separator, label_columns)
    elif len(label_columns) == 1:
        columns[label_columns[0]] = names  # as lists, since only an empty list says "none of the labels"
    else:
        columns |= _flags(names, label_columns)
    with writing(path) as write:
        write(table_of(columns))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _spread(values: list[str], separator: str | None, columns: Sequence[str]) -> dict[str, list[Any]]:
    rows = [value.split(separator, len(columns) - 1) if separator else [value] for value in values]
    return {name: [row[at] if at < len(row) else "" for row in rows] for at, name in enumerate(columns)}


def _flags(names: list[list[str]], columns: Sequence[str]) -> dict[str, list[Any]]:
    if new := {name for row in names for name in row}.difference(columns):
        raise DataError(f'This model has a 0/1 column for each label, and none for "{min(new)}". Use its own labels.')
    return {column: [int(column in row) for row in names] for column in columns}

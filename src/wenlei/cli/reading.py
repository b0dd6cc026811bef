"""The options that commands share, and reading data while showing how it was understood.

A command takes a whole group of options as one parameter, such as `reading: Reading`, before those with defaults.
"""

import sys
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wenlei.cli import console

if TYPE_CHECKING:
    from wenlei.corpus.folders import Split
    from wenlei.corpus.layout import Layout
    from wenlei.corpus.read import Corpus

Data = Annotated[list[str], Argument(metavar="DATA", help="Files, folders or archives; - is standard input.")]
ModelPath = Annotated[str, Argument(metavar="MODEL", help="A model file.")]
Threads = Annotated[int | None, Option("--threads", min=1, metavar="N", help="Threads to use; by default, one a core.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]

_SHOWN_LABELS = 30


@dataclass(frozen=True)
class TextReading:
    """Options for reading texts that need no labels."""

    text: Annotated[
        list[str] | None,
        Option("--text", metavar="COL", help="The text column, by name or number. Repeat to join several."),
    ] = None
    sheet: Annotated[str | None, Option("--sheet", metavar="NAME", help="A workbook's sheet, by name or number.")] = (
        None
    )
    encoding: Annotated[
        str | None, Option("--encoding", metavar="NAME", help="Such as gb18030; by default, detected for each file.")
    ] = None

    def texts(self, data: Sequence[str], remembered: "Layout | None" = None) -> list[str]:
        from wenlei.corpus.read import read_texts

        return read_texts(data, self.text, sheet=self.sheet, encoding=self.encoding, remembered=remembered)


@dataclass(frozen=True)
class Reading(TextReading):
    """Options for reading labelled texts."""

    label: Annotated[
        list[str] | None,
        Option(
            "--label", metavar="COL", help="The label column. Repeat for levels of a hierarchy, or for 0/1 columns."
        ),
    ] = None
    label_separator: Annotated[
        str | None, Option("--label-separator", metavar="SEP", help="What parts several labels in one cell.")
    ] = None
    level_separator: Annotated[
        str | None, Option("--level-separator", metavar="SEP", help="What parts the levels of a hierarchical label.")
    ] = None
    blank_is_none: Annotated[
        bool,
        Option("--blank-is-none", help='Take a blank label as "none of the labels", instead of leaving the row out.'),
    ] = False

    def corpus(self, data: Sequence[str], remembered: "Layout | None" = None, split: "Split" = "train") -> "Corpus":
        """Read, and show how. For a test set, give the training set's layout and `split="test"`."""
        from wenlei.corpus.read import read

        spare_pandas()
        corpus = read(data, **asdict(self), remembered=remembered, split=split)
        _show(corpus, with_counts=split == "train")
        return corpus


class _NoPandas:
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def spare_pandas() -> None:
    """PyArrow imports pandas, if it is installed, on its first conversion. That is slow, and no command needs it."""
    import pyarrow as pa

    sys.meta_path.insert(0, refusal := _NoPandas())
    try:
        pa.scalar(0)  # it tries only once
    finally:
        sys.meta_path.remove(refusal)


def _show(corpus: "Corpus", with_counts: bool) -> None:
    for sentence in corpus.understood:
        console.note(sentence)
    kinds = ["several a text"] * corpus.multilabel + [f'levels parted by "{corpus.level_separator}"'] * bool(
        corpus.level_separator
    )
    summary = f"{len(corpus):,} texts, {len(corpus.counts):,} labels" + (f" ({'; '.join(kinds)})." if kinds else ".")
    if corpus.left_out:
        summary += f" Left out: {', '.join(f'{count:,} ({cause})' for cause, count in corpus.left_out.items())}."
    console.note(summary)
    if with_counts:
        rows = [(f"{label}", f"{count:,}") for label, count in corpus.counts.most_common()]
        if len(rows) > _SHOWN_LABELS:
            rows[_SHOWN_LABELS - 6 : -5] = [(f"… {len(rows) - _SHOWN_LABELS + 1:,} more", "")]
        console.note(console.table(rows, ["label", "texts"]) + "\n")

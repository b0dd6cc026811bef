"""Which columns hold the text and the label: those the user names, those the model remembers, or the evident ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wenlei.corpus import limits, names
from wenlei.corpus.cells import is_list, trimmed
from wenlei.corpus.labels import WRITTEN_LIST
from wenlei.corpus.table import FILE, NumberedRows, unnamed
from wenlei.errors import ChoiceError, DataError
from wenlei.progress import log

#: A column's name, or its number from 1; or several.
Columns = str | int | Sequence[str | int] | None

_SAMPLE_ROWS = 20_000
_SHORTEST_TEXT = 5  # characters, on average, for a column to rival a longer one
# A letter beyond ASCII, or two words; an id, a figure or a link has neither.
_PROSE = r"[^\x00-\x7f\PL]|\pL\S*\s+\S*\pL"
_DATE = r"^\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}[\d\s:：+.\-日时分秒上下午TZAPM]*$"
_IF_NONE = {"text": "", "label": ", or give a file or a folder for each class"}
_IF_SEVERAL = {"text": "to join several", "label": "for levels or 0/1 columns"}


def listed(columns: Columns) -> list[str | int]:
    return [] if columns is None else [columns] if isinstance(columns, str | int) else list(columns)


@dataclass(frozen=True)
class _Profile:
    name: str
    filled: int
    distinct: int
    length: float
    has_letters: bool
    is_prose: bool
    is_date: bool
    is_list: bool

    @classmethod
    def of(cls, name: str, column: pa.ChunkedArray) -> "_Profile":
        cells = trimmed(column)
        cells = cells.filter(pc.not_equal(cells, ""))

        def mostly(pattern: str) -> bool:
            return bool((pc.mean(pc.match_substring_regex(cells[:1000], pattern)).as_py() or 0) > 0.5)

        is_date, is_listed = mostly(_DATE), is_list(column) or mostly(f"^{WRITTEN_LIST}$")
        is_prose = mostly(_PROSE) and not is_date and not is_listed
        length = pc.mean(pc.utf8_length(cells)).as_py() or 0
        return cls(name, len(cells), len(cells.unique()), length, mostly(r"\pL"), is_prose, is_date, is_listed)

    @property
    def repeats(self) -> bool:
        return 2 * self.distinct <= self.filled


class Chooser:
    """Chooses among the columns of one table."""

    def __init__(self, cells: pa.Table, name: str) -> None:
        self._cells, self._name = cells, name
        self._names: list[str] = cells.column_names

    def named(self, columns: Columns, flag: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._find(column) or self._refuse(column, flag) for column in listed(columns)))

    def text(self, remembered: Sequence[str], label: Sequence[str]) -> tuple[str, ...]:
        if len(self._names) == 1 and not label:
            return tuple(self._names)
        if found := self._recall(remembered, "text"):
            return found
        if len(declared := self._called(names.TEXT_NAMES, but=label)) == 1:
            return self._decide(declared, remembered, "text")
        prose = [p for p in self._profiles(but=[*label, *self._called(names.LABEL_NAMES)]) if p.is_prose]
        prose = prose or [p for p in self._profiles(but=label) if len(self._names) == 2 and p.has_letters]
        # Short values are labels if they repeat, and names if they do not.
        varied = [p for p in prose if not p.repeats] or prose
        longest = max((p.length for p in prose), default=0)
        enough = longest / 2 if len(self._names) == 2 else min(longest / 2, _SHORTEST_TEXT)
        candidates = [p.name for p in prose if p.length == longest or (p in varied and p.length > enough)]
        return self._decide(candidates, remembered, "text")

    def label(self, remembered: Sequence[str], text: Sequence[str], required: bool) -> tuple[str, ...]:
        """Empty if there is none and none is `required`."""
        if found := self._recall(remembered, "label"):
            return found
        if declared := self._called(names.LABEL_NAMES, but=text):
            return self._decide(declared, remembered, "label")
        if not required and tuple(remembered) == (FILE,):
            return ()
        profiles = [p for p in self._profiles(but=text) if not p.is_date]
        could = [p for p in profiles if p.distinct > 1 and (p.is_list or p.repeats or p.distinct < min(p.filled, 20))]
        if required and not could:  # a tiny file, or one with a single class
            could = profiles
        return self._decide([p.name for p in could], remembered, "label") if could or required else ()

    def _called(self, usual: set[str], but: Sequence[str] = ()) -> list[str]:
        return [name for name in self._names if names.key(name) in usual and name not in but]

    def _find(self, column: str | int) -> str | None:
        if column in self._names:
            return str(column)
        wanted = names.key(str(column))
        alike = [name for name in self._names if isinstance(column, str) and names.key(name) == wanted]
        numbered = {str(number): name for number, name in enumerate(self._names, 1)}
        return alike[0] if len(alike) == 1 else numbered.get(wanted)

    def _refuse(self, column: str | int, flag: str) -> str:
        raise DataError(
            f'{self._name} has no column "{column}". Its columns are: {self._described(self._names)}. '
            f"Give {flag} one of these names, or a number from 1 to {len(self._names)}."
        )

    def _recall(self, remembered: Sequence[str], role: str) -> tuple[str, ...]:
        """The model's columns, if they are here. A position alone proves nothing, so it only settles a tie."""
        keys = {names.key(name): name for name in self._names}
        found = [name if name in self._names else keys.get(names.key(name)) for name in remembered]
        if len(remembered) == 1 and remembered[0] in map(unnamed, range(len(self._names))):
            return ()
        if any(found) and not all(found):
            raise ChoiceError(
                f"The model was trained on the columns {', '.join(remembered)}, but {self._name} has only: "
                f"{self._described(self._names)}. Name the columns to use with --text or --label.",
                role,
                self._names,
            )
        return tuple(filter(None, found))

    def _profiles(self, but: Sequence[str]) -> list[_Profile]:
        count = self._cells.num_rows
        sample = self._cells
        if count > _SAMPLE_ROWS:
            sample = sample.take(np.linspace(0, count - 1, _SAMPLE_ROWS, dtype=np.int64))
        profiles = (_Profile.of(name, sample[name]) for name in self._names if name not in but)
        return [profile for profile in profiles if profile.filled]

    def _decide(self, candidates: list[str], remembered: Sequence[str], role: str) -> tuple[str, ...]:
        if len(remembered) == 1 and remembered[0] in candidates:
            return tuple(remembered)
        if not candidates:
            raise ChoiceError(
                f"{self._name} has no column that looks like the {role}. Its columns are: "
                f"{self._described(self._names)}. Name one with --{role}{_IF_NONE[role]}.",
                role,
                self._names,
            )
        if len(candidates) > 1:
            raise ChoiceError(
                f"In {self._name}, several columns could be the {role}: {self._described(candidates)}. "
                f'Choose one, as in --{role} "{candidates[0]}", or repeat --{role} {_IF_SEVERAL[role]}.',
                role,
                self._names,
            )
        if remembered and len(self._names) > 2:
            log.warning(f'{self._name} has no column "{remembered[0]}", as the model had. Using "{candidates[0]}".')
        return tuple(candidates)

    def _described(self, columns: Sequence[str]) -> str:
        def described(name: str) -> str:
            example = next(filter(None, trimmed(self._cells[name][:20]).to_pylist()), "")
            return f"{name} ({example[:12]}{'…' * (len(example) > 12)})" if example else name

        return ", ".join(map(described, columns[:30])) + ", …" * (len(columns) > 30)


def joined_text(rows: NumberedRows, columns: Sequence[str], name: str) -> pa.ChunkedArray:
    """The text of each row: its text columns without their padding, a line each."""
    texts = trimmed(rows.cells[columns[0]])
    if len(columns) > 1:
        parts = [trimmed(rows.cells[column]).cast(pa.large_string()) for column in columns]
        texts = trimmed(pc.binary_join_element_wise(*parts, pa.scalar("\n", pa.large_string())))
    if texts.nbytes > limits.MAX_TEXT:
        lengths = pc.utf8_length(texts).to_numpy()
        limits.check_text(lengths.max(), f"{name}, row {rows.numbers[lengths.argmax()]},")
    return texts

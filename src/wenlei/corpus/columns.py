"""Which columns hold the text and the label: those the user names, those the model remembers, or the evident ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wenlei.corpus import limits, names
from wenlei.corpus.cells import is_list, trimmed
from wenlei.corpus.table import Rows, unnamed
from wenlei.errors import ChoiceError, DataError
from wenlei.progress import log

#: A column's name, or its number from 1; or several.
Columns = str | int | Sequence[str | int] | None

_SAMPLE_ROWS = 20_000
_PROSE = (
    r"[^\x00-\x7f\d\PL].*[^\x00-\x7f\d\PL]|\pL\S*\s+\S*\pL|^[^\x00-\x7f\d\PL]\PL*$"  # not an id, a figure or a link
)
_DATE = r"^\d{1,4}[-/.年]\d{1,2}[-/.月]\d{1,4}"


def listed(columns: Columns) -> list[str | int]:
    return [] if columns is None else [columns] if isinstance(columns, str | int) else list(columns)


@dataclass(frozen=True)
class _Profile:
    name: str
    filled: int
    distinct: int
    length: float
    is_prose: bool
    is_date: bool
    is_list: bool

    @classmethod
    def of(cls, name: str, column: pa.ChunkedArray) -> "_Profile":
        cells = pc.utf8_slice_codeunits(trimmed(column), 0, 200)
        cells = cells.filter(pc.not_equal(cells, ""))

        def mostly(pattern: str) -> bool:
            return bool((pc.mean(pc.match_substring_regex(cells[:1000], pattern)).as_py() or 0) > 0.5)

        length = pc.mean(pc.utf8_length(cells)).as_py() or 0
        listed = is_list(column) or mostly(r"""^\[(\]|["'].*["']\])$""")
        is_date = mostly(_DATE) and length < 30 and not mostly(r"[^\d\PL年月日时分秒上下午TZAPM]")
        return cls(name, len(cells), len(cells.unique()), length, mostly(_PROSE) and not is_date, is_date, listed)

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
        profiles = [profile for profile in self._profiles(label) if not profile.is_list]
        prose = [profile for profile in profiles if profile.is_prose] or [p for p in profiles if not p.is_date]
        longest = max((profile.length for profile in prose), default=0)
        # Short values that repeat are labels; short ones that do not are names, unless they are the longest there are.
        could = [p for p in prose if p.length == longest or (p.length >= min(longest / 2, 8) and not p.repeats)]
        could = [p for p in could if not p.repeats] or could
        could += [p for p in prose if p not in could and not p.repeats and p.length >= 4]
        candidates = [p.name for p in profiles if p in could and names.key(p.name) not in names.LABEL_NAMES]
        if not any(profile.is_prose for profile in profiles) or len(self._names) == 2:
            candidates = [max(could, key=lambda p: p.length).name] if label or len(could) == 1 else candidates
        declared = [name for name in self._names if names.key(name) in names.TEXT_NAMES and name not in label]
        return self._decide(declared if len(declared) == 1 else candidates, remembered, "text")

    def label(self, remembered: Sequence[str], text: Sequence[str], required: bool) -> tuple[str, ...]:
        """Empty if there is none and none is `required`."""
        if found := self._recall(remembered, "label"):
            return found
        profiles = self._profiles(text)
        declared = [name for name in self._names if names.key(name) in names.LABEL_NAMES and name not in text]
        could = [
            p
            for p in profiles
            if p.distinct > 1 and not p.is_date and (p.is_list or p.repeats or p.distinct < min(p.filled, 20))
        ]
        if required and not could:  # a tiny file, or one with a single class
            could = [p for p in profiles if not p.is_date]
        candidates = declared or [profile.name for profile in could]
        return self._decide(candidates, remembered, "label") if candidates or required else ()

    def _find(self, column: str | int) -> str | None:
        if column in self._names:
            return str(column)
        wanted = names.key(str(column))
        if alike := [name for name in self._names if names.key(name) == wanted]:
            return alike[0] if len(alike) == 1 and isinstance(column, str) else self._numbered(wanted)
        return self._numbered(wanted)

    def _numbered(self, number: str) -> str | None:
        return {str(position): name for position, name in enumerate(self._names, 1)}.get(number)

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

    def _profiles(self, taken: Sequence[str]) -> list[_Profile]:
        count = self._cells.num_rows
        sample = self._cells
        if count > _SAMPLE_ROWS:
            sample = sample.take(np.linspace(0, count - 1, _SAMPLE_ROWS, dtype=np.int64))
        profiles = (_Profile.of(name, sample[name]) for name in self._names if name not in taken)
        return [profile for profile in profiles if profile.filled]

    def _decide(self, candidates: list[str], remembered: Sequence[str], role: str) -> tuple[str, ...]:
        if len(remembered) == 1 and remembered[0] in candidates:
            return tuple(remembered)
        if not candidates:
            raise ChoiceError(
                f"{self._name} has no column that looks like the {role}. Its columns are: "
                f"{self._described(self._names)}. Name one with --{role}"
                + (", or give a file or a folder for each class." if role == "label" else "."),
                role,
                self._names,
            )
        if len(candidates) > 1:
            raise ChoiceError(
                f"In {self._name}, several columns could be the {role}: {self._described(candidates)}. "
                f'Choose with --{role} "{candidates[0]}"'
                + (", once for each column to join." if role == "text" else "."),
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


def joined_text(rows: Rows, columns: Sequence[str], name: str) -> pa.ChunkedArray:
    """The text of each row: its text columns without their padding, a line each."""
    texts = trimmed(rows.cells[columns[0]])
    if len(columns) > 1:
        parts = [trimmed(rows.cells[column]).cast(pa.large_string()) for column in columns]
        texts = trimmed(pc.binary_join_element_wise(*parts, pa.scalar("\n", pa.large_string())))
    if texts.nbytes > limits.MAX_TEXT:
        lengths = pc.utf8_length(texts).to_numpy()
        limits.check_text(lengths.max(), f"{name}, row {rows.numbers[lengths.argmax()]},")
    return texts

"""Normalising by a one-to-one table of code points, which kernels apply and which keeps offsets true."""

import unicodedata
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from wenlei.arrays import Codes, expect
from wenlei.options import Options
from wenlei.text.texts import Packed

SPACE = 0x20
#: Past the last Chinese character, nothing is folded.
_TABLE_SIZE = 0x33480
_BLANK_CATEGORIES = {"Zs", "Zl", "Zp", "Cc", "Cf", "Cs"}
_BLANK_MARKS = {*range(0xFE00, 0xFE10), 0xFFFD}  # variation selectors, and the mark of a damaged byte


@dataclass(frozen=True, eq=False)
class Folding:
    """Code point `sources[i]` reads as `targets[i]`. A model stores it, so no library's update changes answers."""

    sources: Codes
    targets: Codes
    html: bool = False

    @cached_property
    def table(self) -> Codes:
        table = np.arange(_TABLE_SIZE, dtype=np.uint32)
        table[self.sources] = self.targets
        return table

    def apply(self, texts: Packed) -> Packed:
        folded = np.where(texts.codes < _TABLE_SIZE, self.table.take(texts.codes, mode="clip"), texts.codes)
        folded.flags.writeable = False  # like all code points, so that kernels compile once
        return Packed(folded, texts.offsets)

    def cleaned(self, texts: Packed) -> Packed:
        """The texts without their markup, if that was asked for. It comes before folding, and moves offsets."""
        if not self.html:
            return texts
        from wenlei.text.markup import without_markup

        return Packed.of(list(map(without_markup, texts.strings())))

    def read(self, texts: Packed) -> Packed:
        """Users' texts with all the normalising that was asked for."""
        return self.apply(self.cleaned(texts))

    def check(self) -> None:
        expect(self.sources, np.uint32, (None,), below=_TABLE_SIZE)
        expect(self.targets, np.uint32, self.sources.shape, below=_TABLE_SIZE)


class Normalise(Options, frozen=True):
    """Fold full and half width, letter case and Traditional characters. Invisible characters count as spaces."""

    width: bool = True
    case: bool = True
    traditional: bool = True
    html: bool = False  # drop tags, scripts and navigation, and read entities
    drop_duplicates: bool = False  # learn from only the first copy of a text

    def folding(self) -> Folding:
        return _folding(self.width, self.case, self.traditional, self.html)


@cache
def _folding(width: bool, case: bool, traditional: bool, html: bool) -> Folding:
    identity = np.arange(_TABLE_SIZE, dtype=np.uint32)
    categories = map(unicodedata.category, map(chr, range(_TABLE_SIZE)))
    kinds = {code: kind for code, kind in enumerate(categories) if kind not in ("Cn", "Co")}
    blanks = [code for code, kind in kinds.items() if kind in _BLANK_CATEGORIES or code in _BLANK_MARKS]
    table = identity.copy()
    table[blanks] = SPACE
    visible = np.setdiff1d(list(kinds), blanks)

    def fold(joined: str) -> None:
        converted = Packed.of(joined.split("\n"))
        single = np.diff(converted.offsets) == 1
        table[visible[single]] = converted.codes[converted.offsets[:-1][single]]

    def current() -> str:
        return "\n".join(map(chr, table[visible].tolist()))

    if width:
        fold(unicodedata.normalize("NFKC", current()))
    if case:
        fold(current().lower())
    if traditional:
        from opencc import OpenCC

        fold(OpenCC("t2s").convert(current()))
    table = table[table]  # a few simplified forms are simplified again, and folding twice must change nothing
    changed = table != identity
    return Folding(identity[changed], table[changed], html)

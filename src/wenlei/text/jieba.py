"""Words by jieba's dictionary and HMM, through rjieba."""

from dataclasses import dataclass

import rjieba

from wenlei.text.normalise import Normalise
from wenlei.text.scanner import GramLength, Segmenter, learn_scanner
from wenlei.text.source import Counts, Source, Terms
from wenlei.text.texts import Packed, Texts


@dataclass(frozen=True, eq=False)
class JiebaSegmenter(Segmenter):
    pos: tuple[str, ...]

    def _words(self, text: str) -> list[str]:
        if not self.pos:
            return list(rjieba.cut(text))
        return [word for word, tag in rjieba.tag(text) if tag.startswith(self.pos)]

    def cut(self, texts: Packed) -> Packed:
        return Packed.of([" ".join(self._words(text)) for text in texts.strings()])

    def check(self) -> None:
        """Nothing here reaches a kernel."""


class Jieba(Terms, frozen=True):
    """Words by jieba's dictionary and HMM."""

    longest: GramLength = 1
    pos: tuple[str, ...] = ()  # keep only words whose part of speech begins with one of these

    def fit(self, texts: Texts, normalise: Normalise) -> tuple[Source, Counts]:
        return learn_scanner(texts, normalise.folding(), JiebaSegmenter(self.pos), self.longest)

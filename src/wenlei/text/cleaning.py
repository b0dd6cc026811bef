"""Cleaning the words of a cut text: dropping stop words, and stemming English."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from wenlei.arrays import Codes, Offsets
from wenlei.kernels import kernel
from wenlei.text.lexicon import Lexicon, Trie, holds
from wenlei.text.normalise import SPACE
from wenlei.text.texts import Packed
from wenlei.text.vocabulary import LONGEST_WORD

_ENGLISH_WORD = re.compile(rf"(?<!\S)([A-Za-z]{{3,{LONGEST_WORD}}})(?!\S)")


def builtin_stop_words() -> list[str]:
    return (files("wenlei.text") / "stop_words.txt").read_text("utf-8").split()


def rewritten(texts: Packed, rewrite: Callable[[str], str]) -> Packed:
    """Rewrite a batch in one call, as the lines of one string. `rewrite` must keep the line feeds."""
    lines = [text.replace("\n", " ") for text in texts.strings()]
    return Packed.of(rewrite("\n".join(lines)).split("\n")) if lines else texts


def _stemmed(text: str) -> str:
    from Stemmer import Stemmer

    pieces = _ENGLISH_WORD.split(text)
    pieces[1::2] = Stemmer("english").stemWords(pieces[1::2])  # threads cannot share a stemmer
    return "".join(pieces)


@kernel
def _blank_out(codes: Codes, offsets: Offsets, unwanted: Trie) -> None:
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        for position in range(start, end + 1):
            if position == end or codes[position] == SPACE:
                if position > start and holds(unwanted, codes[start:position]):
                    codes[start:position] = SPACE
                start = position + 1


@dataclass(frozen=True, eq=False)
class Cleaning:
    stop_words: Lexicon
    stem: bool

    def apply(self, texts: Packed) -> Packed:
        """Clean texts that have spaces between their words."""
        if len(self.stop_words.codes):
            texts = Packed(np.array(texts.codes), texts.offsets)
            _blank_out(*texts, self.stop_words.trie)
            texts.codes.flags.writeable = False
        return rewritten(texts, _stemmed) if self.stem else texts

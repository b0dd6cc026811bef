"""Texts that the user has cut already: `词 词`, or with ICTCLAS's tags, `词/n 词/v`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from wenlei.errors import DataError
from wenlei.progress import log
from wenlei.text.cleaning import Cleaning
from wenlei.text.normalise import Folding
from wenlei.text.segmenter import WordSegmenter
from wenlei.text.texts import Packed, Texts
from wenlei.text.words import TaggedWords, TaggingSegmenter

_TAG = r"[A-Za-z][A-Za-z0-9_]*+(?![^ \n])"
_SLASH_AND_TAG = re.compile(rf"/(?<=[^ \n]/){_TAG}")
_WORD_AND_TAG = re.compile(rf"([^ \n]+(?=/{_TAG})|[^ \n]+|\n)(?:(?<!\n)/({_TAG}))?")

#: The style of the cut is told from the beginnings of this many texts, spread evenly.
_SAMPLED_TEXTS, _SAMPLED_LENGTH = 200, 1000
#: Chinese words have about two characters, and English ones five.
_UNCUT_LENGTH = 10


@dataclass(frozen=True, eq=False)
class PresegmentedSegmenter(TaggingSegmenter):
    has_tags: bool  # if not, "km/h" is a word

    def tagged(self, text: str) -> Iterable[tuple[str, str]]:
        if self.has_tags:
            return [(word, tag.lower()) for word, tag in _WORD_AND_TAG.findall(text)]
        return [(word, "") for word in re.findall("[^ \n]+|\n", text)]

    def spaced(self, text: str) -> str:
        return _SLASH_AND_TAG.sub("", text) if self.has_tags else text


class Presegmented(TaggedWords, frozen=True):
    """Your own cut: words between spaces, each with or without a /tag."""

    def segmenter(self, texts: Texts, folding: Folding, cleaning: Cleaning) -> WordSegmenter:
        sampled = texts.strings(slice(None, None, len(texts) // _SAMPLED_TEXTS + 1))
        sample = " ".join(text[:_SAMPLED_LENGTH] for text in folding.read(Packed.of(sampled)).strings())
        words, tags = _SLASH_AND_TAG.subn("", sample)
        count = len(words.split())
        has_tags = tags > count / 2
        if self.pos and not has_tags:
            raise DataError("terms.pos needs tags, as in 研究/v 生命/n, and most words have none. Leave terms.pos out.")
        if len(words.replace(" ", "")) > _UNCUT_LENGTH * count:
            log.warning("The texts have few spaces, so they do not look cut into words. Try terms.method=jieba.")
        return PresegmentedSegmenter(cleaning, self.tags, has_tags)

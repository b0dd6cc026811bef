"""Words by jieba's dictionary and HMM, through rjieba."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import TYPE_CHECKING

from wenlei import parallel, progress
from wenlei.arrays import ensure
from wenlei.progress import log
from wenlei.text.cleaning import Cleaning
from wenlei.text.dictionary import Entry, entries, normalised
from wenlei.text.normalise import Folding
from wenlei.text.segmenter import WordSegmenter
from wenlei.text.texts import Texts
from wenlei.text.words import TaggedWords, TaggingSegmenter

if TYPE_CHECKING:
    import rjieba

#: Stretches of a few thousand characters, which rjieba cuts fastest. Each ends where no word can go on.
_PIECE = re.compile(r".{1,3000}[^ \n,，。]*", re.DOTALL)
#: "Other proper noun", so that keeping nouns keeps the user's untagged words.
_NEW_WORD_TAG = "nz"

#: Models hold a digest of how this is cut and tagged, so it never changes.
_PROBE = (
    "欧阳若曦和王小川昨天从乌鲁木齐飞到杭州市余杭区,参加第12届人工智能与云计算大会。研究生命起源的科学家说,结合成分子的过程"
    "并不简单;南京市长江大桥上的车流量同比增长3.5%,达到20,000辆。我的iphone15 pro在2023-10-01 08:30下单,快递还没送到,"
    "客服让我发e-mail到help@example.com或扫二维码申请退款!央行宣布下调存款准备金率,沪深两市a股、etf和新能源板块应声上涨。"
    "乒乓球拍卖完了,他只好穿着t恤去看c++教程、刷短视频、点外卖:麻辣烫不太好吃,性价比也不高……主队在加时赛中以3:2逆转夺冠,"
    "教育部要求各地中小学校减轻学生作业负担。医生建议高血压患者少吃盐(每天≤5g),《红楼梦》里的𠮷祥话、café和カラオケ😀都算。"
)


def _new_engine(dictionary: Iterable[Entry] = ()) -> "rjieba.Jieba":
    """Never rjieba's own default, to which any code in the process can add words."""
    import rjieba

    engine = rjieba.Jieba()
    for word, frequency, tag in dictionary:
        engine.add_word(word, frequency, tag or (None if engine.has_word(word) else _NEW_WORD_TAG))
    return engine


_plain_engine = cache(_new_engine)


@cache
def _behaviour() -> str:
    """A digest of how the installed rjieba cuts. Read backwards, the probe is mostly work for the HMM."""
    engine, probe = _plain_engine(), _PROBE + _PROBE[::-1]
    return hashlib.sha256(ascii((engine.cut(probe), engine.tag(probe))).encode()).hexdigest()[:16]


@cache
def _release() -> str:
    from importlib.metadata import version

    return version("rjieba")


def _pieces(text: str) -> Iterator[str]:
    return (piece[0] for piece in _PIECE.finditer(text))


def words_in(texts: Texts, folding: Folding) -> set[str]:
    """Every distinct word that jieba finds."""
    batches, engine = texts.batches(), _plain_engine()
    with progress.task("Finding words", len(texts)) as advance:

        def collect(stretch: slice) -> set[str]:
            words: set[str] = set()
            for span in batches[stretch]:
                parallel.check_stopped()
                for piece in _pieces("\n".join(folding.read(texts.packed(span)).strings())):
                    words.update(engine.cut(piece))
                advance(span.stop - span.start)
            return words

        return set().union(*parallel.each(collect, parallel.shares(len(batches), int(texts.offsets[-1]))))


@dataclass(frozen=True, eq=False)
class JiebaSegmenter(TaggingSegmenter):
    dictionary: tuple[Entry, ...]  # the user's words
    release: str  # of the rjieba that trained the model
    behaviour: str

    @cached_property
    def _engine(self) -> "rjieba.Jieba":
        return _new_engine(self.dictionary) if self.dictionary else _plain_engine()

    def tagged(self, text: str) -> Iterable[tuple[str, str]]:
        return chain.from_iterable(map(self._engine.tag, _pieces(text)))

    def spaced(self, text: str) -> str:
        return " ".join([" ".join(self._engine.cut(piece)) for piece in _pieces(text)])

    def check(self) -> None:
        super().check()
        ensure(
            all(word and 0 <= (frequency or 0) < 10**12 for word, frequency, _ in self.dictionary),
            "its dictionary is not valid",
        )
        if self.behaviour != _behaviour():
            log.warning(
                f"This model was trained with rjieba {self.release}, and the installed {_release()} cuts or tags some "
                f"texts differently, which can cost accuracy. Train it again, or: pip install rjieba=={self.release}"
            )


class Jieba(TaggedWords, frozen=True):
    """Words by jieba's dictionary and HMM; longest=2 adds phrases."""

    dictionary: tuple[str, ...] = ()  # words to add to jieba's own

    def segmenter(self, texts: Texts, folding: Folding, cleaning: Cleaning) -> WordSegmenter:
        dictionary = tuple(entries(normalised(self.dictionary, folding)))
        return JiebaSegmenter(cleaning, self.tags, dictionary, _release(), _behaviour())

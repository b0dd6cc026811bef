"""Bytes to text: the one place where an encoding is named and applied."""

import codecs
import io
import os
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import IO

import chardet

from wenlei.corpus import limits
from wenlei.errors import DataError, OptionError
from wenlei.progress import log

BLOCK = 1 << 20  # characters

#: What is read without being asked for.
_ENCODINGS = ["ascii", "utf-8", "utf-16", "gb18030", "big5"]
#: An encoding is read as the wider one that Windows means by its name.
_WIDER = {"ascii": "utf-8", "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}
#: chardet gives less than this when it names an encoding only because the bytes are legal in it.
_LEAST_CONFIDENCE = 0.006
_SAMPLE, _ENOUGH = 1 << 14, 80  # bytes: of a block, and of what is taken from it
#: A run of non-ASCII characters, whose later bytes may be ASCII. Punctuation that leads it (first byte A1) is
#: left out, because GB and Big5 both keep theirs in that row.
_PASSAGE = re.compile(rb"\xa1.|([\x80-\xfe]+(?:[0-9@-~][\x80-\xfe]+)*[0-9@-~]?)")
_BYTE_ORDER_MARK = re.compile(rb"\xef\xbb\xbf|\xff\xfe|\xfe\xff")
_SURROGATE = re.compile("[\ud800-\udfff]")

_DAMAGED = "\ud800"  # no decoder yields a lone surrogate, so each of these marks damage
_MARK_DAMAGE = "wenlei.mark"
codecs.register_error(_MARK_DAMAGE, lambda error: (_DAMAGED, error.end))


class Decoder:
    """Opens files as text, and keeps count of the characters that were lost."""

    def __init__(self, encoding: str | None = None) -> None:
        if encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), encoding)
            except (LookupError, ValueError):
                raise OptionError(f'"{encoding}" is not an encoding. Try utf-8, gb18030, big5 or utf-16.') from None
        self._encoding = encoding and _codec(encoding)
        self._lost: dict[str, int] = {}

    @contextmanager
    def open(self, stream: IO[bytes], name: str) -> Iterator["Text"]:
        encoding = self._encoding or _detect(_passage(stream), name)
        stream.seek(0)
        wrapper = io.TextIOWrapper(stream, encoding, errors=_MARK_DAMAGE, newline="")
        text = Text(wrapper, name)
        try:
            yield text
        except UnicodeError as error:  # UTF-16 with no byte-order mark
            raise _unreadable(name, f"is not {encoding} text") from error
        if text.lost:
            self._lost[name] = text.lost

    def file_names(self, names: Sequence[str | bytes], where: str) -> list[str]:
        """Names from one folder or archive. Those that the system could not decode are decoded together."""
        raw = [os.fsencode(name) if isinstance(name, str) and _SURROGATE.search(name) else name for name in names]
        joined = b"\n".join(name for name in raw if isinstance(name, bytes))
        words = b" ".join(dict.fromkeys(_PASSAGE.findall(joined)))  # one name is too short to tell by
        encoding = _detect(words, f"A file name in {where}", self._encoding) if joined else "utf-8"
        return [name.decode(encoding, "replace") if isinstance(name, bytes) else name for name in raw]

    def report(self) -> None:
        if self._lost:
            first, *others = self._lost
            files = f"{first} and {len(others):,} more files" if others else first
            log.warning(f"Passed over {sum(self._lost.values()):,} damaged or NUL bytes in {files}.")


class Text:
    """A text file being read, in pieces that end with a line."""

    def __init__(self, stream: io.TextIOWrapper, name: str) -> None:
        self.name = name
        self.lost = 0
        self._stream = stream

    def block(self) -> str:
        """About `BLOCK` characters, up to the end of a line; empty only at the end of the file."""
        return self._through_line(BLOCK)

    def line(self) -> str:
        return self._through_line(0)

    def _through_line(self, size: int) -> str:
        while raw := self._stream.read(size) + self._rest_of_line():
            if text := self._cleaned(raw):
                return text
        return ""

    def whole(self, limit: int) -> str:
        """The rest of the file, or a little over `limit` characters of it."""
        blocks: list[str] = []
        while len(blocks) * BLOCK <= limit and (raw := self._stream.read(BLOCK)):
            blocks.append(self._cleaned(raw))
        return "".join(blocks)

    def _rest_of_line(self) -> str:
        line = self._stream.readline(limits.MAX_TEXT + 1)
        limits.check_text(len(line), f"A line of {self.name}")
        return line

    def _cleaned(self, raw: str) -> str:
        text = raw
        if _DAMAGED in raw:
            beyond_ascii = len(raw) - len(raw.encode("ascii", "ignore"))
            if raw.count(_DAMAGED) > 3 + beyond_ascii // 50:  # UTF-8 read as GB18030 loses about one in twenty
                raise _unreadable(self.name, f"is not {self._stream.encoding} text throughout")
            text = text.replace(_DAMAGED, "")
        text = text.replace("\0", "")
        self.lost += len(raw) - len(text)
        return text.replace("\ufeff", "")  # files that were joined have a byte-order mark at each seam


def mended(text: str) -> str:
    """The text with its lone surrogates, which UTF-8 cannot hold, replaced."""
    return _SURROGATE.sub("\ufffd", text)


def split_lines(block: str) -> list[str]:
    """Unlike `str.splitlines`, this leaves alone the rarer separators that a text may hold."""
    return block.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def _passage(stream: IO[bytes]) -> bytes:
    """What chardet is shown: a byte-order mark, or the most varied runs of characters in the first block with any.

    chardet names only an encoding that fits every byte it is given, so a whole block would fail on one damaged byte.
    """
    if mark := _BYTE_ORDER_MARK.match(stream.read(3)):
        return mark[0]
    stream.seek(0)
    while block := stream.read(_SAMPLE) + stream.readline(_SAMPLE):
        if not block.isascii() and any(passages := _PASSAGE.findall(block)):
            ranked = sorted(dict.fromkeys(passages), key=lambda passage: -len(set(passage)))
            enough = bisect_left(list(accumulate(map(len, ranked))), _ENOUGH)
            return b" ".join(ranked[: enough + 1]).strip()
    return b""


def _detect(passage: bytes, name: str, otherwise: str | None = None) -> str:
    """With no passage, there is only ASCII and perhaps GB's punctuation."""
    found = chardet.detect(
        passage, include_encodings=_ENCODINGS, no_match_encoding=None, empty_input_encoding="gb18030"
    )
    fitting = found["encoding"] if found["confidence"] >= _LEAST_CONFIDENCE else None
    if encoding := fitting or otherwise:
        return _codec(encoding)
    raise _unreadable(name, "is not text, or its encoding cannot be told")


def _codec(encoding: str) -> str:
    name = codecs.lookup(encoding).name
    return _WIDER.get(name, name)


def _unreadable(name: str, cause: str) -> DataError:
    return DataError(f"{name} {cause}. If it is text, name its encoding, such as --encoding gb18030, utf-8 or big5.")

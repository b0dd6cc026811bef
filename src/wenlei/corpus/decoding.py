"""Bytes to text: the one place where an encoding is named and applied."""

import codecs
import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import cchardet

from wenlei.corpus import limits
from wenlei.errors import DataError, OptionError
from wenlei.progress import log

BLOCK = 1 << 20  # characters

#: The encodings that are read without being asked for, each as its widest form.
_CODECS = {
    "ASCII": "utf-8",
    "UTF-8": "utf-8",
    "UTF-16": "utf-16",
    "UTF-32": "utf-32",
    "GB18030": "gb18030",
    "BIG5": "cp950",
}
_SAMPLE = 4096  # bytes
_NOT_ASCII = re.compile(rb"[^\x00-\x7f][^\n]{0,%d}\n?" % _SAMPLE)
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
            encoding = codecs.lookup(encoding).name
        self._encoding = "gb18030" if encoding in {"gb2312", "gbk"} else encoding
        self._lost: dict[str, int] = {}

    @contextmanager
    def open(self, stream: IO[bytes], name: str) -> Iterator["Text"]:
        encoding = self._encoding or _detect(_sample(stream), name)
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
        encoding = (
            _detect(_sample(io.BytesIO(joined)), f"A file name in {where}", self._encoding) if joined else "utf-8"
        )
        return [name.decode(encoding, "replace") if isinstance(name, bytes) else name for name in raw]

    def file_name(self, name: str) -> str:
        return _SURROGATE.sub("\ufffd", name)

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

    def block(self, size: int = BLOCK) -> str:
        """About `size` characters, up to the end of a line; empty only at the end of the file."""
        while raw := self._stream.read(size) + self._rest_of_line():
            if text := self._cleaned(raw):
                return text
        return ""

    def line(self) -> str:
        return self.block(0)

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
            if raw.count(_DAMAGED) > 3 + beyond_ascii // 5:
                raise _unreadable(self.name, f"is not {self._stream.encoding} text throughout")
            text = text.replace(_DAMAGED, "")
        text = text.replace("\0", "")
        self.lost += len(raw) - len(text)
        return text.replace("\ufeff", "")  # files that were joined have a byte-order mark at each seam


def _sample(stream: IO[bytes]) -> bytes:
    """The first lines, each from its first byte beyond ASCII: what comes before says nothing of the encoding."""
    sample = b""
    while len(sample) < _SAMPLE and (block := stream.read(1 << 16) + stream.readline(1 << 16)):
        if not block.isascii():
            sample += b"".join(_NOT_ASCII.findall(block))
    return sample[:_SAMPLE] or b" "


def _detect(sample: bytes, name: str, otherwise: str | None = None) -> str:
    encoding = _CODECS.get(cchardet.detect(sample)["encoding"] or "", otherwise)
    if encoding is None:
        raise _unreadable(name, "is not text, or its encoding cannot be told")
    return encoding


def _unreadable(name: str, cause: str) -> DataError:
    return DataError(f"{name} {cause}. If it is text, name its encoding, such as --encoding gb18030, utf-8 or big5.")

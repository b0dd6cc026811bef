"""The files behind a path: itself, or what a folder, a pattern, an archive or standard input holds."""

import glob
import gzip
import io
import os
import shutil
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from wenlei.corpus import limits
from wenlei.corpus.decoding import Decoder, mended
from wenlei.errors import DataError

STANDARD_INPUT = "-"

_ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b"
_OFFICE_MEMBERS = {"[Content_Types].xml", "xl/workbook.xml", "content.xml"}
_UTF8_NAME_FLAG = 0x800
_ENCRYPTED_FLAG = 0x1


@dataclass(frozen=True)
class File:
    name: str
    #: The path from the folder or archive that was given; only the file's name if it was given itself.
    parts: tuple[str, ...]
    opener: Callable[[], AbstractContextManager[IO[bytes]]]
    #: What holds it on disk: itself, or its archive.
    path: Path

    @property
    def suffix(self) -> str:
        return self._unpacked_name.suffix.lower()

    @property
    def stem(self) -> str:
        return self._unpacked_name.stem

    @property
    def _unpacked_name(self) -> PurePosixPath:
        name = PurePosixPath(self.parts[-1])
        return name.with_suffix("") if name.suffix.lower() == ".gz" else name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The file's bytes from the start, unpacked and seekable."""
        with _explained(self.name), self.opener() as stream, ExitStack() as stack:
            packed = stream.read(len(_GZIP_MAGIC)) == _GZIP_MAGIC
            stream.seek(0)
            yield (
                cast(IO[bytes], stack.enter_context(_BoundedGzip(self.name, "rb", fileobj=stream)))
                if packed
                else stream
            )

    def read(self) -> bytes:
        """All of a file that cannot be streamed."""
        with self.open() as stream:
            blocks = []
            for block in iter(partial(stream.read, 1 << 20), b""):
                blocks.append(block)
                limits.check_size(len(blocks) << 20, limits.MAX_WHOLE, self.name)
            return b"".join(blocks)


@dataclass(frozen=True)
class Given:
    """One thing that the user named."""

    name: str
    files: list[File]
    is_folder: bool


class _BoundedGzip(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        limits.check_size(self.tell(), limits.MAX_UNPACKED, str(self.name))
        return super().read(size)

    def read1(self, size: int = -1) -> bytes:
        limits.check_size(self.tell(), limits.MAX_UNPACKED, str(self.name))
        return super().read1(size)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise DataError(f"{name} is damaged or cut short ({error}). Save, pack or download it again.") from error
    except OSError as error:
        raise DataError(
            f"Cannot read {name}: {error.strerror or error}. Check the path and its permissions."
        ) from error


def open_package(data: bytes, name: str) -> zipfile.ZipFile:
    """The zip that an Office file is. It will be unpacked in memory, so its size is checked."""
    package = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(sum(member.file_size for member in package.infolist()), limits.MAX_WHOLE, name)
    return package


def find(path: str | os.PathLike[str], decoder: Decoder, stack: ExitStack) -> list[Given]:
    """What `path` names. Archives and copies of pipes stay open until `stack` closes."""
    name = os.fspath(path)
    if name == STANDARD_INPUT:
        return [_single_file("standard input", _copied(sys.stdin.buffer, stack), decoder, stack)]
    name = os.path.expanduser(name)  # noqa: PTH111 - Path would turn "" into "."
    # cmd.exe leaves patterns such as *.xls to the program.
    matches = [name] if os.path.lexists(name) else sorted(glob.glob(name))  # noqa: PTH207
    matches = [match for match in matches if match == name or not _is_clutter(Path(match).name)]
    if not matches:
        raise DataError(f'There is no file or folder "{name}". Check the path; the current folder is {Path.cwd()}.')
    return [_source(Path(match), decoder, stack) for match in matches]


def _source(path: Path, decoder: Decoder, stack: ExitStack) -> Given:
    name = str(Path(*decoder.file_names(path.parts, mended(str(path)))))
    with _explained(name):
        if path.is_dir():
            return Given(name, list(_walk(path, name, (), frozenset(), decoder)), is_folder=True)
        if not path.is_file():  # a pipe can be read only once
            path = _copied(stack.enter_context(path.open("rb")), stack)
        return _single_file(name, path, decoder, stack)


def _copied(stream: IO[bytes], stack: ExitStack) -> Path:
    path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="wenlei-"))) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


def _single_file(name: str, path: Path, decoder: Decoder, stack: ExitStack) -> Given:
    with _explained(name), path.open("rb") as stream:
        if stream.read(len(_ZIP_MAGIC)) == _ZIP_MAGIC:
            archive = stack.enter_context(zipfile.ZipFile(path))
            if _OFFICE_MEMBERS.isdisjoint(archive.namelist()):
                return Given(name, _members(archive, name, path, decoder), is_folder=True)
    return Given(name, [_on_disk(name, (Path(name).name,), path)], is_folder=False)


def _on_disk(name: str, parts: tuple[str, ...], path: Path) -> File:
    return File(name, parts, lambda: path.open("rb"), path)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in {"__macosx", "thumbs.db", "desktop.ini"}


def _walk(folder: Path, name: str, parts: tuple[str, ...], above: frozenset[Path], decoder: Decoder) -> Iterator[File]:
    if (real := folder.resolve()) in above:  # a link back to a parent
        return
    paths = sorted((path for path in folder.iterdir() if not _is_clutter(path.name)), key=lambda path: path.name)
    for path, child in zip(paths, decoder.file_names([path.name for path in paths], name), strict=True):
        child_name = name + os.sep + child
        if path.is_dir():
            yield from _walk(path, child_name, (*parts, child), above | {real}, decoder)
        elif path.is_file():
            yield _on_disk(child_name, (*parts, child), path)


def _members(archive: zipfile.ZipFile, name: str, path: Path, decoder: Decoder) -> list[File]:
    members = [member for member in archive.infolist() if not member.is_dir()]
    limits.check_size(sum(member.file_size for member in members), limits.MAX_UNPACKED, name)
    if any(member.flag_bits & _ENCRYPTED_FLAG for member in members):
        raise DataError(f"{name} has a password. Unpack it, and give the folder.")
    files = []
    for member, member_name in zip(members, decoder.file_names(list(map(_stored_name, members)), name), strict=True):
        parts = PurePosixPath(member_name.replace("\\", "/").lstrip("/")).parts
        if parts and not any(map(_is_clutter, parts)):
            files.append(File("/".join((name, *parts)), parts, partial(archive.open, member), path))
    return sorted(files, key=lambda file: file.parts)


def _stored_name(member: zipfile.ZipInfo) -> str | bytes:
    """A member's name, as its bytes if the archive does not say how they are encoded."""
    return member.orig_filename if member.flag_bits & _UTF8_NAME_FLAG else member.orig_filename.encode("cp437")

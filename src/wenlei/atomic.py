"""Replacing a file only once its successor is whole."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wenlei.errors import OutputError


def _is_same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one == other.resolve()


@contextmanager
def replacing(path: str | os.PathLike[str], inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block succeeds, and vanishes if it does not.

    Entering fails at once where `path` cannot be written or is one of the `inputs`, so enter before the work starts.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".wenlei-{os.urandom(6).hex()}.part")
    try:
        if any(_is_same(target, other) for other in inputs):
            raise OutputError(f"{path} is also the input, which would be lost. Give another name for the output.")
        if target.exists():
            if not target.is_file():
                raise OutputError(f"Cannot write {path}: it is not a regular file. Give a file name.")
            target.open("ab").close()  # fails if the file is read-only, or open in Excel
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Check that its folder exists and has room, and close the file if it is open in another program."
        ) from error
    finally:
        if os.path.lexists(draft):
            draft.unlink()

"""Replacing a file only once its successor is whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wenlei.errors import OutputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path` if the block succeeds, and vanishes if it does not.

    Entering fails at once where `path` cannot be written, so enter before the work starts.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".wenlei-{os.urandom(6).hex()}.part")
    try:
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

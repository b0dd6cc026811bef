"""The user's own words: reading a file of them, and jieba's format of `word [frequency] [tag]`."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wenlei.errors import DataError, OptionError
from wenlei.progress import log
from wenlei.text.normalise import Folding
from wenlei.text.texts import Packed
from wenlei.text.vocabulary import LONGEST_WORD

#: Characters in a file of words, about three times jieba's largest dictionary. A model has to hold them.
MAX_FILE_LENGTH = 20_000_000

_ENTRY = re.compile(rf"\s*(\S{{1,{LONGEST_WORD}}})(?:\s+([0-9]{{1,12}}))?(?:\s+([A-Za-z]\w*))?\s*", re.ASCII)


class Entry(NamedTuple):
    word: str
    frequency: int | None
    tag: str | None


def read_lines(path: str | os.PathLike[str], option: str) -> list[str]:
    """The lines of the file that an option names, less the blank ones."""
    from wenlei.corpus.decoding import Decoder

    decoder = Decoder()
    try:
        with Path(path).open("rb") as stream, decoder.open(stream, str(path)) as file:
            text = file.whole(MAX_FILE_LENGTH)
    except DataError as error:
        raise OptionError(f"{option}: the encoding of {path} cannot be told. Save it as text in UTF-8.") from error
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise OptionError(f'{option}: cannot read "{path}": {cause}. Name a file, or give a list of words.') from error
    decoder.report()
    if len(text) > MAX_FILE_LENGTH:
        raise OptionError(f"{option}: {path} has over {MAX_FILE_LENGTH:,} characters. Keep only the words that matter.")
    if not text.strip():
        raise OptionError(f"{option}: {path} is empty. Write one entry on each line.")
    return [line.strip() for line in text.splitlines() if line.strip()]


def normalised(lines: Sequence[str], folding: Folding) -> list[str]:
    """Lines as they would stand in a normalised text."""
    return folding.apply(Packed.of(lines)).strings()


def entries(lines: Sequence[str]) -> list[Entry]:
    """The entries of a normalised dictionary. Lines that cannot be one are left out, with a warning."""
    matches = list(map(_ENTRY.fullmatch, lines))
    if bad := [line for line, match in zip(lines, matches, strict=True) if not match]:
        log.warning(
            f'Left out {len(bad):,} of the dictionary\'s lines, such as "{bad[0][:60]}". A line is a word of up to '
            f"{LONGEST_WORD} characters with no space in it, then optionally its frequency and its tag."
        )
    return [Entry(match[1], match[2] and int(match[2]), match[3]) for match in matches if match]  # type: ignore[arg-type]

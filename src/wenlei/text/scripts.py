"""Telling scripts apart, for segmenters that only decide which Chinese characters belong together."""

import numpy as np

from wenlei.arrays import Array, Codes, Offsets
from wenlei.kernels import inner, kernel
from wenlei.text.normalise import SPACE
from wenlei.text.texts import Packed
from wenlei.text.vocabulary import is_latin


@inner
def is_chinese(code: int) -> bool:
    return 0x3400 <= code <= 0x9FFF or 0x20000 <= code <= 0x3FFFF or 0xF900 <= code <= 0xFAFF or code == 0x3007


@kernel
def _insert_spaces(codes: Codes, offsets: Offsets, joined: Array, spaced: Codes, new_offsets: Offsets) -> None:
    filled = np.uint64(0)
    for text in range(len(offsets) - 1):
        after_latin, after_space = False, True
        for position in range(np.uint64(offsets[text]), np.uint64(offsets[text + 1])):
            code = codes[position]
            latin, space = is_latin(code), code == SPACE
            spaced[filled] = SPACE  # and overwritten where none belongs, since a branch here would predict badly
            filled += np.uint64(not (joined[position] | (latin & after_latin) | space | after_space))
            spaced[filled] = code
            filled += np.uint64(1)
            after_latin, after_space = latin, space
        new_offsets[text + 1] = filled


def with_spaces(texts: Packed, joined: Array) -> Packed:
    """A space before each character, unless it is `joined` to the last or goes on a run of Latin letters and digits."""
    spaced, offsets = np.empty(2 * len(texts.codes), np.uint32), np.zeros(len(texts.offsets), np.int64)
    _insert_spaces(*texts, joined, spaced, offsets)
    spaced.flags.writeable = False
    return Packed(spaced[: offsets[-1]], offsets)

"""What the reductions share: short dense vectors."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from wenlei.arrays import Array, Rows

Dimensions = Annotated[int, Meta(ge=1, le=2000)]


def as_rows(points: Array, unit_length: bool) -> Rows:
    """Points as a scorer takes them. One at the origin stays there."""
    if unit_length:
        lengths = np.linalg.norm(points, axis=1, keepdims=True)
        points = points / np.where(lengths > 0, lengths, 1)
    return Rows.of(points)

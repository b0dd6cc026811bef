"""What the reductions share: short dense vectors."""

from typing import Annotated

from msgspec import Meta

from wenlei.arrays import Array, Rows
from wenlei.features import lengths

Dimensions = Annotated[int, Meta(ge=1, le=2000)]


def as_rows(points: Array, unit_length: bool) -> Rows:
    """Points as a scorer takes them. One at the origin stays there."""
    rows = Rows.of(points)
    return lengths.unit_length(rows) if unit_length else rows

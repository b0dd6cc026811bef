"""Where a file keeps its texts and labels. A model stores this, so it imports next to nothing."""

import msgspec


class Layout(msgspec.Struct, frozen=True, omit_defaults=True):
    """Column names, and the separators within a label. Folders of documents have no columns."""

    text: tuple[str, ...] = ()
    label: tuple[str, ...] = ()
    label_separator: str | None = None
    level_separator: str | None = None

"""The base of every stage's settings. A subclass's fields are the options that a recipe can set."""

from typing import Annotated, Any, Literal, Self, get_args, get_origin

import msgspec

Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000_000)]
CountOrZero = Annotated[int, msgspec.Meta(ge=0, le=1_000_000_000)]
Positive = Annotated[float, msgspec.Meta(ge=1e-9, le=1e9)]
NonNegative = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class Options(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Frozen, hashable settings, validated from their annotations. The docstring's first line is shown to users."""

    @classmethod
    def read(cls, table: Any) -> Self:
        """Options from a recipe's table. A value may be text, as on the command line, or a NumPy number."""
        return msgspec.convert(msgspec.to_builtins(table, enc_hook=_plain), cls, strict=False)

    @classmethod
    def summary(cls) -> str:
        """The options with their defaults, or with their choices (the default first)."""

        def shown(field: msgspec.structs.FieldInfo) -> str:
            choices = get_args(field.type) if get_origin(field.type) is Literal else ()
            if choices:
                return "|".join(map(str, dict.fromkeys([field.default, *choices])))
            return msgspec.json.encode(field.default).decode()

        return ", ".join(f"{field.name}={shown(field)}" for field in msgspec.structs.fields(cls)) or "none"


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)

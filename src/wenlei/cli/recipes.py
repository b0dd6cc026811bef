"""The options that choose a recipe and change it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from wenlei.errors import OptionError

if TYPE_CHECKING:
    from wenlei.model.recipe import Recipe

Changes = Annotated[
    list[str] | None,
    Option("--set", metavar="STAGE.OPTION=VALUE", help="Change the recipe, as in select.method=chi. Repeatable."),
]
MaxSize = Annotated[
    str | None, Option("--max-size", metavar="SIZE", help="Shrink a linear model to fit, such as 250kB or 2MB.")
]
Seed = Annotated[int, Option("--seed", min=0, max=2**32 - 1, metavar="N", help="Seed for every random choice.")]


def value_of(text: str) -> Any:
    """A TOML value if the text is one, such as 0.3, true or ["n", "v"]; otherwise the text."""
    import tomllib

    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
    return value if isinstance(value, str | int | float | list | dict) else text


def settings_of(changes: Sequence[str] | None) -> dict[str, Any]:
    settings = {}
    for change in changes or ():
        key, equals, value = change.partition("=")
        if not equals:
            raise OptionError(f'--set takes STAGE.OPTION=VALUE, such as score.c=0.3, not "{change}".')
        settings[key.strip()] = value_of(value.strip())
    return settings


@dataclass(frozen=True)
class RecipeChoice:
    recipe: Annotated[
        str, Option("--recipe", metavar="NAME|FILE", help="A ready recipe (see wenlei info), or a TOML file.")
    ] = "auto"
    changes: Changes = None

    def chosen(self, more: dict[str, Any] | None = None) -> "Recipe":
        """The recipe, with `--set` and with those of `more` that are not None."""
        from wenlei.model.recipe import Recipe

        given = {key: value for key, value in (more or {}).items() if value is not None}
        return Recipe.of(self.recipe, settings_of(self.changes) | given)

"""Fast, accurate Chinese text classification on a CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from wenlei.errors import WenleiError

if TYPE_CHECKING:
    from wenlei.api import Model, load, train
    from wenlei.corpus.read import read
    from wenlei.model.recipe import Recipe

__all__ = ["Model", "Recipe", "WenleiError", "load", "read", "train"]

_HOMES = {"Model": "api", "Recipe": "model.recipe", "load": "api", "read": "corpus.read", "train": "api"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `wenlei --help` loads no NumPy."""
    if name in _HOMES:
        return getattr(import_module(f"wenlei.{_HOMES[name]}"), name)
    if name in ("sklearn", "spark"):
        return import_module(f"wenlei.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("wenlei")
    raise AttributeError(f"module 'wenlei' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]

"""What a user can get wrong. Each message gives the cause, the value and the next step."""

from collections.abc import Sequence
from importlib import import_module
from types import ModuleType


class WenleiError(Exception):
    """Base of every error that input or settings can cause."""


class DataError(WenleiError, ValueError):
    """Texts, labels or a data file cannot be used."""


class ChoiceError(DataError):
    """A file can be read once the user picks one of `choices` for `option`: "text", "label" or "sheet"."""

    def __init__(self, message: str, option: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option, self.choices = option, list(choices)


class OptionError(WenleiError, ValueError):
    """A recipe or an argument is not valid."""


class ModelFileError(WenleiError):
    """A model file is missing, damaged, foreign or too new."""


class OutputError(WenleiError):
    """A result cannot be written."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise WenleiError(
            f'This needs {module}, which is not installed. In wenlei\'s source folder, run: pip install ".[{extra}]"'
        ) from error

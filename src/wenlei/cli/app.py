"""The wenlei command: its table of subcommands, and how every one of them ends."""

import atexit
import dataclasses
import gc
import inspect
import os
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer

from wenlei.cli import console
from wenlei.errors import WenleiError

#: Each is the function of that name in the module of that name. A module imports what is heavy inside its function.
COMMANDS = [
    "train",
    "predict",
    "evaluate",
    "explain",
    "audit",
    "compare",
    "terms",
    "segment",
    "reproduce",
    "update",
    "serve",
    "info",
]

USER_MISTAKE, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    status = 0
    # Imports make many objects and no garbage. Searching them, at the start and again at exit, is a quarter of a run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with console.attached():
        try:
            try:
                # Otherwise, on Windows, Typer would expand a text such as --input "*" as if it were a path.
                _app(arguments)(arguments, prog_name="wenlei", windows_expand_args=False)
            finally:
                sys.stdout.flush()
        except WenleiError as error:
            console.note(f"Error: {error}")
            status = USER_MISTAKE
        except KeyboardInterrupt:
            status = INTERRUPTED
        except console.PipeClosedError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits
    sys.exit(status)


def _app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        command = getattr(import_module(f"wenlei.cli.{name}"), name)
        summary = (command.__doc__ or "").partition("\n")[0]  # given, so that it is wrapped and not cut
        app.command(name, short_help=summary)(_with_option_groups(command))
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        console.out(f"wenlei {version('wenlei')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Sort Chinese texts into categories, fast, on a CPU."""


def _with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer a parameter whose type is a dataclass as that dataclass's fields, so commands can share options."""
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(groups[parameter.name], eval_str=True).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        command(**values)

    run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run

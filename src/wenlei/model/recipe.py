"""Recipes: one validated choice for each stage of the pipeline, read from and written as TOML."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec

from wenlei.arrays import ensure
from wenlei.errors import OptionError
from wenlei.features.reduction import Reducer
from wenlei.features.selection import Selector
from wenlei.features.weighting import Weigher
from wenlei.learners.learner import Learner
from wenlei.model.ensemble import Combination
from wenlei.model.registry import METHODS, RECIPES, imported, name_of, recipe_names
from wenlei.options import Options
from wenlei.text.normalise import Normalise
from wenlei.text.source import Terms

Metric = Literal["accuracy", "macro-f1"]
Effort = Literal["low", "normal", "high"]
SEARCHED = frozenset(["c", "own", "balance", "bayes", "also", "lift"])
Table = dict[str, Any]
O = TypeVar("O", bound=Options)  # noqa: E741


class Search(Options, frozen=True):
    """Choose the linear model's settings on held-out folds."""

    metric: Metric = "accuracy"
    effort: Effort = "normal"


class Decide(Options, frozen=True):
    """Answer only where the precision reaches a target; 0 answers everything."""

    target_precision: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0


@dataclass(frozen=True)
class Pipeline:
    """The stages from a text to its scores."""

    normalise: Normalise
    terms: Terms
    select: Selector
    weight: Weigher
    reduce: Reducer
    score: Learner
    search: Search | None = None
    #: The options that the search would choose, but that the recipe gives.
    fixed: frozenset[str] = frozenset()
    #: Not an option: how many features `max_size` leaves room for, once that is known.
    room: int = 0

    def __post_init__(self) -> None:
        name = name_of(self.score, METHODS["score"])
        if self.score.needs_terms and (type(self.reduce) is not Reducer or not self.terms.counts_terms):
            able = ", ".join(other for other, path in METHODS["score"].items() if not imported(path).needs_terms)
            raise OptionError(f"{name} needs terms, so it cannot follow a reduction or an encoder. These can: {able}.")
        if "also" in self.fixed:
            raise OptionError("The search chooses score.also itself. To set it, start from the recipe linear.")
        plain = name == "linear" and type(self.reduce) is Reducer and self.terms.counts_terms
        if self.search and not plain:
            raise OptionError(
                "The search (auto, --metric, --effort) tunes only the linear classifier on terms, with no reduction. "
                "For other stages, start from a named recipe."
            )

    @property
    def reader(self) -> Terms:
        return self.score.own_terms() or self.terms

    def to_table(self) -> Table:
        table = {"normalise": msgspec.to_builtins(self.normalise)}
        for stage, methods in METHODS.items():
            table[stage] = {
                "method": name_of(getattr(self, stage), methods),
                **msgspec.to_builtins(getattr(self, stage)),
            }
        if self.search:
            table["score"] = {key: value for key, value in table["score"].items() if key not in SEARCHED - self.fixed}
            table["search"] = msgspec.to_builtins(self.search)
        return table


@dataclass(frozen=True)
class Recipe:
    """One pipeline, or several whose scores are combined, and then one decision."""

    name: str
    members: tuple[Pipeline, ...]
    combine: Combination
    decide: Decide
    max_size: int = 0  # bytes of the model file; 0 for no limit

    @staticmethod
    def of(source: RecipeSource = "auto", settings: Mapping[str, Any] | None = None) -> Recipe:
        """A recipe from a ready one's name, a TOML file or its table, with `{"stage.option": value}` changes."""
        table = source.to_table() if isinstance(source, Recipe) else _expanded(_table_of(source))
        if not isinstance(settings, Mapping | None):
            raise OptionError(f'settings must be a dict such as {{"score.c": 0.3}}, not {settings!r:.60}.')
        changes: Table = {}
        for key, value in (settings or {}).items():
            stage, _, option = str(key).partition(".")
            changes = _merged(changes, {stage: {option: value} if option else value}, keep_options=True)
        return _recipe(_merged(table, changes))

    @staticmethod
    def stored(table: Table) -> Recipe:
        """The recipe in a model file, which may come from anyone: no name in it is opened as a file."""
        ensure(isinstance(table, dict), "The model's recipe is damaged.")
        return _recipe(dict(table), stored=True)

    @property
    def sharpnesses(self) -> list[float]:
        """The members' weights, until held-out folds choose better ones."""
        return [member.score.sharpness for member in self.members]

    def to_table(self) -> Table:
        members = [member.to_table() for member in self.members]
        stages = members[0] if len(members) == 1 else {"combine": self.combine, "members": members}
        return {"name": self.name, "max_size": self.max_size, **stages, "decide": msgspec.to_builtins(self.decide)}

    def to_toml(self) -> str:
        import tomli_w

        return tomli_w.dumps(self.to_table())


RecipeSource = str | os.PathLike[str] | Mapping[str, Any] | Recipe
_STAGES = ("normalise", *METHODS, "search")


def size_in_bytes(size: object) -> int:
    """A size as people write it.

    >>> size_in_bytes("250kB"), size_in_bytes("1.5 M"), size_in_bytes(4096)
    (250000, 1500000, 4096)
    """
    match = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) *([kmg]?)b?", str(size).strip().lower())
    if not match:
        raise OptionError(f'max_size must be a size such as 250kB or 2MB, not "{size}".')
    return round(float(match[1]) * {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}[match[2]])


def _table_of(source: object) -> Table:
    if isinstance(source, Mapping):
        return dict(source)
    if isinstance(source, str) and source in recipe_names():
        return {"base": source}
    if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):  # noqa: PTH113 - never raises
        raise OptionError(f'There is no recipe or file "{source}". The recipes are: {", ".join(recipe_names())}.')
    import tomllib

    try:
        table = tomllib.loads(Path(source).read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise OptionError(f"{source} is not a TOML file in UTF-8: {error}.") from error
    if not table:
        raise OptionError(f"{source} is empty. For a recipe to start from, run: wenlei info linear")
    return {"name": Path(source).stem, **table}


def _expanded(table: Table) -> Table:
    """The table laid over the ready recipe that its `base` names."""
    if "base" not in table:
        return _merged({}, table)
    name = table.pop("base")
    if name not in recipe_names():
        raise OptionError(f'There is no recipe "{name}". The recipes are: {", ".join(recipe_names())}.')
    if name in RECIPES:
        ready = _expanded(dict(RECIPES[name][1]))
    else:
        ready = _merged({"score": {"method": name}}, imported(METHODS["score"][name]).stages)
    return _merged(ready | {"name": name}, table)


def _merged(table: Table, changes: Mapping[str, Any], keep_options: bool = False) -> Table:
    """`table` with `changes`. A new method starts from its own defaults; a combination's first member takes stages."""
    merged = dict(table)
    for key, value in sorted(changes.items(), key=lambda change: change[0] != "members"):
        if key in METHODS and isinstance(value, str):
            value = {"method": value}
        old = merged.get(key)
        if (
            key in _STAGES
            and merged.get("members")
            and isinstance(merged["members"], list | tuple)
            and not keep_options
        ):
            first, *others = merged["members"]
            merged["members"] = [_merged(_expanded(_table_of(first)), {key: value}), *others]
        elif isinstance(old, Mapping) and isinstance(value, Mapping):
            default = next(iter(METHODS.get(key, [None])))
            same_method = value.get("method") in (None, old.get("method", default))
            merged[key] = {**old, **value} if same_method or keep_options else value
        else:
            merged[key] = value
    return merged


def _recipe(table: Table, stored: bool = False) -> Recipe:
    name, combine = str(table.pop("name", "custom")), table.pop("combine", "blend")
    decide = _options(Decide, table.pop("decide", {}), "decide")
    max_size = size_in_bytes(table.pop("max_size", 0))
    if combine not in get_args(Combination):
        raise OptionError(f'combine cannot be "{combine}". It can be: {", ".join(get_args(Combination))}.')
    if "members" not in table:
        return Recipe(name, (_pipeline(table, stored),), combine, decide, max_size)
    members = table.pop("members")
    if not isinstance(members, list | tuple) or not members:
        raise OptionError(f'members must be a list of recipes, such as ["linear", "bayes"], not {members!r}.')
    if table:
        raise OptionError(f'A recipe with members has no "{next(iter(table))}" of its own. Set it in a member.')
    recipes = [(Recipe.stored if stored else Recipe.of)(member) for member in members]
    if nested := [recipe.name for recipe in recipes if len(recipe.members) > 1]:
        raise OptionError(f"{nested[0]} combines recipes itself, so it cannot be a member. List its members instead.")
    return Recipe(name, tuple(recipe.members[0] for recipe in recipes), combine, decide, max_size)


def _pipeline(table: Table, stored: bool) -> Pipeline:
    for stage, options in table.items():
        if stage not in _STAGES:
            raise OptionError(f'A recipe has no stage "{stage}". Its stages are: {", ".join(_STAGES)}, decide.')
        if not isinstance(options, Mapping):
            raise OptionError(f"{stage} must be a table of options, not {options!r}. Write {stage}.OPTION=VALUE.")
    stages = {}
    for stage, methods in METHODS.items():
        options = dict(table.get(stage, {}))
        method = options.pop("method", next(iter(methods)))
        if not isinstance(method, str) or method not in methods:
            raise OptionError(f'The stage {stage} has no method "{method}". Its methods are: {", ".join(methods)}.')
        stages[stage] = _options(imported(methods[method]), options, stage, stored)
    search = _options(Search, table["search"], "search") if "search" in table else None
    fixed = SEARCHED.intersection(table.get("score", ()) if search else ())
    return Pipeline(_options(Normalise, table.get("normalise", {}), "normalise"), **stages, search=search, fixed=fixed)


def _options(kind: type[O], table: Any, stage: str, stored: bool = False) -> O:
    try:
        return msgspec.convert(table, kind) if stored else kind.read(table)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", f"`{stage}.")
        raise OptionError(f"In the stage {stage}: {problem}. Its options are: {kind.summary()}.") from error

"""wenlei info"""

import os
from typing import Annotated, Any

from typer import Argument, Option

from wenlei.cli import console
from wenlei.cli.reading import Json

_SHOWN_LABELS = 40


def info(
    subject: Annotated[
        str | None, Argument(metavar="[MODEL|RECIPE]", help="A model file, or a ready recipe's name.")
    ] = None,
    rules: Annotated[int, Option("--rules", min=0, metavar="N", help="How many of a model's rules to show.")] = 30,
    json: Json = False,
) -> None:
    """Describe a model or a recipe as TOML, or list the methods."""
    from wenlei.analysis import summary
    from wenlei.model import file
    from wenlei.model.recipe import Recipe
    from wenlei.model.registry import recipe_names

    if subject is None:
        facts: dict[str, Any] = summary.catalogue()
        text = _methods(facts)
    elif subject in recipe_names() and not os.path.isfile(subject):  # noqa: PTH113 - Path.is_file can raise
        recipe = Recipe.of(subject)
        facts, text = recipe.to_table(), recipe.to_toml()
    else:
        model = file.read(subject)
        facts = summary.summary(model) | {"rules": summary.rules(model, rules) if rules else []}
        comments = "".join(f"# {console.inert(' '.join(line.splitlines()))}\n" for line in _description(facts))
        text = f"{comments}\n{Recipe.stored(facts['recipe']).to_toml()}"
    if json:
        console.out_json(facts)
    else:
        console.out(text.rstrip())


def _methods(catalogue: dict[str, Any]) -> str:
    headings = {"score": "score (each is also a ready recipe)", "recipes": "other ready recipes"}
    blocks = [
        f"{headings.get(stage, stage)}\n"
        + console.table([(name, facts["about"]) for name, facts in methods.items()], (), 120)
        for stage, methods in catalogue.items()
    ]
    return (
        "\n\n".join(block.replace("\n", "\n  ") for block in blocks) + "\n\nFor a recipe's options: wenlei info RECIPE"
    )


def _description(facts: dict[str, Any]) -> list[str]:
    """Lines for comments, so that the whole output is a recipe file."""
    counted = [f"{label} ({count:,})" for label, count in zip(facts["labels"], facts["label_counts"], strict=True)]
    lines = [
        f"Trained on {facts['documents']:,} texts with --seed {facts['seed']}; {facts['features']:,} features.",
        f"{len(counted):,} labels{', several a text' * facts['multilabel']}: {', '.join(counted[:_SHOWN_LABELS])}"
        + " …" * (len(counted) > _SHOWN_LABELS),
    ]
    if columns := facts["columns"]:
        lines.append(
            "Columns: "
            + "; ".join(f"{role} = {' + '.join(columns[role])}" for role in ("text", "label") if role in columns)
        )
    if estimate := facts["estimate"]:
        lines.append(
            f"Accuracy {estimate['accuracy']:.1%}, macro F1 {estimate['macro_f1']:.1%}, from {estimate['method']}."
        )
    lines.append("Confidence is calibrated." if facts["calibrated"] else "Confidence is not calibrated.")
    return [*lines, *facts["notes"], *["Rules:"] * bool(facts["rules"]), *(f"  {rule}" for rule in facts["rules"])]

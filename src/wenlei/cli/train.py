"""wenlei train"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wenlei.cli import console, scores
from wenlei.cli.reading import Json, Reading, Threads
from wenlei.cli.recipes import MaxSize, RecipeChoice, Seed
from wenlei.errors import OptionError


class Metric(StrEnum):
    accuracy = "accuracy"
    macro_f1 = "macro-f1"


class Effort(StrEnum):
    low = "low"
    normal = "normal"
    high = "high"


def train(
    choice: RecipeChoice,
    reading: Reading,
    reporting: scores.Reporting,
    data: Annotated[
        list[str] | None, Argument(metavar="DATA", help="Files, folders or archives; - is standard input.")
    ] = None,
    example: Annotated[bool, Option("--example", help="Train on the bundled, model-written support tickets.")] = False,
    output: Annotated[str, Option("--output", "-o", metavar="MODEL", help="The model to write.")] = "model.wenlei",
    test: Annotated[list[str] | None, Option("--test", metavar="DATA", help="Also score the model on this.")] = None,
    unlabelled: Annotated[
        list[str] | None,
        Option("--unlabelled", metavar="DATA", help="Label these by the recipe, and distil a fast n-gram model."),
    ] = None,
    metric: Annotated[Metric | None, Option("--metric", help="What auto aims for; accuracy by default.")] = None,
    effort: Annotated[Effort | None, Option("--effort", help="How widely auto searches.")] = None,
    target_precision: Annotated[
        float | None, Option("--target-precision", metavar="P", help="Answer only where this share is right.")
    ] = None,
    max_size: MaxSize = None,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Learn from labelled texts, print an honest score, and save the model."""
    from wenlei import parallel
    from wenlei.atomic import replacing
    from wenlei.corpus.read import read_texts
    from wenlei.model import file
    from wenlei.model.registry import recipe_names
    from wenlei.training import train as training
    from wenlei.training.assessment import assess
    from wenlei.training.dataset import Dataset
    from wenlei.training.distil import distil

    if bool(data) == example:
        raise OptionError("Give the data to learn from, as in: wenlei train tickets.xlsx. Or try --example alone.")
    changes = {"search.metric": metric, "search.effort": effort, "decide.target_precision": target_precision}
    recipe = choice.chosen(changes | {"max_size": max_size})
    corpus = reading.corpus(data or [str(Path(__file__).parents[1] / "example" / "tickets.csv")])
    held_back = reading.corpus(test, corpus.layout, "test") if test else None
    inputs = corpus.paths | (held_back.paths if held_back else set()) | set(map(Path, unlabelled or ()))
    inputs |= {Path(choice.recipe)} if choice.recipe not in recipe_names() else set()
    pile = read_texts(unlabelled, encoding=reading.encoding, remembered=corpus.layout) if unlabelled else None
    with parallel.limit(threads), reporting.writer([*inputs, Path(output)]) as write_report:
        with replacing(output, inputs) as written:
            dataset = Dataset.of(corpus.texts, corpus.labels, corpus.layout)
            if pile is None:
                model, held_out = training.train_with_estimate(recipe, dataset, seed)
            else:
                model, held_out = distil(recipe, dataset, pile, seed)
            size = written.write(file.to_bytes(model))
        tested = assess(model, held_back.texts, held_back.labels) if held_back else None
        write_report(model, tested or held_out)
    if json:
        result = (tested or held_out).evaluation.to_dict() | {
            "model": output,
            "bytes": size,
            "notes": model.origin.notes,
        }
        console.out_json(result | ({"estimate": model.origin.estimate} if tested else {"documents": len(dataset)}))
    else:
        scores.show(held_out.evaluation, f"Estimate from {held_out.method}")
        if tested:
            scores.show(tested.evaluation, "\nOn the test set")
    for sentence in model.origin.notes:
        console.note(sentence)
    console.note(f"Saved {output} ({size / 1000:,.0f} kB), fitted to all {len(dataset):,} texts.")

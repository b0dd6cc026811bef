"""wenlei compare"""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from wenlei import parallel
from wenlei.cli import console
from wenlei.cli.reading import Data, Json, Reading, Threads
from wenlei.cli.recipes import Changes, Seed, settings_of, value_of
from wenlei.errors import OptionError

if TYPE_CHECKING:
    from wenlei.analysis.compare import Comparison, Result

_TITLES = {"accuracy": "accuracy", "macro_f1": "macro F1", "micro_f1": "micro F1"}


def compare(
    data: Data,
    reading: Reading,
    recipes: Annotated[
        list[str] | None,
        Option("--recipe", metavar="NAME|FILE", help="A recipe to compare. Repeatable; by default, six quick ones."),
    ] = None,
    changes: Changes = None,
    sweep: Annotated[
        str | None,
        Option(metavar="STAGE.OPTION=A,B,…", help="Try each value of one option, as in select.features=500,2000."),
    ] = None,
    folds: Annotated[int, Option(min=3, max=100, metavar="N", help="How many folds.")] = 5,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="Rank by accuracy, macro-f1 or micro-f1 (the default for multi-label data)."),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Cross-validate recipes on the same folds."""
    from wenlei.analysis import compare as analysis
    from wenlei.training.dataset import Dataset

    ranking = analysis.metric_named(metric) if metric else None
    chosen = analysis.candidates(recipes or [], settings_of(changes), None if sweep is None else _swept(sweep))
    corpus = reading.corpus(data)
    with parallel.limit(threads):
        dataset = Dataset.of(corpus.texts, corpus.labels, corpus.layout)
        comparison = analysis.compare(dataset, chosen, folds, ranking, seed)
    for name, reason in comparison.skipped.items():
        console.note(f"Skipped {name}: {reason}")
    return console.out_json(comparison) if json else _show(comparison, in_order=sweep is not None)


def _swept(text: str) -> tuple[str, list[Any]]:
    option, _, listed = text.partition("=")
    values = value_of(f"[{listed}]")
    if not isinstance(values, list):
        values = [value_of(value.strip()) for value in listed.split(",") if value.strip()]
    if not values:
        raise OptionError(f'--sweep takes an option and its values, such as select.features=500,2000, not "{text}".')
    return option.strip(), values


def _show(comparison: "Comparison", in_order: bool) -> None:
    from rich.filesize import decimal

    metrics = list(dict.fromkeys([comparison.metric, "accuracy", "macro_f1"]))[:2]

    def cells(result: "Result") -> list[str]:
        scores = [(f"{100 * getattr(result, name):.1f}", f"±{100 * result.spread[name]:.1f}") for name in metrics]
        chance = f"p = {result.p_value:.3f}" if result.p_value >= 0.001 else "p < 0.001"
        verdict = f"{'within noise' if result.within_noise else 'worse'} ({chance})"
        costs = [f"{result.train_seconds:.3f} s", f"{result.texts_per_second:,.0f}", decimal(result.size)]
        best = result.recipe == comparison.best
        return [result.recipe, *(cell for pair in scores for cell in pair), *costs, "best" if best else verdict]

    results = comparison.results if in_order else sorted(comparison.results, key=lambda result: result.gap)
    titles = [title for name in metrics for title in (_TITLES[name], "")]
    header = ["recipe", *titles, "training", "texts/s", "size", "against the best"]
    console.out(console.table(map(cells, results), header))
    console.note(
        f"\nScores are percentages: the mean ± the standard deviation over {comparison.folds} folds. "
        f"Within noise: this data cannot tell its {_TITLES[comparison.metric]} from the best."
    )

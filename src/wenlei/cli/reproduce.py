"""wenlei reproduce"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wenlei import parallel
from wenlei.cli import console
from wenlei.cli.reading import Json, Threads
from wenlei.cli.recipes import Seed

if TYPE_CHECKING:
    from wenlei.analysis.reproduce.reproduce import Reproduction
    from wenlei.analysis.reproduce.runs import Result

_HEADER = ["method", "runs", "precision", "recall", "F1", "", "F1, no copies", "training", "size"]


def reproduce(
    paper: Annotated[str, Argument(metavar="hypernetwork|ron", help="Whose experiment to run.")],
    corpus: Annotated[
        str, Argument(metavar="CORPUS", help="The folder of the Fudan or Sogou corpus: as distributed, or as Parquet.")
    ],
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="FOLDER", help="For the plots, the split and the runs; by default, a new one."
        ),
    ] = None,
    runs: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="Runs to average; by default 20, or 5 for RON.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Run a paper's experiment, and set its claims beside what we find."""
    from wenlei.analysis.reproduce import reproduce as analysis

    with parallel.limit(threads):
        found = analysis.reproduce(paper, corpus, output, runs, seed)
    console.out_json(found) if json else _show(found)
    console.note(f"\nWrote {', '.join(file.name for file in found.files)} to {found.files[0].parent}.")


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _cells(result: "Result") -> list[object]:
    return [
        result.method,
        result.runs,
        *map(_percent, (result.precision, result.recall, result.f1)),
        None if result.deviation is None else f"±{_percent(result.deviation)}",
        _percent(result.f1_without_copies),
        f"{result.seconds:.2f} s",
        result.size and f"{result.size:,.0f}",
    ]


def _show(found: "Reproduction") -> None:
    console.out(
        f"{found.corpus}: {found.train:,} texts to train and {found.test:,} to test, "
        f"of which {found.copies:,} are copies of training texts. Macro scores in percent; size in edges or nodes.\n"
    )
    rows = list(map(_cells, found.results))
    if found.published:
        rows.insert(0, ["the paper's figures", None, *map(_percent, found.published.values()), *[None] * 4])
    console.out(console.table(rows, _HEADER))
    if not found.published:
        console.out("\nThe paper's own figures for this corpus are missing from our copy of it.")
    if found.sweep:
        lines = [
            ["F1", *(_percent(result.f1) for result in found.sweep.values())],
            ["F1, no copies", *(_percent(result.f1_without_copies) for result in found.sweep.values())],
        ]
        console.out("\n" + console.table(lines, ["order", *map(str, found.sweep)]))
    console.out("\n" + "\n".join(found.claims))

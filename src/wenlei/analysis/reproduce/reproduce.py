"""Running a paper's experiment on a corpus, and writing down all that it takes to check it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wenlei.analysis.reproduce import hypernetwork, ron
from wenlei.analysis.reproduce.protocol import CorpusName, Split, read_split
from wenlei.analysis.reproduce.runs import Macro, Result, Run, Runner
from wenlei.atomic import replacing
from wenlei.corpus.write import table_of, writing
from wenlei.errors import OptionError, OutputError

_PAPERS = {"hypernetwork": (hypernetwork.experiment, hypernetwork.RUNS), "ron": (ron.experiment, ron.RUNS)}


@dataclass(frozen=True)
class Reproduction:
    paper: str
    corpus: CorpusName
    train: int
    test: int
    copies: int  # test texts that are also training texts
    published: Mapping[str, float] | None
    results: list[Result]
    sweep: dict[int, Result]
    claims: list[str]
    files: list[Path]


def reproduce(
    paper: str,
    corpus: str | os.PathLike[str],
    folder: str | os.PathLike[str] | None = None,
    runs: int | None = None,
    seed: int = 0,
) -> Reproduction:
    """`seed` draws the split and starts the runs. The files go into `folder`, by default PAPER-CORPUS."""
    if paper not in _PAPERS:
        raise OptionError(f'There is no experiment "{paper}". The experiments are: {", ".join(_PAPERS)}.')
    experiment, usual_runs = _PAPERS[paper]
    split = read_split(corpus, seed)
    folder = Path(folder or f"{paper}-{split.corpus.lower()}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise OutputError(f"Cannot make the folder {folder}: {cause}. Name another with -o.") from error
    _write_table(folder / "split.csv", _split_columns(split))
    runner = Runner(split, seed)
    found = experiment(runner, runs or usual_runs)
    _write_table(folder / "runs.csv", _run_columns(runner.runs))
    for name, plot in found.plots.items():
        with replacing(folder / name) as file:
            file.write(plot.encode())
    return Reproduction(
        paper=paper,
        corpus=split.corpus,
        train=len(split.train),
        test=len(split.test),
        copies=int(split.copied.sum()),
        published=found.published._asdict() if found.published else None,
        results=found.results,
        sweep=found.sweep,
        claims=found.claims,
        files=[folder / name for name in ("split.csv", "runs.csv", *found.plots)],
    )


def _write_table(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    with writing(path) as write:
        write(table_of(columns))


def _split_columns(split: Split) -> dict[str, Sequence[Any]]:
    _, labels, files, rows = zip(*split.documents, strict=True)
    return {
        "part": ["train"] * len(split.train) + ["test"] * len(split.test),
        "label": list(labels),
        "file": list(files),
        "row": list(rows),
        "also_in_train": [None] * len(split.train) + split.copied.tolist(),
    }


def _run_columns(runs: Sequence[Run]) -> dict[str, Sequence[Any]]:
    columns: dict[str, Sequence[Any]] = {"method": [run.method for run in runs], "seed": [run.seed for run in runs]}
    for place, name in enumerate(Macro._fields):
        columns[name] = [round(run.scores[place], 5) for run in runs]
        columns[f"{name}_without_copies"] = [round(run.without_copies[place], 5) for run in runs]
    return columns | {"seconds": [round(run.seconds, 3) for run in runs], "size": [run.size for run in runs]}

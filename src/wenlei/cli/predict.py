"""wenlei predict"""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option

import wenlei
from wenlei.cli import console
from wenlei.cli.reading import Json, ModelPath, TextReading, Threads, spare_pandas
from wenlei.cli.scores import MinConfidence
from wenlei.errors import OptionError


def predict(
    model_path: ModelPath,
    reading: TextReading,
    data: Annotated[
        list[str] | None, Argument(metavar="DATA", help="Files, folders or archives; - is standard input.")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="TEXT", help="A text to label. May be repeated.")
    ] = None,
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="FILE", help="Write the rows with their answers: .csv, .xlsx, .jsonl or .parquet."
        ),
    ] = None,
    top: Annotated[int, Option(min=1, metavar="K", help="Also give the K likeliest labels.")] = 1,
    min_confidence: MinConfidence = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Label texts with a trained model."""
    if inputs and data:
        raise OptionError("Give either files or --input, not both.")
    if not inputs and not data and sys.stdin.isatty():
        raise OptionError('There is nothing to label. Give a file, a folder or --input "TEXT".')
    model = wenlei.load(model_path)
    answer = partial(model.answer, top=top, min_confidence=min_confidence, threads=threads)
    show = _print_json if json else _print_lines
    if inputs and output is None:
        return show(inputs, answer(inputs).records())

    spare_pandas()
    from wenlei.analysis.labelling import answered, label_file
    from wenlei.corpus.unlabelled import given_texts, open_texts

    opened = given_texts(inputs) if inputs else open_texts(data or "-", **vars(reading), remembered=model.layout)
    with opened as stream:
        if output is None:
            for batch, answers in answered(stream, answer):
                records = answers.records()
                if files := batch.files:
                    records = [{"file": file, **record} for file, record in zip(files, records, strict=True)]
                show(files or batch.texts.to_pylist(), records)
            return None
        count = label_file(stream, answer, output)
    console.note(f"Wrote {count:,} rows to {output}.")
    return console.out_json({"documents": count, "output": output}) if json else None


def _print_json(texts: Sequence[str], records: list[dict[str, Any]]) -> None:
    console.out_json(*records)


def _print_lines(texts: Sequence[str], records: list[dict[str, Any]]) -> None:
    """A line a text: a table on a terminal, and cells parted by tabs for a program."""
    rows = [[*_cells(record), text] for text, record in zip(texts, records, strict=True)]
    if sys.stdout.isatty():
        console.out(console.table(rows))
    else:
        console.out("\n".join("\t".join(map(console.one_line, row)) for row in rows))


def _cells(record: dict[str, Any]) -> list[str]:
    labels, confidences = record["predicted"], record["confidence"]
    if not isinstance(labels, list):
        labels, confidences = [] if labels is None else [labels], [confidences]
    cells = [", ".join(map(str, labels)), ", ".join(f"{confidence:.3f}" for confidence in confidences)]
    if record.get("reason") and sys.stdout.isatty():
        guess = record["best_guess"]
        cells[0] = f"({record['reason']}{'' if guess is None else f': {guess}?'})"
    if "top" in record:
        cells.append(", ".join(f"{entry['label']} {entry['confidence']:.3f}" for entry in record["top"]))
    return cells

"""Showing how well a model does: as a table, and as an HTML report."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wenlei.atomic import replacing
from wenlei.cli import console

if TYPE_CHECKING:
    from wenlei.model.trained import Trained
    from wenlei.training.assessment import Assessment
    from wenlei.training.metrics import Evaluation

MinConfidence = Annotated[
    float | None, Option("--min-confidence", min=0, max=1, metavar="P", help="Withhold answers less sure than this.")
]

_SHOWN_CLASSES = 200


class Language(StrEnum):
    zh = "zh"
    en = "en"


@dataclass(frozen=True)
class Reporting:
    report: Annotated[str | None, Option("--report", metavar="HTML", help="Also write a report to this file.")] = None
    language: Annotated[Language, Option("--language", help="The report's language.")] = Language.zh

    @contextmanager
    def writer(self, inputs: Iterable[Path]) -> Iterator[Callable[["Trained", "Assessment"], None]]:
        """Opens the report, if one is wanted, so that a path that will not do is refused before the work."""
        if self.report is None:
            yield lambda model, assessment: None
            return
        from wenlei.analysis.report import report

        with replacing(self.report, inputs) as file:

            def write(model: "Trained", assessment: "Assessment") -> None:
                file.write(report(model, assessment, self.language.value).encode(errors="replace"))

            yield write
        console.note(f"Wrote the report {self.report}.")


def _percent(*shares: float) -> list[str]:
    return [f"{share:.1%}" for share in shares]


def show(evaluation: "Evaluation", title: str) -> None:
    e, classes = evaluation, evaluation.classes
    if len(classes) > _SHOWN_CLASSES:
        classes = sorted(classes, key=lambda score: -score.support)[:_SHOWN_CLASSES]
        console.note(f"Showing the {_SHOWN_CLASSES} largest of {len(e.classes):,} labels; --json gives them all.")
    rows = [[c.label, *_percent(c.precision, c.recall, c.f1), f"{c.support:,}"] for c in classes]
    rows.append(["(macro mean)", *_percent(e.macro_precision, e.macro_recall, e.macro_f1), ""])
    rows.append(["(micro mean)", *_percent(e.micro_precision, e.micro_recall, e.micro_f1), f"{e.documents:,}"])
    console.out(f"{title}\n{console.table(rows, ['label', 'precision', 'recall', 'F1', 'texts'])}\n")
    measures = {"accuracy": "Accuracy", "macro_f1": "Macro F1", "micro_f1": "Micro F1"}
    for key, name in measures.items():
        low, high = e.intervals[key]
        console.out(f"{name} {getattr(e, key):6.1%}  (95% interval {low:.1%} to {high:.1%})")
    for level in e.levels:
        figures = ", ".join(f"{name.lower().replace('f1', 'F1')} {level[key]:.1%}" for key, name in measures.items())
        console.out(f"Level {level['level']:.0f}: {figures}")
    if e.answered < 1:
        console.out(f"Answered {e.answered:6.1%}  ({e.micro_precision:.1%} of the answers are right)")

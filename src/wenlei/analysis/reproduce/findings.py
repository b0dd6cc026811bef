"""What an experiment finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wenlei.analysis.reproduce.runs import Macro, Result

#: In points of F1: about the sampling error of a score on the protocol's 4,050 test texts.
NOISE = 0.5


@dataclass(frozen=True)
class Findings:
    results: list[Result]
    #: Each of the paper's claims, and what became of it here.
    claims: list[str]
    #: File name -> SVG.
    plots: Mapping[str, str]
    published: Macro | None = None
    #: The order -> its result.
    sweep: dict[int, Result] = field(default_factory=dict)


def verdict(claim: str, favoured: Result, other: Result) -> str:
    """Whether one method beats another, as a sentence."""
    lead = 100 * (favoured.f1 - other.f1)
    outcome = "holds" if lead > NOISE else "does not hold" if lead < -NOISE else "not shown, within noise"
    return f"{claim}: {outcome} ({100 * favoured.f1:.1f} against {100 * other.f1:.1f})."

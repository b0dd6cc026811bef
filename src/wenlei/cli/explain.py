"""wenlei explain"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wenlei.cli import console
from wenlei.cli.reading import Json, ModelPath, TextReading
from wenlei.errors import OptionError

if TYPE_CHECKING:
    from wenlei.model.explanation import Explanation


def explain(
    model: ModelPath,
    reading: TextReading,
    data: Annotated[list[str] | None, Argument(metavar="DATA", help="Files of texts; - is standard input.")] = None,
    inputs: Annotated[list[str] | None, Option("--input", "-i", metavar="TEXT", help="A text. Repeatable.")] = None,
    label: Annotated[
        str | None, Option("--for", metavar="LABEL", help="Explain this label, not the likeliest.")
    ] = None,
    top: Annotated[int, Option("--top", min=1, metavar="K", help="How many phrases to show for a text.")] = 8,
    json: Json = False,
) -> None:
    """Show which parts of a text spoke for and against its label."""
    from wenlei.api import load

    if data and inputs:
        raise OptionError("Give texts either with --input or in a file, not both.")
    loaded = load(model)
    for text in inputs or reading.texts(data or ["-"], loaded.layout):
        explanation = loaded.explain(text, label)
        if json:
            console.out_json(explanation)
        else:
            console.out(f"{console.one_line(text, 100)}\n{_shown(explanation, top)}\n")


def _shown(explanation: "Explanation", top: int) -> str:
    if explanation.label is None:
        return "No answer: the model knows nothing in this text."
    strongest = sorted(explanation.strongest(top), key=lambda span: -span.weight)
    rows = [(span.text, f"{span.weight:+.3f}") for span in strongest]
    if explanation.exact:
        rest = explanation.score - explanation.bias - sum(span.weight for span in strongest)
        rows += [("(other phrases)", f"{rest:+.3f}")] * (len(explanation.spans) > top)
        rows += [("(bias)", f"{explanation.bias:+.3f}"), ("(score)", f"{explanation.score:+.3f}")]
    details = [*console.table(rows).splitlines(), *map(console.one_line, explanation.reasons)]
    heading = f"→ {console.one_line(str(explanation.label))} (confidence {explanation.confidence:.1%})"
    return "\n  ".join([heading, *details])

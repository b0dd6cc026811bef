"""wenlei audit"""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

from typer import Option

from wenlei.cli import console
from wenlei.cli.reading import Data, Json, Reading, Threads
from wenlei.cli.recipes import Seed

if TYPE_CHECKING:
    from wenlei.analysis.audit import Audit
    from wenlei.corpus.read import Corpus

_SHOWN = 10


def audit(
    data: Data,
    reading: Reading,
    test: Annotated[list[str] | None, Option("--test", metavar="DATA", help="A test set to check for overlap.")] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Write the faulty rows as a sheet to correct.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Find likely wrong labels, duplicates, overlap with a test set, and boilerplate that gives labels away."""
    from wenlei import parallel
    from wenlei.analysis import audit as auditing
    from wenlei.analysis.audit_sheet import sheet
    from wenlei.corpus.folders import holds_test_split
    from wenlei.corpus.write import table_of, writing
    from wenlei.training.dataset import Dataset

    corpus = reading.corpus(data)
    test = test or (data if holds_test_split(data) else None)
    held_back = reading.corpus(test, corpus.layout, "test") if test else None
    inputs = corpus.paths | (held_back.paths if held_back else set())
    with parallel.limit(threads), writing(output, inputs) if output else nullcontext() as write:
        found = auditing.audit(
            Dataset.of(corpus.texts, corpus.labels, corpus.layout), held_back.texts if held_back else (), seed
        )
        if write:
            write(table_of(sheet(found, corpus, for_excel=str(output).lower().endswith(".xlsx"))))
    if json:
        console.out_json(found)
    else:
        console.out("\n\n".join(_sections(found, corpus)))
    console.note(f"Wrote {output}." if output else "\nAdd -o audit.xlsx to get every such row as a sheet to correct.")


def _sections(found: "Audit", corpus: "Corpus") -> list[str]:
    def where(index: int) -> str:
        return corpus.files[index] if corpus.rows[index] is None else f"row {corpus.rows[index]}"

    def copies(title: str, groups: list[list[int]]) -> str:
        largest = sorted(groups, key=len, reverse=True)[: _SHOWN // 2]
        rows = [
            (
                where(group[0]),
                f"{len(group)} texts",
                ", ".join(dict.fromkeys(str(corpus.labels[i]) for i in group)),
                corpus.texts[group[0]],
            )
            for group in largest
        ]
        return f"{title}: {sum(map(len, groups)):,} texts in {len(groups):,} groups\n{console.table(rows, (), 50)}"

    suspects = [
        (where(s.index), corpus.labels[s.index], s.suggested, f"{s.doubt:.3f}", corpus.texts[s.index])
        for s in found.suspects[:_SHOWN]
    ]
    giveaways = [
        (
            g.pattern,
            f"{g.texts:,} texts",
            f"{g.share:.0%}",
            "; ".join(f"{line} → {label}" for line, label in g.examples[:2]),
        )
        for g in found.giveaways[:_SHOWN]
    ]
    sections = [
        f"Likely wrong labels: {len(found.suspects):,} of {found.documents:,} texts, the most doubtful first\n"
        + console.table(suspects, ["where", "label", "suggested", "doubt", "text"] * bool(suspects), 50),
        copies("The same text under two labels", found.conflicts),
        copies("Duplicates", found.duplicates),
        copies("Near duplicates", found.near_duplicates),
        "Labels with very few texts: "
        + (", ".join(f"{name} ({n})" for name, n in found.small_labels.items()) or "none"),
        "Labels that may be spelt two ways: " + ("; ".join(" / ".join(group) for group in found.spellings) or "none"),
        "Boilerplate that gives the label away:" + (f"\n{console.table(giveaways, (), 80)}" if giveaways else " none"),
    ]
    if total := found.test_documents:
        sections.append(
            f"Overlap with the test set: {len(found.overlap):,} of its {total:,} texts "
            f"({len(found.overlap) / total:.0%}) are in the training data, "
            f"and {len(found.near_overlap):,} more nearly are."
        )
    return [section.rstrip() for section in sections]

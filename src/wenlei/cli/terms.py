"""wenlei terms"""

from typing import Annotated

from typer import Option

from wenlei.cli import console
from wenlei.cli.reading import Data, Json, Reading, Threads
from wenlei.cli.recipes import Changes, settings_of


def terms(
    data: Data,
    reading: Reading,
    selector: Annotated[
        str, Option("--selector", metavar="NAME", help="What scores the terms; wenlei info lists the choices.")
    ] = "chi",
    segmenter: Annotated[
        str, Option("--segmenter", metavar="NAME", help="What finds the terms: a segmenter, or ngrams.")
    ] = "jieba",
    changes: Changes = None,
    top: Annotated[int, Option("--top", min=1, metavar="K", help="How many terms to list for each class.")] = 10,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """List the terms that speak most strongly for each class."""
    from wenlei import parallel
    from wenlei.analysis.terms import class_terms
    from wenlei.model.recipe import Recipe
    from wenlei.training.dataset import Dataset

    pipeline = Recipe.of({"terms": segmenter, "select": selector}, settings_of(changes)).members[0]
    corpus = reading.corpus(data)
    with parallel.limit(threads):
        strongest = class_terms(Dataset.of(corpus.texts, corpus.labels, corpus.layout), pipeline, top)
    if json:
        listed = {
            label: [{"term": term, "score": score} for term, score in pairs] for label, pairs in strongest.items()
        }
        return console.out_json({"terms": listed})
    rows = [
        ("" if rank else label, term, score)
        for label, pairs in strongest.items()
        for rank, (term, score) in enumerate([(term, _figure(score)) for term, score in pairs] or [("(none)", "")])
    ]
    return console.out(console.table(rows, ["label", "term", "score"]))


def _figure(score: float) -> str:
    return f"{score:,.1f}" if abs(score) >= 10 else f"{score:.4f}"

"""wenlei update"""

from typing import Annotated

from typer import Argument, Option

from wenlei.cli import console
from wenlei.cli.reading import Json, ModelPath, Reading, Threads
from wenlei.cli.recipes import MaxSize
from wenlei.errors import OptionError


def update(
    model: ModelPath,
    reading: Reading,
    data: Annotated[list[str] | None, Argument(metavar="DATA", help="Corrections or further labelled texts.")] = None,
    output: Annotated[
        str | None,
        Option("--output", "-o", metavar="MODEL", help="The model to write; by default MODEL.updated.wenlei."),
    ] = None,
    max_size: MaxSize = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Teach a model corrections, new words and new labels, without its old data; or shrink it."""
    from wenlei import parallel
    from wenlei.atomic import replacing
    from wenlei.corpus.layout import Layout
    from wenlei.model import file
    from wenlei.training import update as updating

    if not data and not max_size:
        raise OptionError("Give labelled texts to learn from, or --max-size to shrink the model.")
    earlier = file.read(model)
    output = output or f"{model.removesuffix('.wenlei').removesuffix('.updated')}.updated.wenlei"
    corpus = reading.corpus(data, earlier.origin.layout or Layout()) if data else None
    with parallel.limit(threads), replacing(output, corpus.paths if corpus else ()) as written:
        if corpus:
            trained = updating.update(earlier, corpus.texts, corpus.labels, max_size or 0)
        else:
            trained = updating.shrink(earlier, max_size or 0)
        size = written.write(file.to_bytes(trained))
    added = trained.labels.values[len(earlier.labels) :]
    if json:
        facts = {"documents": trained.origin.documents, "labels": trained.labels.values, "new_labels": added}
        console.out_json(facts | {"model": output, "bytes": size, "notes": trained.origin.notes})
    if added:
        console.note(f"New labels: {', '.join(map(str, added))}")
    console.note(f"{trained.origin.notes[0] if corpus else ''} Saved {output} ({size / 1000:,.0f} kB).".lstrip())

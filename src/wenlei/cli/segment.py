"""wenlei segment"""

import os
import re
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from wenlei.cli import console
from wenlei.cli.reading import Json, TextReading
from wenlei.cli.recipes import Changes, settings_of
from wenlei.errors import OptionError

if TYPE_CHECKING:
    from wenlei.analysis.cuts import Cut

_FILE_NAME = re.compile(r"-|\S+\.[A-Za-z]{2,7}")


def segment(
    reading: TextReading,
    data: Annotated[
        list[str] | None, Argument(metavar="TEXT|DATA", help="Texts, or files of them; - is standard input.")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", "-i", metavar="TEXT", help="A text, even if it looks like a file's name.")
    ] = None,
    segmenter: Annotated[
        str | None, Option("--segmenter", metavar="NAME", help="jieba by default; wenlei info lists the others.")
    ] = None,
    dictionary: Annotated[
        str | None, Option("--dictionary", metavar="FILE", help="Your words, one a line: word [frequency] [tag].")
    ] = None,
    changes: Changes = None,
    model: Annotated[str | None, Option("--model", metavar="MODEL", help="Cut as this word model does.")] = None,
    tags: Annotated[bool, Option("--tags/--no-tags", help="Show parts of speech, where there are any.")] = True,
    json: Json = False,
) -> None:
    """Cut texts into words, with their parts of speech."""
    from wenlei.analysis.cuts import Cutter
    from wenlei.model import file
    from wenlei.model.recipe import Recipe
    from wenlei.text.texts import Texts

    if data and inputs:
        raise OptionError("Give texts either with --input or as arguments, not both.")
    if not data and not inputs and sys.stdin.isatty():
        raise OptionError("There is nothing to cut. Give a text or a file, as in: wenlei segment 研究生命起源")
    if model and (segmenter or dictionary or changes):
        raise OptionError("A model cuts as it was trained to. Leave out --segmenter, --dictionary and --set.")
    trained = file.read(model) if model else None
    settings = settings_of(changes) | ({"terms.dictionary": dictionary} if dictionary else {})
    pipeline = Recipe.of({"terms": segmenter or "jieba"}, settings).members[0]
    if data and not any(os.path.exists(name) or _FILE_NAME.fullmatch(name) for name in data):  # noqa: PTH110 - never raises
        inputs = data
    texts = Texts(inputs or reading.texts(data or ["-"], trained.origin.layout if trained else None))
    for cuts in (Cutter.of(trained) if trained else Cutter.fitted(pipeline, texts)).cuts(texts):
        shown = cuts if tags else [cut._replace(tags=None) for cut in cuts]
        if json:
            console.out_json(*(cut._asdict() for cut in shown))
        else:
            console.out("\n".join(map(_line, shown)))


def _line(cut: "Cut") -> str:
    if cut.tags is None:
        return " ".join(cut.words)
    return " ".join(f"{word}/{tag}" if tag else word for word, tag in zip(cut.words, cut.tags, strict=True))

"""Showing a cut: a segmenter's words in the characters that they were written in, with their parts of speech."""

from collections.abc import Iterator
from typing import NamedTuple

from wenlei.errors import OptionError
from wenlei.model.recipe import Pipeline
from wenlei.model.registry import METHODS, imported
from wenlei.model.trained import Trained
from wenlei.text.normalise import Folding
from wenlei.text.scanner import Scanner
from wenlei.text.segmenter import WordSegmenter
from wenlei.text.texts import Packed, Texts
from wenlei.text.words import TaggingSegmenter, Words


class Cut(NamedTuple):
    words: list[str]
    tags: list[str] | None


class Cutter(NamedTuple):
    folding: Folding
    segmenter: WordSegmenter

    @staticmethod
    def fitted(pipeline: Pipeline, texts: Texts) -> "Cutter":
        """A recipe's segmenter. One that needs a corpus learns from the texts."""
        if not isinstance(pipeline.terms, Words):
            names = [name for name, path in METHODS["terms"].items() if issubclass(imported(path), Words)]
            raise OptionError(f"That method does not cut text into words. The segmenters are: {', '.join(names)}.")
        folding = pipeline.normalise.folding()
        return Cutter(folding, pipeline.terms.fit_segmenter(texts, folding))

    @staticmethod
    def of(model: Trained) -> "Cutter":
        for source in model.ensemble.sources:
            if isinstance(source, Scanner) and isinstance(source.segmenter, WordSegmenter):
                return Cutter(source.folding, source.segmenter)
        raise OptionError("This model does not cut text into words, so it has no cut to show. Leave the model out.")

    def cuts(self, texts: Texts) -> Iterator[list[Cut]]:
        """The cut of each text, a batch at a time."""
        for span in texts.batches():
            written = self.folding.cleaned(texts.packed(span))
            yield list(map(self._cut, written.strings(), self.folding.apply(written).strings()))

    def _cut(self, written: str, folded: str) -> Cut:
        if isinstance(self.segmenter, TaggingSegmenter):
            tagged = [pair for pair in self.segmenter.kept(folded) if pair[0] != " "]
        else:
            tagged = [(word, "") for word in self.segmenter.split(Packed.one(folded)).strings()[0].split()]
        cleaned = self.segmenter.cleaning.apply(Packed.of([word for word, _ in tagged])).strings()
        words, tags, end = [], [], 0
        for (word, tag), clean in zip(tagged, cleaned, strict=True):
            end = folded.index(word, end) + len(word)  # folding keeps every character in its place
            if clean.strip():
                words.append(written[end - len(word) : end] if clean == word else clean)
                tags.append(tag)
        return Cut(words, tags if any(tags) else None)

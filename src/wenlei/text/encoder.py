"""Texts as the hidden states of a frozen pretrained encoder. PyTorch is imported only when a text is read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from wenlei import parallel, progress
from wenlei.arrays import Floats, Ints, Rows, ensure, expect
from wenlei.errors import OptionError, require
from wenlei.progress import log
from wenlei.text.normalise import Folding, Normalise
from wenlei.text.source import Counts, Source, Terms
from wenlei.text.texts import Texts

if TYPE_CHECKING:
    from wenlei.text.transformer import Transformer

#: Names a folder that holds a saved model's encoder, for a machine where it lies elsewhere or cannot be downloaded.
FOLDER_VARIABLE = "WENLEI_ENCODER"

#: Two gaps ask for an opinion and the last for a topic, so one prompt serves both kinds of label.
_PROMPT = "很[MASK]。{text}。我觉得很[MASK]。这是关于[MASK][MASK]的话题。"
#: An encoder is recognised by what it makes of this. Rounding moves that by about 1%.
_PROBE = "今天的新闻说，这家店的服务很好。"
_SAME_ENCODER = 0.1
#: The text's own states count for as much as this many masks.
_TEXT_SHARE = 2

Prompt = Annotated[str, Meta(max_length=200)]
Length = Annotated[int, Meta(ge=1, le=100_000)]


def _is_prompt(prompt: str) -> bool:
    return prompt.count("{text}") == 1


def _open(model: str, revision: str) -> Transformer:
    for module in ("torch", "transformers"):
        require(module, "encoder")
    from wenlei.text.transformer import open_transformer

    return open_transformer(model, revision)


@dataclass(frozen=True, eq=False)
class EncoderSource(Source):
    """A row is a few blocks of hidden states: their mean over the text, and over each gap in the prompt."""

    batch: ClassVar[int] = 16_384

    model: str
    revision: str  # the commit on the hub; empty for a folder
    prompt: Prompt
    characters: Length
    folding: Folding
    probe: Floats  # shape (blocks, hidden size), like `centre`
    centre: Floats
    scales: Floats  # shape (blocks, 1)

    @property
    def width(self) -> int:
        return self.centre.size

    @cached_property
    def _transformer(self) -> Transformer:
        folder = os.environ.get(FOLDER_VARIABLE)
        transformer = _open(str(Path(folder).absolute()), "") if folder else _open(self.model, self.revision)
        probe = transformer.states([_PROBE], self.prompt)[0][0]
        if probe.shape != self.probe.shape or not (
            np.linalg.norm(probe - self.probe) <= _SAME_ENCODER * np.linalg.norm(self.probe)
        ):
            raise OptionError(
                f"The encoder in {folder or self.model} is not the one that this model was trained with "
                f"({self.model} {self.revision or 'as it was then'}). "
                f"Set {FOLDER_VARIABLE} to a folder that holds that one, or train again."
            )
        return transformer

    def _states(self, transformer: Transformer, texts: Texts, span: slice) -> tuple[Floats, Ints]:
        starts = [text[: self.characters] for text in self.folding.read(texts.packed(span)).strings()]
        return transformer.states(starts, self.prompt)

    def _counts(self, states: Floats, lengths: Ints) -> Counts:
        vectors = (states - self.centre) * self.scales
        vectors[lengths == 0] = 0
        return Counts(Rows.of(vectors.reshape(len(states), self.width)), lengths)

    def _report_cuts(self, texts: Texts) -> None:
        if cut := np.count_nonzero(np.diff(texts.offsets) > self.characters):
            log.warning(
                f"The encoder reads only the first {self.characters:,} characters of {cut:,} longer texts. "
                "For more, train with a higher terms.characters."
            )

    def read(self, texts: Texts, span: slice) -> Counts:
        if span.start == 0:  # once for all the batches
            self._report_cuts(texts)
        return self._counts(*self._states(self._transformer, texts, span))

    def learn(self, transformer: Transformer, texts: Texts) -> tuple[EncoderSource, Counts]:
        """A source whose rows for `texts` are centred and have a mean squared length of 1."""
        self._report_cuts(texts)
        with progress.task("Encoding", len(texts)) as advance:

            def encode(span: slice) -> tuple[Floats, Ints]:
                encoded = self._states(transformer, texts, span)
                advance(span.stop - span.start)
                return encoded

            states, lengths = map(np.concatenate, zip(*parallel.each(encode, texts.batches(self.batch)), strict=True))
        read = (lengths > 0)[:, None, None] | (not lengths.any())
        centre, spread = states.mean(axis=0, where=read), states.var(axis=0, where=read).sum(axis=1, keepdims=True)
        shares = np.array([_TEXT_SHARE, *map(len, transformer.frame(self.prompt).gaps)], np.float32)[:, None]
        learnt = replace(self, centre=centre, scales=np.sqrt(shares / shares.sum() / np.maximum(spread, 1e-6)))
        return learnt, learnt._counts(states, lengths)

    def names(self, columns: Iterable[int]) -> list[str]:
        return [f"encoder dimension {column + 1}" for column in columns]

    def check(self) -> None:
        ensure(_is_prompt(self.prompt), "its prompt has no place for the text")
        ensure(re.fullmatch("([0-9a-f]{40})?", self.revision), "its encoder's revision is not valid")
        self.folding.check()
        expect(self.probe, np.float32, (None, None))
        expect(self.centre, np.float32, self.probe.shape)
        expect(self.scales, np.float32, (len(self.probe), 1))


class Encoder(Terms, frozen=True):
    """The hidden states of a frozen pretrained encoder, given by its Hugging Face name or its folder."""

    counts_terms: ClassVar[bool] = False

    model: str = "google-bert/bert-base-chinese"
    revision: str = "main"
    prompt: Prompt = "auto"  # holds {text} and any [MASK]; auto has masks only if the encoder was trained to fill them
    characters: Length = 2000  # how much of a text is read

    def __post_init__(self) -> None:
        if self.prompt != "auto" and not _is_prompt(self.prompt):
            raise ValueError(f'the prompt "{self.prompt}" must hold {{text}} once, as in "{_PROMPT}"')

    def fit(self, texts: Texts, normalise: Normalise) -> tuple[Source, Counts]:
        transformer = _open(self.model, self.revision)
        prompt = self.prompt if self.prompt != "auto" else _PROMPT if transformer.fills_masks else "{text}"
        probe = transformer.states([_PROBE], prompt)[0][0]
        unscaled = (np.zeros_like(probe), np.ones_like(probe[:, :1]))
        identity = (transformer.model, transformer.revision)
        source = EncoderSource(*identity, prompt, self.characters, normalise.folding(), probe, *unscaled)
        return source.learn(transformer, texts)

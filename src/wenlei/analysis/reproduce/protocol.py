"""The papers' protocol: nine classes of the Fudan or Sogou corpus, each with 450 texts to train and 450 to test."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath
from typing import Literal, NamedTuple

import numpy as np

from wenlei.arrays import Array, Offsets
from wenlei.corpus.read import Corpus, read
from wenlei.errors import DataError
from wenlei.progress import log
from wenlei.text.texts import Texts
from wenlei.training.dataset import Dataset, text_hashes

PER_CLASS = 450

CorpusName = Literal["Fudan", "Sogou"]

#: The corpus spells one of them "Enviornment".
_FUDAN_CLASS = re.compile(r"(C\d+-)?(Space|Computer|Art|Envi(ro|or)nment|Agriculture|Economy|Politics|Sports|History)")
_SOGOU_CLASS = re.compile(r"C0000\d\d|财经|IT|健康|体育|旅游|教育|招聘|文化|军事")
_CLASSES = 9


class Document(NamedTuple):
    text: str
    label: str
    file: str
    row: int | None


@dataclass(frozen=True, eq=False)
class Split:
    """The training documents, followed by the test documents."""

    corpus: CorpusName
    documents: list[Document]
    training_size: int

    @cached_property
    def data(self) -> Dataset:
        """Both parts together, so that each text is cut once. Nothing is learnt from the test part but its words."""
        return Dataset.of([document.text for document in self.documents], [d.label for d in self.documents])

    @property
    def train(self) -> Offsets:
        return np.arange(self.training_size)

    @property
    def test(self) -> Offsets:
        return np.arange(self.training_size, len(self.documents))

    @cached_property
    def copied(self) -> Array:
        """Whether each test text is also a training text."""
        return np.isin(self.data.groups[self.test], self.data.groups[self.train])


def read_split(path: str | os.PathLike[str], seed: int = 0) -> Split:
    """Recognise the corpus by its classes, and split it. The seed draws Fudan's texts; Sogou's are fixed."""
    first = read(path)
    names = [str(label) for label in first.counts]
    if sum(bool(_FUDAN_CLASS.fullmatch(name)) for name in names) == _CLASSES:
        split = _fudan(first, _test_half(path, first), seed)
    elif len(names) == _CLASSES and all(map(_SOGOU_CLASS.fullmatch, names)):
        split = _sogou(path, first, _test_half(path, first) if first.layout.text else None)
    else:
        raise DataError(
            f"{path} is neither the Fudan corpus nor the reduced Sogou corpus: its classes are "
            f"{', '.join(names[:12])}. Give the folder that holds Fudan's train and answer, or Sogou's nine classes. "
            "For other data, use wenlei compare."
        )
    if len(split.documents) < 2 * _CLASSES * PER_CLASS:
        log.warning(
            f"The protocol has {_CLASSES * PER_CLASS:,} texts to train and as many to test, "
            f"but {path} gives only {len(split.train):,} and {len(split.test):,}."
        )
    return split


def _test_half(path: str | os.PathLike[str], first: Corpus) -> Corpus | None:
    """The test split, if the corpus comes in splits."""
    second = read(path, split="test")
    return None if second.files == first.files else second


def _documents(corpus: Corpus) -> list[Document]:
    return list(map(Document, corpus.texts, map(str, corpus.labels), corpus.files, corpus.rows))


def _by_class(documents: Sequence[Document], order: Array) -> dict[str, list[Document]]:
    classes: dict[str, list[Document]] = {}
    for index in order.tolist():
        classes.setdefault(documents[index].label, []).append(documents[index])
    return dict(sorted(classes.items()))


def _fudan(train: Corpus, test: Corpus | None, seed: int) -> Split:
    if test is None:
        raise DataError(
            "This is only one half of the Fudan corpus. Give the folder that holds both: train, and answer or test."
        )
    random, halves = np.random.default_rng(seed), []
    for corpus in (train, test):
        documents = [document for document in _documents(corpus) if _FUDAN_CLASS.fullmatch(document.label)]
        # In the order of their content, so that the draw does not depend on how the corpus is stored.
        order = np.argsort(text_hashes(Texts([document.text for document in documents])), kind="stable")
        classes = _by_class(documents, random.permutation(order))
        halves.append([document for members in classes.values() for document in members[:PER_CLASS]])
    return Split("Fudan", halves[0] + halves[1], len(halves[0]))


def _sogou(path: str | os.PathLike[str], first: Corpus, second: Corpus | None) -> Split:
    parts = [first, second] if second else [first]
    documents = [document for corpus in parts for document in _documents(corpus)]
    numbers = [number for corpus in parts for number in _file_numbers(corpus)]
    if not all(number.isdecimal() for number in numbers):
        raise DataError(f"The texts of {path} are not all numbered, as in 10.txt. Give the corpus as distributed.")
    train: list[Document] = []
    test: list[Document] = []
    for members in _by_class(documents, np.argsort(list(map(int, numbers)), kind="stable")).values():
        half = min(PER_CLASS, -(-len(members) // 2))
        train += members[:half]
        test += members[half : 2 * half]
    return Split("Sogou", train + test, len(train))


def _file_numbers(corpus: Corpus) -> list[str]:
    """Each text's file name, which a table has in its column `number`."""
    if not corpus.layout.text:
        return [PurePath(file).stem for file in corpus.files]
    numbers = read(sorted(corpus.paths), "number", remembered=corpus.layout)
    cells = dict(zip(zip(numbers.files, numbers.rows, strict=True), numbers.texts, strict=True))
    return [cells.get(place, "") for place in zip(corpus.files, corpus.rows, strict=True)]

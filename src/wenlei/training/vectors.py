"""The stages before the classifier, fitted and used by themselves."""

from __future__ import annotations

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import numpy as np

from wenlei import parallel
from wenlei.arrays import Rows
from wenlei.errors import DataError
from wenlei.features.selection import DocumentFrequency
from wenlei.features.targets import Targets
from wenlei.features.weighting import ALL_TERMS, EtfIdf
from wenlei.model.ensemble import Vectoriser
from wenlei.model.labels import Labels
from wenlei.model.recipe import Pipeline
from wenlei.text.source import Source
from wenlei.text.texts import Texts
from wenlei.training.dataset import Dataset
from wenlei.training.fit import vectorise


@dataclass(frozen=True, eq=False)
class TextVectors:
    """From texts to vectors."""

    source: Source
    vectoriser: Vectoriser

    @property
    def sparse(self) -> bool:
        return self.vectoriser.weighting is not None and self.vectoriser.reduction is None

    def of(self, texts: Texts) -> Rows:
        def read(span: slice) -> Rows:
            return self.vectoriser.apply(self.source.read(texts, span), np.arange(span.stop - span.start))[0]

        return Rows.stacked(parallel.each(read, texts.batches(self.source.batch) or [slice(0, 0)]))

    def names(self) -> list[str]:
        stage = self.vectoriser.reduction or self.vectoriser.weighting or self.source
        return self.vectoriser.names(self.source, range(stage.width))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (_without_caches(self.source), _without_caches(self.vectoriser))


def _without_caches(part: Any) -> Any:
    """A copy with only its fields. What a part builds from them, such as rjieba's engine, may not be picklable."""
    if not is_dataclass(part) or isinstance(part, type):
        return part
    return replace(part, **{field.name: _without_caches(getattr(part, field.name)) for field in fields(part)})


def _restored(source: Source, vectoriser: Vectoriser) -> TextVectors:
    source.check()  # which also notices another rjieba
    return TextVectors(source, vectoriser)


def needs_labels(pipeline: Pipeline) -> bool:
    ranks_by_class = bool(pipeline.select.features) and not isinstance(pipeline.select, DocumentFrequency)
    return pipeline.reader.counts_terms and (ranks_by_class or isinstance(pipeline.weight, EtfIdf))


def unlabelled(texts: Texts) -> Dataset:
    """The texts as one class, for stages that look at no labels."""
    if not len(texts):
        raise DataError("There are no texts to learn from.")
    return Dataset(texts, Labels(("",), False, None), Targets.of_classes(np.zeros(len(texts)), 1))


def fit_vectors(pipeline: Pipeline, data: Dataset, seed: int) -> tuple[TextVectors, Rows]:
    """The fitted stages, and the vectors of the documents that they learnt from."""
    source, counts = data.counted(pipeline)
    documents = data.learnt_from(pipeline, data.everything)
    fitted = vectorise(pipeline, counts, documents, data.targets.take(documents), seed)
    vectoriser = fitted.vectoriser
    if weighting := vectoriser.weighting:  # keep only the chosen terms
        source = source.take(weighting.terms)
        vectoriser = replace(vectoriser, weighting=replace(weighting, feature_of=ALL_TERMS))
    return TextVectors(source, vectoriser), fitted.vectors

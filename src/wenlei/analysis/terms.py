"""Each class's strongest terms, by any selector's score."""

import numpy as np

from wenlei.arrays import Array
from wenlei.errors import OptionError
from wenlei.features.statistics import Contingency, TermStatistics
from wenlei.model.recipe import Pipeline
from wenlei.training.dataset import Dataset


def class_terms(data: Dataset, pipeline: Pipeline, top: int) -> dict[str, list[tuple[str, float]]]:
    """For each label, up to `top` terms with their scores, the best first, and of equals the commoner.

    Several selectors score a term's absence as highly as its presence, so only terms that are commoner inside a class
    than outside it are listed.
    """
    if not pipeline.reader.counts_terms:
        raise OptionError("An encoder has no terms to list. Choose ngrams, jieba or another segmenter.")
    source, counts = data.counted(pipeline)
    documents = data.learnt_from(pipeline, data.everything)
    statistics = TermStatistics(counts.rows, documents, data.targets.take(documents))
    candidates = pipeline.select.candidates(statistics)

    def scores_where_present(table: Contingency) -> Array:
        speaks_for = table.a * table.d > table.b * table.c
        return np.asarray(np.where(speaks_for, pipeline.select.class_scores(table), -np.inf)[table.a > 0])

    present = statistics.by_class[candidates].sorted_indices()
    scored = present.astype(np.float64)
    scored.data = statistics.measure(candidates, scores_where_present)
    present, scored = present.tocsc(), scored.tocsc()
    strongest = {}
    for label, name in enumerate(data.labels.names):
        span = slice(*scored.indptr[label : label + 2])
        terms, scores = candidates[scored.indices[span]], scored.data[span]
        best = np.lexsort((-present.data[span], -scores))[:top]
        best = best[np.isfinite(scores[best])]
        strongest[name] = list(zip(source.names(terms[best]), scores[best].tolist(), strict=True))
    return strongest

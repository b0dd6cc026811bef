"""wenlei evaluate"""

from pathlib import Path

from wenlei.cli import console, scores
from wenlei.cli.reading import Data, Json, ModelPath, Reading, Threads


def evaluate(
    model: ModelPath,
    data: Data,
    reading: Reading,
    reporting: scores.Reporting,
    min_confidence: scores.MinConfidence = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Score a model on labelled texts."""
    from wenlei import parallel
    from wenlei.corpus.layout import Layout
    from wenlei.model import file
    from wenlei.training.assessment import assess

    trained = file.read(model)
    corpus = reading.corpus(data, trained.origin.layout or Layout(), "test")
    with parallel.limit(threads), reporting.writer([*corpus.paths, Path(model)]) as write_report:
        assessment = assess(trained, corpus.texts, corpus.labels, min_confidence)
        write_report(trained, assessment)
    if json:
        console.out_json(assessment.evaluation)
    else:
        scores.show(assessment.evaluation, f"Scores on {len(corpus):,} texts")

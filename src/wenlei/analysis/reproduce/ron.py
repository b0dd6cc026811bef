"""The RON paper's experiment: against BP, and ETF-IDF against TF-IDF; and a stream that drifts."""

from typing import Any

from wenlei.analysis.charts import line_chart
from wenlei.analysis.reproduce.drift import follow
from wenlei.analysis.reproduce.findings import Findings, verdict
from wenlei.analysis.reproduce.runs import PLAIN_TFIDF, Result, Runner, pipeline_of
from wenlei.learners.ron import Ron
from wenlei.model.recipe import Pipeline

RUNS = 5
FEATURES, REFIT_FEATURES = 1000, 4000

_BP_RUNS = 3
_BP = {"method": "bp", "hidden": 64, "epochs": 50}
_CLASSIC = _BP | {"activation": "sigmoid", "solver": "sgd", "rate": 0.1, "momentum": 0.9, "batch": 32}
_ADAM = _BP | {"activation": "relu", "solver": "adam", "rate": 0.001, "batch": 200, "penalty": 0.1}


def _on_the_papers_terms(**stages: Any) -> Pipeline:
    return pipeline_of({"base": "ron", "select": {"features": FEATURES}, **stages})


def experiment(runner: Runner, runs: int) -> Findings:
    def run(name: str, count: int, **stages: Any) -> Result:
        return runner.run(name, _on_the_papers_terms(**stages), min(runs, count))

    ours = run("RON, ETF-IDF", runs)
    plain = run("RON, TF-IDF", runs, weight=PLAIN_TFIDF)
    average = run("RON, ETF-IDF, average CHI", runs, select={"method": "chi", "combine": "mean", "features": FEATURES})
    classic = run("BP classic, ETF-IDF", _BP_RUNS, score=_CLASSIC)
    classic_plain = run("BP classic, TF-IDF", _BP_RUNS, score=_CLASSIC, weight=PLAIN_TFIDF)
    adam = run("BP Adam, ETF-IDF", _BP_RUNS, score=_ADAM)
    best = pipeline_of({"base": "ron-refit", "select": {"features": REFIT_FEATURES}})
    refit = runner.run("ron-refit (ours)", best, runs)

    split, (task, test) = runner.split, runner.matrices(_on_the_papers_terms())
    epochs = list(enumerate(Ron().train(task)[1], 1))
    stream = follow(test, split.data.targets.take(split.test), runner.first_seed)
    late = stream[len(stream) // 2 :]
    following, frozen = (100 * sum(step[field] for step in late) / len(late) for field in (1, 2))
    claims = [
        verdict("RON beats classic BP", ours, classic),
        verdict("RON beats BP with Adam", ours, adam),
        verdict("ETF-IDF beats TF-IDF, with RON", ours, plain),
        verdict("ETF-IDF beats TF-IDF, with BP", classic, classic_plain),
        verdict("Improved CHI beats average CHI", ours, average),
        f"On a drifting stream: {following:.1f}% right over its second half, where a frozen network gets "
        f"{frozen:.1f}%; at most {max(step.nodes for step in stream)} nodes, and {stream[-1].nodes} at the end.",
    ]
    plots = {
        "error.svg": line_chart(
            f"{split.corpus}: error on each text before it is learnt",
            "epoch",
            "error (%)",
            {"RON": [(number, 100 * epoch.error) for number, epoch in epochs]},
        ),
        "nodes.svg": line_chart(
            f"{split.corpus}: nodes after each epoch",
            "epoch",
            "nodes",
            {"RON": [(number, epoch.nodes) for number, epoch in epochs]},
        ),
        "drift.svg": line_chart(
            f"{split.corpus}: a stream whose topics drift",
            "texts seen",
            "accuracy (%)",
            {"RON, learning on": [(step.texts, 100 * step.accuracy) for step in stream]},
            {"frozen after the first phase": [(step.texts, 100 * step.frozen_accuracy) for step in stream]},
        ),
        "drift-nodes.svg": line_chart(
            f"{split.corpus}: nodes on the drifting stream",
            "texts seen",
            "nodes",
            {"RON, learning on": [(0, 0), *((step.texts, step.nodes) for step in stream)]},
        ),
    }
    return Findings([ours, plain, average, classic, classic_plain, adam, refit], claims, plots)

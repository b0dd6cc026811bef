"""The hypernetwork paper's experiment: against KNN and an SVM, and over a range of orders."""

from typing import Any, NamedTuple

from wenlei.analysis.charts import line_chart
from wenlei.analysis.reproduce.findings import Findings, verdict
from wenlei.analysis.reproduce.protocol import CorpusName
from wenlei.analysis.reproduce.runs import PLAIN_TFIDF, Macro, Result, Runner, pipeline_of
from wenlei.learners.hypernetwork import Hypernetwork
from wenlei.model.recipe import Pipeline

RUNS = 20
_SWEEP_RUNS, _WEIGHTED_RUNS = 5, 3


class Setting(NamedTuple):
    features: int
    order: int
    published: Macro | None  # the paper's tables are lost; its text gives Fudan's figures
    swept: tuple[int, ...]


PAPER: dict[CorpusName, Setting] = {
    "Fudan": Setting(400, 30, Macro(0.872, 0.869, 0.870), (5, 10, 15, 20, 25, 30, 35, 40, 50, 60)),
    "Sogou": Setting(800, 35, None, (10, 15, 20, 25, 30, 35, 40, 45, 50, 70, 100)),
}


def experiment(runner: Runner, runs: int) -> Findings:
    corpus = runner.split.corpus
    paper = PAPER[corpus]

    def on_the_papers_terms(score: dict[str, Any], weight: dict[str, Any] | None = None) -> Pipeline:
        recipe = {"base": "hypernetwork", "select": {"features": paper.features}, "score": score}
        return pipeline_of(recipe | ({"weight": weight} if weight else {}))

    def of_order(order: int, name: str, count: int) -> Result:
        return runner.run(name, on_the_papers_terms({"order": order}), count)

    ours = of_order(paper.order, "hypernetwork", runs)
    literal = on_the_papers_terms({"order": paper.order, "shrink": "when-exceeded"})
    knn = runner.run("KNN, k = 28", on_the_papers_terms({"method": "knn", "k": 28}, PLAIN_TFIDF), 1)
    polynomial = {"method": "svm", "kernel": "polynomial", "degree": 1, "gamma": 1}
    svm = runner.run("SVM, polynomial of degree 1", on_the_papers_terms(polynomial, PLAIN_TFIDF), 1)
    few = min(runs, _WEIGHTED_RUNS)
    extras = [
        runner.run("hypernetwork, literal cap rule", literal, few),
        runner.run("hypernetwork-weighted (ours)", on_the_papers_terms({"method": "hypernetwork-weighted"}), few),
    ]
    sweep = {order: of_order(order, f"order {order}", min(runs, _SWEEP_RUNS)) for order in paper.swept}
    best = max(sweep, key=lambda order: sweep[order].f1)
    claims = [
        verdict("The hypernetwork beats KNN", ours, knn),
        verdict("The hypernetwork beats the SVM", ours, svm),
        f"The best order is {paper.order}: here it is {best} "
        f"({100 * sweep[best].f1:.1f}, and {100 * sweep[paper.order].f1:.1f} at {paper.order}).",
    ]
    levels = {result.method: result.f1 for result in (knn, svm)}
    levels |= {"published": paper.published.f1} if paper.published else {}
    task = runner.matrices(literal)[0]
    histories = {
        "cap always shrinks": Hypernetwork(order=paper.order).evolve(task)[1],
        "literal cap rule": Hypernetwork(order=paper.order, shrink="when-exceeded").evolve(task)[1],
    }
    plots = {
        "order.svg": line_chart(
            f"{corpus}: F1 by the order of the edges",
            "order",
            "macro F1 (%)",
            {"hypernetwork": [(order, 100 * result.f1) for order, result in sweep.items()]},
            {name: [(min(sweep), 100 * f1), (max(sweep), 100 * f1)] for name, f1 in levels.items()},
        ),
        "error.svg": line_chart(
            f"{corpus}: training error as the edges evolve",
            "generation",
            "error (%)",
            {name: list(enumerate(100 * step.error for step in history)) for name, history in histories.items()},
        ),
        "replaced.svg": line_chart(
            f"{corpus}: edges replaced",
            "generation",
            "edges",
            {name: list(enumerate(step.replaced for step in history[:-1])) for name, history in histories.items()},
        ),
    }
    return Findings([ours, knn, svm, *extras], claims, plots, paper.published, sweep)

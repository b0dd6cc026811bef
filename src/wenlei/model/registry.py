"""Every method and every fitted part, by name. Modules are imported only when they are asked for.

Names are written into recipes and model files, so they never change.
"""

from importlib import import_module
from typing import Any

#: Stage -> method -> its options class. The first of each stage is the default; each classifier is a recipe too.
METHODS: dict[str, dict[str, str]] = {
    "terms": {
        "ngrams": "text.scanner.Ngrams",
        "jieba": "text.jieba.Jieba",
        "fmm": "text.matching.ForwardMatching",
        "bmm": "text.matching.BackwardMatching",
        "bimm": "text.matching.BidirectionalMatching",
        "shortest-path": "text.matching.ShortestPath",
        "statistical": "text.statistical.Statistical",
        "presegmented": "text.presegmented.Presegmented",
        "encoder": "text.encoder.Encoder",
    },
    "select": {
        "df": "features.selection.DocumentFrequency",
        "ig": "features.selection.InformationGain",
        "mi": "features.selection.MutualInformation",
        "chi": "features.selection.Chi",
        "improved-chi": "features.selection.ImprovedChi",
        "cross-entropy": "features.selection.CrossEntropy",
        "evidence": "features.selection.Evidence",
        "odds-ratio": "features.selection.OddsRatio",
    },
    "weight": {
        "tfidf": "features.weighting.TfIdf",
        "boolean": "features.weighting.Boolean",
        "tf": "features.weighting.TermFrequency",
        "etfidf": "features.weighting.EtfIdf",
    },
    "reduce": {
        "none": "features.reduction.Reducer",
        "lsi": "features.lsi.Lsi",
        "isomap": "features.manifold.Isomap",
        "lle": "features.manifold.Lle",
        "laplacian": "features.manifold.Laplacian",
    },
    "score": {
        "linear": "learners.linear.LinearSvm",
        "rocchio": "learners.rocchio.Rocchio",
        "bayes": "learners.bayes.Bayes",
        "knn": "learners.knn.Knn",
        "svm": "learners.svm.Svm",
        "maxent": "learners.maxent.MaxEnt",
        "least-squares": "learners.least_squares.LeastSquares",
        "perceptron": "learners.perceptron.Perceptron",
        "tree": "learners.tree.DecisionTree",
        "bp": "learners.bp.BackPropagation",
        "adaboost": "learners.adaboost.AdaBoost",
        "bagging": "learners.bagging.Bagging",
        "association": "learners.association.Association",
        "keywords": "learners.keywords.Keywords",
        "hypernetwork": "learners.hypernetwork.Hypernetwork",
        "hypernetwork-weighted": "learners.weighted_hypernetwork.WeightedHypernetwork",
        "ron": "learners.ron.Ron",
        "encoder-head": "learners.encoder_head.EncoderHead",
    },
}

#: Ready recipes besides the classifiers' own: what each is, and its table.
RECIPES: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": (
        "The default: linear models whose settings are chosen on held-out folds.",
        {"weight": {"idf_power": 0.5}, "score": {"label_names": 1.0}, "search": {}},
    ),
    "vote": (
        "A vote among any recipes, named in members.",
        {"combine": "vote", "members": ["linear", "rocchio", "perceptron"]},
    ),
    "ron-refit": (
        "RON on more features, with its output layer solved again by ridge regression.",
        {
            "base": "ron",
            "select": {"method": "chi", "combine": "mean", "features": "auto", "per_text": 200},
            "weight": {"method": "tfidf", "sublinear": True, "smooth": False},
            "score": {"refit": True},
        },
    ),
    "encoder": (
        "For few examples: a frozen pretrained encoder, blended with auto.",
        {"combine": "blend", "members": ["encoder-head", "auto"]},
    ),
}

#: What a model file may hold wherever a source, segmenter, reduction or scorer belongs.
PARTS: dict[str, str] = {
    "scanner": "text.scanner.Scanner",
    "encoder": "text.encoder.EncoderSource",
    "word-list": "text.word_list.WordListSource",
    "jieba": "text.jieba.JiebaSegmenter",
    "matching": "text.matching.MatchingSegmenter",
    "statistical": "text.statistical.StatisticalSegmenter",
    "presegmented": "text.presegmented.PresegmentedSegmenter",
    "projection": "features.lsi.Projection",
    "landmarks": "features.manifold.Landmarks",
    "linear": "scorers.linear.Linear",
    "sparse-linear": "scorers.linear.SparseLinear",
    "presence": "scorers.presence.Presence",
    "trees": "scorers.trees.Trees",
    "neighbours": "scorers.neighbours.Neighbours",
    "support-vectors": "scorers.support_vectors.SupportVectors",
    "layers": "scorers.layers.Layers",
    "hyperedges": "scorers.hyperedges.Hyperedges",
    "rbf": "scorers.rbf.RbfNetwork",
}


def imported(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"wenlei.{module}"), name)


def name_of(value: object, table: dict[str, str]) -> str | None:
    """The name under which a value's class stands in a table."""
    path = f"{type(value).__module__}.{type(value).__name__}".removeprefix("wenlei.")
    return next((name for name, entry in table.items() if entry == path), None)


def recipe_names() -> list[str]:
    return [*RECIPES, *METHODS["score"]]

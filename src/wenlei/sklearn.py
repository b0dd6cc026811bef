"""wenlei as scikit-learn estimators."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, csr_matrix, issparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from wenlei import api, parallel
from wenlei.api import Column
from wenlei.arrays import Array, Rows
from wenlei.errors import DataError, OptionError
from wenlei.model.recipe import Recipe, RecipeSource
from wenlei.text.texts import Texts, as_list
from wenlei.training.dataset import Dataset
from wenlei.training.vectors import fit_vectors, needs_labels, unlabelled

__all__ = ["TextClassifier", "TextVectorizer"]


def _labels(y: Any) -> tuple[list[Any], int]:
    """Labels as wenlei takes them; and, if `y` is a matrix of 0 and 1 with a column a label, its width."""
    if y is None:
        raise DataError("This recipe learns from labels, and none were given. Call fit(texts, labels).")
    if not issparse(y):
        rows = as_list(y, "labels") if len(getattr(y, "shape", (0,))) == 1 else y
        if type(rows) is list and not any(isinstance(row, list | tuple | set | np.ndarray) for row in rows):
            return rows, 0
        y = np.array(rows, object)
        if y.ndim == 2 and y.shape[1] == 1:
            return y[:, 0].tolist(), 0
        if y.ndim != 2 or not ((y == 0) | (y == 1)).all():
            raise DataError("Several labels a text must be a matrix of 0 and 1. Make one with MultiLabelBinarizer.")
    matrix = csr_array(y.astype(bool))
    matrix.eliminate_zeros()
    return [row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1])], matrix.shape[1]


class _TextEstimator(BaseEstimator):  # type: ignore[misc]
    settings: Mapping[str, Any] | None

    def set_params(self, **params: Any) -> Self:
        """As in scikit-learn; also, `stage__option=value` puts `"stage.option": value` into `settings`."""
        super().set_params(**{name: value for name, value in params.items() if "__" not in name})
        if options := {name.replace("__", "."): value for name, value in params.items() if "__" in name}:
            self.settings = {**(self.settings or {}), **options}
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class TextClassifier(ClassifierMixin, _TextEstimator):  # type: ignore[misc]
    """Any recipe, from texts to labels. The arguments are those of `wenlei.train`; `model_` is the fitted model."""

    def __init__(
        self,
        recipe: RecipeSource = "auto",
        settings: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        estimate: bool = False,
        threads: int | None = None,
    ) -> None:
        self.recipe, self.settings, self.seed, self.estimate, self.threads = recipe, settings, seed, estimate, threads

    def fit(self, X: Column, y: Any) -> Self:
        """`y` holds a label for each text, or is a matrix of 0 and 1 with a column a label."""
        labels, columns = _labels(y)
        self.model_ = api.train(
            X, labels, self.recipe, self.seed, settings=self.settings, estimate=self.estimate, threads=self.threads
        )
        self.classes_ = np.arange(columns) if columns else np.array(self.model_.labels)
        return self

    def predict(self, X: Column) -> Array:
        """Metrics need an answer for every text, so one with no known term gets the commonest class."""
        check_is_fitted(self)
        trained, texts = self.model_.trained, Texts(X)
        with parallel.limit(self.threads):
            if self.model_.multilabel:
                return self._widened((trained.answers(texts, 1, 0.0).given.to_scipy() != 0).toarray().astype(int))
            values, known = trained.scores(texts)
        return np.asarray(self.classes_[np.where(known > 0, values.argmax(axis=1), trained.decision.priors.argmax())])

    def predict_proba(self, X: Column) -> Array:
        """Shape (texts, classes), in the order of `classes_`. A text with no known term gets the priors."""
        check_is_fitted(self)
        probabilities = self.model_.predict_proba(X, threads=self.threads)
        return self._widened(probabilities) if self.model_.multilabel else probabilities

    def _widened(self, table: Array) -> Array:
        """With a column of zeros for each column of `y` that no training text had."""
        wide = np.zeros((len(table), len(self.classes_)), table.dtype)
        wide[:, np.array(self.model_.labels)] = table
        return wide

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class TextVectorizer(TransformerMixin, _TextEstimator):  # type: ignore[misc]
    """A recipe's stages before its classifier, from texts to float32 vectors: sparse, or dense after a reduction."""

    def __init__(
        self,
        recipe: RecipeSource = "linear",
        settings: Mapping[str, Any] | None = None,
        *,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.recipe, self.settings, self.seed, self.threads = recipe, settings, seed, threads

    def _fit(self, texts: Texts, y: Any) -> Rows:
        recipe, seed = Recipe.of(self.recipe, self.settings), api.checked_seed(self.seed)
        if len(recipe.members) > 1:
            raise OptionError(f"{recipe.name} combines recipes, each with vectors of its own. Name one of them.")
        pipeline = recipe.members[0]
        data = Dataset.of(texts.strings(), _labels(y)[0]) if needs_labels(pipeline) else unlabelled(texts)
        with parallel.limit(self.threads):
            self.vectors_, vectors = fit_vectors(pipeline, data, seed)
        return vectors

    def _matrix(self, vectors: Rows) -> Any:
        matrix = csr_matrix(vectors.to_scipy())
        return matrix if self.vectors_.sparse else matrix.toarray()

    def fit(self, X: Column, y: Any = None) -> Self:
        """`y` is used only by selectors and weightings that look at classes."""
        self._fit(Texts(X), y)
        return self

    def fit_transform(self, X: Column, y: Any = None) -> Any:
        texts = Texts(X)
        vectors = self._fit(texts, y)
        return self._matrix(vectors) if vectors.height == len(texts) else self.transform(texts.strings())

    def transform(self, X: Column) -> Any:
        check_is_fitted(self)
        with parallel.limit(self.threads):
            return self._matrix(self.vectors_.of(Texts(X)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array(self.vectors_.names(), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags

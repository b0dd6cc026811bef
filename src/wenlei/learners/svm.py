"""Support vector machines with a linear, polynomial or RBF kernel."""

from typing import Annotated, Any, ClassVar, Literal

import msgspec
import numpy as np

from wenlei import progress
from wenlei.arrays import Array, Floats, Rows, offsets_of
from wenlei.errors import OptionError
from wenlei.features.lengths import row_sums
from wenlei.features.nearest import Index
from wenlei.fitting import scikit_learn
from wenlei.learners.estimators import matrix
from wenlei.learners.learner import Learner, Task
from wenlei.learners.linear import LinearSvm
from wenlei.options import NonNegative, Positive
from wenlei.scorers.scorer import Scorer
from wenlei.scorers.support_vectors import MAX_DEGREE, Kernel, SupportVectors

MAX_DOCUMENTS = 50_000
MAX_LABELS = 200
#: Up to this many documents (1.8 GB) the whole kernel matrix is computed first, which is far quicker than libsvm.
_PRECOMPUTED = 15_000
#: libsvm may never converge on a badly scaled kernel, and cannot be interrupted.
_STEPS_A_DOCUMENT = 100


class Svm(Learner, frozen=True):
    """A support vector machine with a linear, polynomial or RBF kernel."""

    sharpness: ClassVar[float] = LinearSvm.sharpness

    kernel: Literal["linear", "polynomial", "rbf"] = "linear"
    c: Positive = 1.0
    degree: Annotated[int, msgspec.Meta(ge=1, le=MAX_DEGREE)] = 2
    gamma: Positive | Literal["auto"] = "auto"  # auto: 1 / the mean squared length of the vectors
    constant: NonNegative = 1.0

    @property
    def multilabel(self) -> bool:  # type: ignore[override]
        return self.kernel == "linear"

    def fit(self, task: Task) -> Scorer:
        if self.kernel == "linear":
            return LinearSvm(c=self.c, bayes=0).fit(task)
        if task.targets.documents > MAX_DOCUMENTS or task.targets.labels > MAX_LABELS:
            raise OptionError(
                f"The {self.kernel} kernel takes at most {MAX_DOCUMENTS:,} texts and "
                f"{MAX_LABELS} labels. This data has {task.targets.documents:,} texts and {task.targets.labels:,} "
                "labels. Use score.kernel=linear."
            )
        squares = row_sums(task.vectors, 2).astype(np.float32)
        gamma = 1 / max(float(squares.mean()), 1e-9) if self.gamma == "auto" else self.gamma
        kernel = Kernel(self.kernel, gamma, self.degree, self.constant)
        fitted = self._solved(task, kernel, squares)
        sign = -1 if task.targets.labels == 2 else 1  # scikit-learn turns a lone pair around
        duals = fitted.dual_coef_ if isinstance(fitted.dual_coef_, np.ndarray) else fitted.dual_coef_.toarray()
        return SupportVectors(
            Index.of(task.vectors.take(fitted.support_), "dot"),
            squares[fitted.support_],
            kernel,
            offsets_of(fitted.n_support_),
            np.ascontiguousarray(sign * duals, np.float32),
            np.asarray(sign * fitted.intercept_, np.float32),
        )

    def _solved(self, task: Task, kernel: Kernel, squares: Floats) -> Any:
        from sklearn.svm import SVC

        documents = task.targets.documents
        if kernel.function == "polynomial" and kernel.gamma * squares.max() + kernel.constant > kernel.largest_base:
            raise OptionError("The polynomial kernel's values are too large. Lower score.gamma, constant or degree.")
        svm = SVC(C=self.c, max_iter=_STEPS_A_DOCUMENT * max(documents, 1000), random_state=0)
        with scikit_learn(), progress.task("Fitting"):
            if documents <= _PRECOMPUTED:
                return svm.set_params(kernel="precomputed").fit(
                    _gram(task.vectors, kernel, squares), task.targets.classes
                )
            name = "rbf" if kernel.function == "rbf" else "poly"
            svm.set_params(kernel=name, gamma=kernel.gamma, degree=kernel.degree, coef0=kernel.constant)
            return svm.fit(matrix(task), task.targets.classes)


def _gram(vectors: Rows, kernel: Kernel, squares: Floats) -> Array:
    gram = np.empty((vectors.height, vectors.height))

    def fill(span: slice, products: Floats) -> None:
        gram[span] = kernel.values(products, squares[span], squares)

    Index.of(vectors, "dot").compare(vectors, fill)
    return gram

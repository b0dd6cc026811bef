"""A linear head for an encoder's vectors: ridge regression, pulled toward what the labels' own names say."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from wenlei.arrays import Array, Rows
from wenlei.errors import OptionError
from wenlei.features.lengths import unit_length
from wenlei.fitting import scikit_learn
from wenlei.learners.learner import Learner, Task
from wenlei.scorers.linear import from_weights
from wenlei.scorers.scorer import Scorer
from wenlei.text.dictionary import read_lines

_MOST_FEATURES = 8192
#: For vectors of about unit length.
_PENALTIES = (0.5, 1.0, 2.0, 4.0)
#: How far names are trusted before any example is seen, and by how much that is expected to be wrong.
_TRUST, _TRUST_SPREAD = 0.6, 0.3
#: Labels often follow opinion, which a few examples cannot tell from their subjects. These pairs differ in it alone.
_OPINIONS = (
    ("很好，我很满意", "很差，我很失望"),
    ("非常喜欢，值得推荐", "非常糟糕，不推荐"),
    ("比想象的好，没有任何问题", "没有想象的好，问题很多"),
    ("太棒了", "太烂了"),
    ("不错", "不好"),
    ("好评", "差评"),
)
#: Vectors grow by this much along that axis, which makes a weight on it cheaper. Its sign is left to the examples.
_STRETCH = 1.5


class EncoderHead(Learner, frozen=True):
    """A linear head on a pretrained encoder, which starts from the labels' names."""

    stages: ClassVar[Mapping[str, Any]] = {"terms": {"method": "encoder"}}
    multilabel: ClassVar[bool] = True
    sharpness: ClassVar[float] = 4.0

    descriptions: tuple[tuple[str, str], ...] = ()  # labels, each with words to read in place of its name

    @classmethod
    def read(cls, table: Any) -> Self:
        """Descriptions come as a table, or as a file with a line `label = description` for each."""
        given = table.get("descriptions", ())
        if isinstance(given, str | os.PathLike):
            lines = read_lines(given, "score.descriptions")
            if wrong := [line for line in lines if "=" not in line]:
                raise OptionError(f'{given} has the line "{wrong[0]:.40}". Write each as: label = description')
            given = [[part.strip() for part in line.split("=", 1)] for line in lines]
        elif isinstance(given, Mapping):
            given = [(str(label), description) for label, description in given.items()]
        return super().read({**table, "descriptions": given})

    def check_labels(self, labels: Sequence[str]) -> None:
        if unknown := [label for label, _ in self.descriptions if label not in labels]:
            raise OptionError(
                f'score.descriptions describes "{unknown[0]}", which is not a label of the data. '
                f"Its labels include: {', '.join(labels[:10])}."
            )

    def _meanings(self, task: Task) -> Array:
        """For each label, the unit vector from the mean of all names to its own; zeros if its name is only a code."""
        described = dict(self.descriptions)
        words = [described.get(name) or re.sub(r"^[\d\W_]+|_", " ", name) for name in task.names.labels]
        vectors = _dense(task.vectorise(words))
        read = vectors.any(axis=1)
        if read.any():
            vectors[read] -= vectors[read].mean(axis=0, dtype=float)  # so that equal names cancel exactly
        return _unit(vectors)

    def fit(self, task: Task) -> Scorer:
        if task.vectors.width > _MOST_FEATURES:
            raise OptionError(
                f"encoder-head takes up to {_MOST_FEATURES:,} features, not {task.vectors.width:,}. "
                "Use it with terms.method=encoder, and with fewer gaps in the prompt."
            )
        vectors, signs = _dense(task.vectors), np.where(task.targets.dense(), np.float32(1), np.float32(-1))
        centre, base = vectors.mean(axis=0), signs.mean(axis=0)
        vectors -= centre
        praise, blame = (_dense(task.vectorise(list(side))) for side in zip(*_OPINIONS, strict=True))
        axis = _unit((praise - blame).sum(axis=0, keepdims=True))[0]
        prior = 2 * self._meanings(task).T  # from one sign to the other is 2
        with scikit_learn():
            vectors += np.outer(_STRETCH * (vectors @ axis), axis)
            weights = _ridge(vectors, signs - base, prior)
            weights += np.outer(axis, _STRETCH * (axis @ weights))
            return from_weights(weights, base - centre @ weights)


def _dense(rows: Rows) -> Array:
    return np.asarray(rows.to_scipy().toarray())


def _unit(vectors: Array) -> Array:
    return _dense(unit_length(Rows.of(vectors)))


def _ridge(vectors: Array, targets: Array, prior: Array) -> Array:
    """The W that minimises |vectors W - targets|² + penalty |W - trust prior|², for centred vectors and targets.

    Penalty and trust are those with the least leave-one-out error, which one decomposition gives in closed form.
    """
    documents, features = vectors.shape
    if documents <= features:
        energies, basis = np.linalg.eigh(vectors @ vectors.T)
        components = basis * np.sqrt(energies.clip(0))
    else:
        energies, basis = np.linalg.eigh(vectors.T @ vectors)
        components = vectors @ basis
    guesses, squares = vectors @ prior, components**2

    def residuals(wanted: Array, penalty: float) -> Array:
        return np.asarray(wanted - components @ (components.T @ wanted / (energies[:, None] + penalty)))

    def tried(penalty: float) -> tuple[float, float, float]:
        freedom = 1 - 1 / documents - squares @ (1 / (energies[:, None] + penalty))  # 1 - leverage
        missed, offered = (residuals(wanted, penalty) / freedom for wanted in (targets, guesses))
        doubt = np.mean(missed**2) / _TRUST_SPREAD**2 + 1e-9
        trust = max(0.0, float((np.sum(missed * offered) + doubt * _TRUST) / (np.sum(offered**2) + doubt)))
        return float(np.sum((missed - trust * offered) ** 2)), penalty, trust

    _, penalty, trust = min(map(tried, _PENALTIES))
    return np.asarray(trust * prior + vectors.T @ residuals(targets - trust * guesses, penalty) / penalty)

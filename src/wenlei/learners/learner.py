"""What every learner promises. A learner's fields are its options; it imports scikit-learn only inside `fit`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from wenlei.arrays import Array, Rows
from wenlei.errors import OptionError
from wenlei.features.targets import Targets
from wenlei.options import Options
from wenlei.scorers.scorer import Names, Scorer
from wenlei.text.source import Terms

NOT_UPDATABLE = "Only linear recipes and RON can be updated. Train again on the old and new data together."


@dataclass(frozen=True, eq=False)
class Task:
    """What to learn from: two labels or more, each with a document, and a feature or more. A vector may be empty."""

    vectors: Rows
    targets: Targets
    names: Names
    seed: int
    #: The vectors of any other texts, such as the labels' own names.
    vectorise: Callable[[list[str]], Rows]


@dataclass(frozen=True, eq=False)
class History:
    """What an update knows of the earlier data. In its task, the earlier features and labels come first."""

    scorer: Scorer
    documents: int
    sizes: Array  # documents of each earlier label
    frequencies: Array  # df of each earlier feature
    term_weights: Array  # the weighting's factor for each feature, earlier or new


class Learner(Options, frozen=True):
    """A choice for the `score` stage."""

    #: The other stages of the ready recipe of the same name, in the shape of a recipe's TOML.
    stages: ClassVar[Mapping[str, Any]] = {}
    #: Whether `fit` takes multi-label targets. If not, a document comes once for each of its labels.
    multilabel: ClassVar[bool] = False
    #: Whether it needs features that are terms, and so cannot follow a reduction or an encoder.
    needs_terms: ClassVar[bool] = False
    #: Scores times this are taken as logits until the model is calibrated.
    sharpness: ClassVar[float] = 1.0

    def own_terms(self) -> Terms | None:
        """What replaces the recipe's `terms` stage, for a learner whose options say which terms it needs."""
        return None

    def check_labels(self, labels: Sequence[str]) -> None:
        """Raise OptionError if an option names a label that the data lacks. A fold's task may lack some."""

    def fit(self, task: Task) -> Scorer:
        raise NotImplementedError

    def update(self, task: Task, history: History) -> Scorer:
        """Learn more without the earlier data. Here a label may have no documents."""
        raise OptionError(NOT_UPDATABLE)

"""A back-propagation network with one hidden layer."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import msgspec
import numpy as np

from wenlei import parallel, progress
from wenlei.errors import OptionError
from wenlei.fitting import scikit_learn
from wenlei.learners.estimators import MAX_CELLS, both_labels, limit_table, matrix
from wenlei.learners.learner import Learner, Task
from wenlei.options import Count, NonNegative, Positive, Share
from wenlei.scorers.layers import Activation, Layers
from wenlei.scorers.linear import from_weights
from wenlei.scorers.scorer import Scorer

#: What `epochs = "auto"` comes to: enough for this many batches, within these bounds.
_BATCHES, _FEWEST_EPOCHS, _MOST_EPOCHS = 150, 2, 50


class BackPropagation(Learner, frozen=True):
    """A back-propagation network with one hidden layer."""

    stages: ClassVar[Mapping[str, Any]] = {"select": {"method": "chi", "features": 8000}}
    multilabel: ClassVar[bool] = True

    hidden: Annotated[int, msgspec.Meta(ge=1, le=4096)] = 64
    activation: Activation = "relu"
    solver: Literal["adam", "sgd"] = "adam"
    rate: Positive = 0.005
    momentum: Share = 0.9  # for sgd
    batch: Count = 200
    penalty: NonNegative | Literal["auto"] = "auto"  # auto: 100 / the number of texts, and at most 0.3
    epochs: Count | Literal["auto"] = "auto"

    def fit(self, task: Task) -> Scorer:
        from sklearn.neural_network import MLPClassifier

        limit_table("bp", task, texts=task.vectors.height)
        if task.vectors.width * self.hidden > MAX_CELLS:
            raise OptionError(
                f"bp needs {task.vectors.width:,} features x {self.hidden:,} hidden units, and the limit is "
                f"{MAX_CELLS:,} weights. Lower select.features or score.hidden."
            )
        network = MLPClassifier(
            (self.hidden,),
            "logistic" if self.activation == "sigmoid" else self.activation,
            solver=self.solver,
            alpha=self.penalty_for(task.vectors.height),
            batch_size=self.batch,
            learning_rate_init=self.rate,
            momentum=self.momentum,
            random_state=np.random.RandomState(task.seed),  # a plain seed would repeat one order in every epoch
        )
        vectors, targets = matrix(task), task.targets
        wanted, epochs = targets.dense() if targets.multilabel else targets.classes, self.epochs_for(targets.documents)
        with scikit_learn(), progress.task("Fitting", epochs) as advance:
            for _ in range(epochs):
                parallel.check_stopped()
                try:
                    network.partial_fit(vectors, wanted, classes=np.arange(targets.labels))
                except ValueError as error:
                    raise OptionError(f"The network diverged at score.rate={self.rate}. Lower it.") from error
                advance(status=f"loss {network.loss_:.3f}")
        (inward, outward), (thresholds, biases) = network.coefs_, network.intercepts_
        output = from_weights(both_labels(outward), both_labels(biases))
        return Layers(from_weights(inward, thresholds), self.hidden, self.activation, output)

    def penalty_for(self, documents: int) -> float:
        return min(100 / documents, 0.3) if self.penalty == "auto" else self.penalty

    def epochs_for(self, documents: int) -> int:
        if self.epochs != "auto":
            return self.epochs
        return min(max(round(_BATCHES / -(-documents // self.batch)), _FEWEST_EPOCHS), _MOST_EPOCHS)

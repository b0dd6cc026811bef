"""RON on a stream whose topics drift."""

from typing import NamedTuple

import numpy as np

from wenlei.arrays import Array, Offsets, Rows
from wenlei.features.targets import Targets
from wenlei.learners.online_network import OnlineNetwork
from wenlei.learners.ron import Ron, directions
from wenlei.scorers.rbf import RbfNetwork

LABELS = 3
#: The stream is scored in this many steps a phase.
_STEPS = 3


class Step(NamedTuple):
    texts: int  # seen so far
    accuracy: float  # on this step's texts, each just before it was learnt
    frozen_accuracy: float  # of the network as it stood after the first phase
    nodes: int


def phases(topics: Array, random: np.random.Generator) -> list[Offsets]:
    """Documents in phases. Phase p mixes the topics p, p + 1 and p + 2; no document comes twice."""
    thirds = [np.array_split(random.permutation(np.flatnonzero(topics == t)), LABELS) for t in range(topics.max() + 1)]
    mixed = ([thirds[first + age][age] for age in range(LABELS)] for first in range(len(thirds) - LABELS + 1))
    return [random.permutation(np.concatenate(parts)) for parts in mixed]


def follow(vectors: Rows, topics: Targets, seed: int) -> list[Step]:
    """One pass over a stream with three labels. In each phase, one label leaves its topic for a new one."""
    random = np.random.default_rng(seed)
    vectors, topics = directions(vectors, topics)
    targets, stream = Targets.of_classes(topics.classes % LABELS, LABELS), phases(topics.classes, random)
    # A node goes once it has been idle for a phase. The default waits two passes over all the data.
    online = OnlineNetwork(vectors, targets.rows, Ron(idle=len(stream[0])).settings(vectors, random))
    steps: list[Step] = []
    frozen: RbfNetwork | None = None
    for phase in stream:
        for documents in filter(len, np.array_split(phase, _STEPS)):
            right = frozen_right = online.learn(documents)
            if frozen:
                frozen_right = frozen.score(vectors.take(documents)).argmax(axis=1) == targets.classes[documents]
            seen = len(documents) + (steps[-1].texts if steps else 0)
            steps.append(Step(seen, float(right.mean()), float(frozen_right.mean()), online.nodes))
        frozen = frozen or online.network()
    return steps

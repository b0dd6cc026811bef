import numpy as np
import pytest
from scipy.sparse import random_array
from threadpoolctl import threadpool_limits

from wenlei.arrays import Rows
from wenlei.features.targets import Targets
from wenlei.learners.encoder_head import EncoderHead
from wenlei.learners.imitation import imitate
from wenlei.learners.learner import Task
from wenlei.scorers.scorer import Names


def encoder_head(random):
    def vectorise(words):
        return Rows.of(random.normal(size=(len(words), 400)) / 20)

    vectors, targets = vectorise(range(500)), Targets.of_classes(np.arange(500) % 4, 4)
    return EncoderHead().fit(Task(vectors, targets, Names(list, list("甲乙丙丁")), 0, vectorise)).score(vectors)


def imitation(random):
    vectors = Rows.of(random_array((200, 200_000), density=0.002, rng=random))
    return imitate(vectors, random.normal(size=(200, 3)).astype(np.float32), 1.0).score(vectors)


@pytest.mark.parametrize("fitted_scores", [encoder_head, imitation])
def test_scores_do_not_depend_on_the_threads_of_blas(fitted_scores):
    def scores(threads):
        with threadpool_limits(threads, "blas"):
            return fitted_scores(np.random.default_rng(0))

    assert np.array_equal(scores(1), scores(2))

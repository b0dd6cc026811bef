import numpy as np
import pytest

from wenlei.model.ensemble import Scores
from wenlei.training.blend import blend
from wenlei.training.dataset import Dataset


def dataset(labels):
    return Dataset.of([f"text {row}" for row in range(len(labels))], labels)


def member(classes, separation, random):
    """Unit normal noise, with `separation` added to the true label: by Bayes's rule, its best weight is that too."""
    values = random.normal(size=(len(classes), 3)) + separation * np.eye(3)[classes]
    return Scores(values.astype(np.float32), np.ones(len(classes), np.float32))


@pytest.mark.parametrize("multilabel", [False, True])
def test_weights_approach_those_of_bayes_rule(multilabel):
    random = np.random.default_rng(0)
    classes = random.integers(3, size=4000)
    data = dataset(classes[:, None].tolist() if multilabel else classes)
    parts = [member(classes, separation, random) for separation in (1.5, 0.5, 0)]
    weights, _ = blend(parts, [1, 4, 1], data, data.everything)
    assert weights == pytest.approx([1.5, 0.5, 0], abs=0.1)
    assert min(weights) > 0


def test_a_document_has_no_say_in_the_weights_that_score_it():
    random = np.random.default_rng(1)
    classes = random.integers(3, size=32)
    parts = [member(classes, 1, random) for _ in range(2)]
    relabelled = np.array([(classes[0] + 1) % 3, *classes[1:]])
    (weights, scores), (other_weights, other_scores) = (
        blend(parts, [1, 1], dataset(labels), np.arange(32)) for labels in (classes, relabelled)
    )
    assert weights != other_weights
    assert scores.values[0].tolist() == other_scores.values[0].tolist()


def test_a_few_faultless_documents_do_not_send_a_weight_to_infinity():
    random = np.random.default_rng(2)
    classes = np.arange(6) % 3
    weights, _ = blend([member(classes, 5, random), member(classes, 0, random)], [1, 1], dataset(classes), np.arange(6))
    assert 1 < weights[0] < 2


def test_a_member_with_no_evidence_keeps_its_usual_weight():
    random = np.random.default_rng(3)
    classes = np.arange(30) % 3
    silent = member(classes, -3, random)._replace(known=np.zeros(30, np.float32))
    weights, _ = blend([member(classes, 1, random), silent], [1, 4], dataset(classes), np.arange(30))
    assert weights[1] == pytest.approx(4)

"""The head on made-up vectors, which needs no encoder."""

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

import wenlei
from wenlei.arrays import Rows
from wenlei.features.targets import Targets
from wenlei.learners.encoder_head import EncoderHead
from wenlei.learners.learner import Task
from wenlei.model.recipe import Recipe
from wenlei.scorers.scorer import Names

NAMES = ["cat", "dog", "fox", "owl"]
WIDTH = 60
CENTRES = np.random.default_rng(0).normal(size=(4, WIDTH)) / np.sqrt(WIDTH) / 2.5


def sample(count, seed):
    classes = np.arange(count) % 4
    return CENTRES[classes] + np.random.default_rng(seed).normal(size=(count, WIDTH)) / np.sqrt(WIDTH), classes


def fitted(head, count, meanings, names=NAMES):
    def vectorise(words):
        return Rows.of(np.array([meanings.get(word.strip(), np.zeros(WIDTH)) for word in words]))

    vectors, classes = sample(count, 1)
    return head.fit(Task(Rows.of(vectors), Targets.of_classes(classes, 4), Names(list, names), 0, vectorise))


def accuracy(scorer):
    vectors, classes = sample(2000, 2)
    return np.mean(scorer.score(Rows.of(vectors)).argmax(axis=1) == classes)


@pytest.mark.parametrize("count", [24, 200])
def test_without_names_it_is_ridge_regression_tuned_by_leaving_one_out(count):
    (vectors, classes), (tests, _) = sample(count, 1), sample(50, 2)
    expected = RidgeCV([0.5, 1, 2, 4]).fit(vectors, 2 * np.eye(4)[classes] - 1).predict(tests)
    assert fitted(EncoderHead(), count, {}).score(Rows.of(tests)) == pytest.approx(expected, abs=1e-3)


def test_names_help_even_behind_a_code():
    coded = [f"0{number}-{name}" for number, name in enumerate(NAMES)]
    named = fitted(EncoderHead(), 8, dict(zip(NAMES, CENTRES, strict=True)), coded)
    assert accuracy(named) > accuracy(fitted(EncoderHead(), 8, {})) + 0.1


def test_examples_overrule_misleading_names():
    misled = fitted(EncoderHead(), 64, dict(zip(NAMES, CENTRES[::-1], strict=True)))
    assert accuracy(misled) > accuracy(fitted(EncoderHead(), 64, {})) - 0.02


def test_the_axis_of_opinion_is_learnt_from_fewer_examples_whichever_label_is_praise():
    for axis in (CENTRES[0] - CENTRES[1], CENTRES[1] - CENTRES[0]):
        assert accuracy(fitted(EncoderHead(), 16, {"好评": axis})) > accuracy(fitted(EncoderHead(), 16, {})) + 0.02


def test_a_description_stands_in_for_a_name():
    meanings = dict(zip(NAMES, CENTRES, strict=True))
    head = EncoderHead.read({"descriptions": dict(enumerate(NAMES))})
    assert accuracy(fitted(head, 8, meanings, list("0123"))) == accuracy(fitted(EncoderHead(), 8, meanings))


def test_a_file_of_descriptions_goes_into_the_recipe(tmp_path):
    path = tmp_path / "labels.txt"
    path.write_text("A = 退货、退款\nB=开发票\n", "utf-8")
    recipe = Recipe.of("encoder", {"score.descriptions": path})
    path.unlink()
    assert Recipe.of(recipe.to_table()).members[0].score.descriptions == (("A", "退货、退款"), ("B", "开发票"))


def test_describing_an_unknown_label_is_refused_before_the_encoder_loads():
    settings = {"score.descriptions": {"C": "物流"}, "terms.model": "/no/such/folder"}
    with pytest.raises(wenlei.WenleiError, match='"C", which is not a label'):
        wenlei.train(["退款", "发票"], ["A", "B"], "encoder", settings=settings)

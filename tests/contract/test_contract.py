"""What every registered method and ready recipe promises. A new line in the registry is tested with no edit here."""

import json
import pickle
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import wenlei
from wenlei.errors import DataError
from wenlei.model.recipe import Recipe
from wenlei.model.registry import METHODS, recipe_names

pytestmark = pytest.mark.filterwarnings("error")

REFUND, INVOICE, DELIVERY = "退换退款", "发票开具", "物流配送"
#: What a method cannot do without, or needs to be quick.
SETTINGS = {
    "keywords": {"score.rules": [f"退|换 -> {REFUND}", f"票 -> {INVOICE}"]},
    "adaboost": {"score.rounds": 10},
    "bagging": {"score.trees": 10},
    "bp": {"score.hidden": 20},
}
#: Options that lead to a scorer or a solver that no ready recipe reaches.
VARIANTS = {
    "bayes-bernoulli": ("bayes", {"score.model": "bernoulli"}),
    "svm-rbf": ("svm", {"score.kernel": "rbf"}),
    "svm-polynomial": ("svm", {"score.kernel": "polynomial"}),
    "adaboost-logistic": ("adaboost", {"score.loss": "logistic", "score.rounds": 10}),
}
CASES = {
    name: case
    for name, case in {
        **{name: (name, SETTINGS.get(name, {})) for name in recipe_names()},
        **{
            f"{stage}={method}": ("linear", {stage: method} | ({"select.features": 400} if stage == "select" else {}))
            for stage, methods in METHODS.items()
            for method in methods
            if stage != "score"
        },
        **VARIANTS,
    }.items()
    if "encoder" not in name  # it needs an extra and a download, and has tests of its own
}
every_case = pytest.mark.parametrize("case", CASES)


def recipe_of(case):
    return Recipe.of(*CASES[case])


def as_read_by(case, texts):
    """Pre-segmented texts come with their spaces."""
    return [" ".join(text) for text in texts] if case == "terms=presegmented" else texts


@pytest.fixture(scope="module")
def corpus(tickets):
    """Training texts and labels of three classes, and test texts and labels."""
    pairs = [pair for pair in zip(*tickets, strict=True) if pair[1] in (REFUND, INVOICE, DELIVERY)]
    return [list(column) for part in (pairs[:150], pairs[150:]) for column in zip(*part, strict=True)]


@pytest.fixture(scope="module")
def trained(corpus):
    return cache(lambda case: wenlei.train(as_read_by(case, corpus[0]), corpus[1], recipe_of(case), seed=7, threads=1))


@pytest.fixture(scope="module")
def saved(trained, corpus, tmp_path_factory):
    """A folder with each case's model, and the texts to try it on."""
    folder = tmp_path_factory.mktemp("models")
    for case in CASES:
        trained(case).save(folder / f"{case}.wenlei")
        (folder / f"{case}.json").write_text(json.dumps([*as_read_by(case, corpus[2]), ""]), "ascii")
    return folder


def run_script(name, folder):
    done = subprocess.run([sys.executable, Path(__file__).with_name(name), folder], capture_output=True, timeout=600)
    assert done.returncode == 0, done.stdout.decode()[-300:] + done.stderr.decode()
    return done.stdout.decode()


@every_case
def test_it_does_far_better_than_chance(case, trained, corpus):
    assert trained(case).evaluate(as_read_by(case, corpus[2]), corpus[3]).accuracy > 0.45


@every_case
def test_its_printed_recipe_trains_the_same_model_on_more_threads(case, trained, corpus, tmp_path):
    (tmp_path / "recipe.toml").write_text(recipe_of(case).to_toml(), "utf-8")
    again = wenlei.train(as_read_by(case, corpus[0]), corpus[1], tmp_path / "recipe.toml", seed=7, threads=3)
    assert pickle.dumps(again) == pickle.dumps(trained(case))


@every_case
def test_a_text_scores_the_same_alone_and_in_a_batch_on_any_threads(case, trained, corpus):
    texts = as_read_by(case, corpus[2])
    together = trained(case).predict_proba(texts, threads=1)
    np.testing.assert_array_equal(trained(case).predict_proba(texts, threads=3), together)
    np.testing.assert_allclose(trained(case).predict_proba(texts[5:6]), together[5:6], atol=1e-5)
    np.testing.assert_allclose(together.sum(axis=1), 1, atol=1e-5)


@every_case
def test_a_text_with_nothing_known_gets_no_label_and_the_priors(case, trained, corpus):
    model, texts = trained(case), ["", " \n", "齉龘"]
    priors = [corpus[1].count(label) / len(corpus[1]) for label in model.labels]
    assert model.predict(texts) == [None] * 3
    assert model.predict([]) == []
    np.testing.assert_allclose(model.predict_proba(texts), [priors] * 3, atol=1e-6)


@every_case
def test_it_learns_two_classes(case, corpus):
    rows = [row for row, label in enumerate(corpus[1]) if label != DELIVERY][:60]
    texts, labels = as_read_by(case, [corpus[0][row] for row in rows]), [corpus[1][row] for row in rows]
    assert wenlei.train(texts, labels, recipe_of(case)).evaluate(texts, labels).accuracy > 0.7


@every_case
@pytest.mark.parametrize("texts", [["我要退货", "开张发票"], ["退货", "发票", "！", "。"]], ids=["two", "marks"])
def test_tiny_data_gives_a_usable_model(case, texts):
    texts = as_read_by(case, texts)
    model = pickle.loads(pickle.dumps(wenlei.train(texts, [REFUND, INVOICE] * (len(texts) // 2), recipe_of(case))))
    np.testing.assert_allclose(model.predict_proba(texts).sum(axis=1), 1, atol=1e-5)


@every_case
def test_one_text_under_two_labels_gives_a_usable_model_or_is_refused(case):
    texts = as_read_by(case, ["我要退货"] * 2)
    with suppress(DataError):
        assert np.isfinite(wenlei.train(texts, [REFUND, INVOICE], recipe_of(case)).predict_proba(texts)).all()


@every_case
def test_several_labels_a_text_give_sensible_sets(case, corpus):
    texts, labels = corpus[0][:60], [[label] for label in corpus[1][:60]]
    texts += [corpus[0][row] + corpus[0][row + 1] for row in range(60, 90, 2)] + ["今天天气不错"]
    labels += [sorted(set(corpus[1][row : row + 2])) for row in range(60, 90, 2)] + [[]]
    texts = as_read_by(case, texts)
    scores = wenlei.train(texts, labels, recipe_of(case)).evaluate(texts, labels)
    assert scores.micro_precision > 0.6  # giving every label would make it 0.37
    assert scores.micro_recall > 0.35


def test_saved_models_predict_the_same_in_a_new_process_without_scikit_learn(trained, saved):
    assert run_script("predict_saved.py", saved).strip() == "scikit-learn was not imported"
    for case in CASES:
        expected = trained(case).predict_proba(json.loads((saved / f"{case}.json").read_bytes()))
        np.testing.assert_array_equal(np.load(saved / f"{case}.npy"), expected, case)


def test_an_edited_model_is_refused_or_harmless(saved):
    outcomes = [line.split()[-1] for line in run_script("edit_saved.py", saved).splitlines()]
    assert set(outcomes) == {"refused", "harmless"}

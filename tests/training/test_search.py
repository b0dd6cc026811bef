import numpy as np
import pytest

import wenlei
from wenlei.features.targets import Targets
from wenlei.training.choice import choose


def test_the_search_says_what_it_chose_and_that_recipe_trains_the_same_scores(model, tickets):
    assert f"C = {model.recipe.members[0].score.c:g}" in model.notes[0]
    assert model.recipe.members[0].search is None
    assert wenlei.train(*tickets, model.recipe).predict(tickets[0]) == model.predict(tickets[0])
    assert model.trained.shortcut


@pytest.mark.parametrize("effort", ["low", "high"])
@pytest.mark.parametrize("metric", ["accuracy", "macro-f1"])
def test_every_effort_and_metric_learns(tickets, effort, metric):
    model = wenlei.train(*tickets, settings={"search.effort": effort, "search.metric": metric})
    assert model.estimate.macro_f1 > 0.85


@pytest.mark.parametrize("c", [0.07, 0.5])
def test_what_the_user_sets_is_not_searched_even_at_its_default(tickets, c):
    recipe = wenlei.Recipe.of(wenlei.Recipe.of("auto", {"score.c": c}))
    assert recipe.members[0].fixed == {"c"}
    assert {setting.c for setting in wenlei.train(*tickets, recipe).recipe.members[0].score.settings} == {c}


def test_high_effort_finds_that_only_trigrams_tell():
    random = np.random.default_rng(0)
    trigrams = {0: ["甲丙丁", "乙丙戊"], 1: ["甲丙戊", "乙丙丁"]}
    labels = random.integers(2, size=400).tolist()
    texts = [f"{number}号{trigrams[label][number % 2]}" for number, label in enumerate(labels)]
    model = wenlei.train(texts, labels, settings={"search.effort": "high"})
    assert model.recipe.members[0].terms.longest == 3
    assert model.estimate.accuracy == 1


def test_a_clearly_better_candidate_is_chosen_and_a_lucky_one_does_not_flatter():
    random = np.random.default_rng(0)
    truth = Targets.of_classes(random.integers(2, size=400), 2)
    noise = random.normal(size=(300, 400, 2)).astype(np.float32)
    assert (choose(300, noise.__getitem__, truth, "accuracy").scores.argmax(axis=1) == truth.classes).mean() < 0.55
    noise[7] += truth.dense()
    assert choose(300, noise.__getitem__, truth, "accuracy").best == 7


def test_few_examples_bring_one_line_on_the_encoder(tickets, model):
    assert sum("--recipe encoder" in note for note in wenlei.train(tickets[0][:60], tickets[1][:60]).notes) == 1
    assert not any("encoder" in note for note in model.notes)

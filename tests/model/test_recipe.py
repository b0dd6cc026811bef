import pytest

import wenlei
from wenlei import Recipe
from wenlei.errors import OptionError


def test_a_file_changes_the_recipe_that_it_is_based_on(tmp_path):
    (tmp_path / "mine.toml").write_text('base = "knn"\n[score]\nk = 3\n', "utf-8-sig")
    recipe = Recipe.of(tmp_path / "mine.toml", {"select.features": "50"})
    pipeline = recipe.members[0]
    assert (recipe.name, pipeline.score.k, pipeline.select.features) == ("mine", 3, 50)
    assert pipeline.terms == Recipe.of("knn").members[0].terms


def test_a_new_method_starts_from_its_own_defaults_in_whatever_order_it_is_set():
    changes = {"select.features": 9, "select": "mi"}
    assert Recipe.of("ron-refit", changes) == Recipe.of("ron-refit", dict(reversed(changes.items())))
    assert Recipe.of("ron-refit", changes).to_table()["select"]["combine"] == "max"


def test_a_stage_of_a_combination_is_its_first_members():
    first, second = Recipe.of("vote", {"score.c": 0.2, "members": ["linear", "linear"]}).members
    assert (first.score.c, second.score.c) == (0.2, Recipe.of("linear").members[0].score.c)


def test_members_that_count_alike_share_one_scan(tickets):
    narrow = {"base": "linear", "select": {"method": "chi", "features": 300}}
    model = wenlei.train(*tickets, {"combine": "first", "members": [narrow, "linear"]})
    alone = wenlei.train(*tickets, narrow).predict(tickets[0])
    assert (len(model.trained.ensemble.sources), len(model.trained.ensemble.branches)) == (1, 2)
    assert all(one in (None, both) for one, both in zip(alone, model.predict(tickets[0]), strict=True))


@pytest.mark.parametrize(
    ("source", "settings", "cause"),
    [
        ("nope", {}, "The recipes are: auto"),
        (None, {}, "The recipes are: auto"),
        ("linear", {"scoring.c": 1}, "Its stages are: normalise, terms"),
        ("linear", {"select.method": "nope"}, "Its methods are: df, ig"),
        ("linear", {"score.k": 1}, "Its options are: c="),
        ("linear", {"score.c": -1}, "score.c"),
        ("linear", {"score.c": float("nan")}, "score.c"),
        ("linear", {"score": 3}, "must be a table"),
        ("linear", {"max_size": "big"}, "250kB"),
        ("bayes", {"reduce": "lsi"}, "cannot follow a reduction"),
        ("knn", {"search.effort": "high"}, "tunes only the linear classifier"),
        ("vote", {"members": ["vote", "linear"]}, "cannot be a member"),
    ],
)
def test_what_is_not_valid_is_refused_with_the_choices(source, settings, cause):
    with pytest.raises(OptionError, match=cause):
        Recipe.of(source, settings)


def test_an_empty_file_is_not_taken_for_the_defaults(tmp_path):
    (tmp_path / "empty.toml").touch()
    with pytest.raises(OptionError, match="is empty"):
        Recipe.of(tmp_path / "empty.toml")

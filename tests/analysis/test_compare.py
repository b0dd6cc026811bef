import json

import numpy as np
import pytest
from scipy.stats import ttest_1samp

import wenlei
from wenlei.analysis.compare import QUICK, candidates, compare, corrected_t_test
from wenlei.cli.app import main
from wenlei.errors import DataError, OptionError
from wenlei.text.scanner import Ngrams
from wenlei.training.dataset import Dataset
from wenlei.training.folds import Folds


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main(["compare", *map(str, arguments)])
    return ending.value.code, *capsys.readouterr()


def test_a_folds_score_is_that_of_a_model_trained_without_it(tickets):
    data, settings = Dataset.of(*tickets), {"select.method": "chi", "select.features": 100_000}
    result = compare(data, candidates(["bayes"], settings), folds=3).results[0]
    texts, labels, folds = np.array(tickets[0]), np.array(tickets[1]), Folds.of(data, 0, 3, None)
    expected = [
        wenlei.train(texts[folds.training(fold)], labels[folds.training(fold)], "bayes", settings=settings)
        .evaluate(texts[folds.testing(fold)], labels[folds.testing(fold)])
        .accuracy
        for fold in range(3)
    ]
    assert result.by_fold["accuracy"] == pytest.approx(expected)
    assert (result.accuracy, result.spread["accuracy"]) == pytest.approx((np.mean(expected), np.std(expected, ddof=1)))


def test_selection_does_not_see_the_held_out_labels(tickets):
    random_labels = np.random.default_rng(0).integers(2, size=len(tickets[0]))
    recipes = candidates(["bayes"], {"select.method": "chi", "select.features": 600})
    assert compare(Dataset.of(tickets[0], random_labels), recipes).results[0].accuracy < 0.58


def test_recipes_share_one_cut_of_the_texts(tickets, monkeypatch):
    sizes, fit = [], Ngrams.fit
    monkeypatch.setattr(Ngrams, "fit", lambda self, texts, how: sizes.append(len(texts)) or fit(self, texts, how))
    compare(Dataset.of(*tickets), candidates(["linear", "bayes", "knn"], {}), folds=3)
    assert sizes.count(len(tickets[0])) == 1


def test_a_real_gap_is_told_from_noise(tickets):
    recipes = candidates(["linear", "svm"], {}) | {"crippled": wenlei.Recipe.of("linear", {"select.features": 5})}
    comparison = compare(Dataset.of(*tickets), recipes)
    assert [result.within_noise for result in comparison.results] == [True, True, False]
    assert comparison.results[2].gap > 0.4


def test_the_t_test_is_widened_for_overlapping_folds():
    differences = np.array([0.03, 0.01, 0.04, -0.01, 0.02])
    widened = differences.mean() + (differences - differences.mean()) * 1.5  # √((1/5 + 1/4) / (1/5))
    assert corrected_t_test(differences[None], 10**6)[0] == pytest.approx(ttest_1samp(widened, 0).pvalue)


def test_one_text_more_in_every_fold_proves_nothing():
    assert corrected_t_test(np.full((1, 5), 1 / 20), 100)[0] > 0.05


def test_several_labels_a_text_are_ranked_by_micro_f1(tickets):
    labels = [[label, "长"] if len(text) > 20 else [label] for text, label in zip(*tickets, strict=True)]
    comparison = compare(Dataset.of(tickets[0], labels), candidates(["linear", "knn"], {}), folds=3)
    assert comparison.metric == "micro_f1"
    assert min(result.micro_f1 for result in comparison.results) > 0.6


def test_a_recipe_that_cannot_learn_is_skipped_unless_it_is_the_only_one(tickets):
    hopeless = {"hopeless": wenlei.Recipe.of("linear", {"select.min_df": 10_000})}
    comparison = compare(Dataset.of(*tickets), hopeless | candidates(["bayes"], {}), folds=3)
    assert (comparison.best, list(comparison.skipped)) == ("bayes", ["hopeless"])
    with pytest.raises(DataError, match="No term is left"):
        compare(Dataset.of(*tickets), hopeless)


def test_too_few_texts_are_refused():
    with pytest.raises(DataError, match="too few for 5 folds"):
        compare(Dataset.of(["退货", "退款", "发票", "开票"], [0, 0, 1, 1]), candidates(["linear"], {}))


def test_a_setting_that_one_recipe_lacks_names_that_recipe():
    with pytest.raises(OptionError, match="For the recipe bayes"):
        candidates(["linear", "bayes"], {"score.c": 1})


def test_the_command_ranks_the_quick_recipes(capsys, example_path):
    status, out, _ = run(capsys, example_path, "--folds", 3)
    _, *lines = out.splitlines()
    assert not status
    assert sorted(line.split()[0] for line in lines) == sorted(QUICK)
    assert lines[0].endswith("best")


def test_the_command_sweeps_an_option(capsys, example_path):
    _, out, _ = run(capsys, example_path, "--set", "select=chi", "--sweep", "select.features=10,1000", "--json")
    few, many = json.loads(out)["results"]
    assert (few["recipe"], many["recipe"]) == ("linear select.features=10", "linear select.features=1000")
    assert few["accuracy"] < many["accuracy"]
    assert few["size"] < many["size"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--recipe", "svn"], "The recipes are"),
        (["--sweep", "select.features"], "--sweep takes"),
        (["--sweep", "reduce=none,lsi", "--recipe", "bayes"], "needs terms"),
        (["--metric", "auc"], "The metrics are"),
    ],
)
def test_a_wrong_option_is_refused_before_the_data_is_read(capsys, arguments, message):
    status, _, errors = run(capsys, "no-such-file.csv", *arguments)
    assert status == 2
    assert message in errors

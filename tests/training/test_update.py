"""Updating and shrinking."""

import pickle
from statistics import mean

import pytest

import wenlei
from wenlei.model import file


def without(tickets, label):
    rows = list(zip(*tickets, strict=True))
    return [tuple(zip(*[row for row in rows if (row[1] == label) == wanted], strict=True)) for wanted in (False, True)]


def test_a_correction_takes_effect_and_the_old_model_is_untouched(model, tickets):
    text = "七天无理由是从哪天派送开始算"
    before = model.predict([text])
    updated = model.update([text], ["商品质量"])
    assert updated.predict([text]) == ["商品质量"] != before == model.predict([text])
    assert updated.evaluate(*tickets).accuracy > 0.98


def test_new_words_are_learnt(model):
    assert model.predict(["kuaidi"]) == [None]
    assert model.update(["KuaiDi 到哪了"], ["物流配送"]).predict(["kuaidi"]) == ["物流配送"]


@pytest.mark.parametrize(("recipe", "recall"), [("auto", 0.85), ("linear", 0.85), ("ron", 0.35)])
def test_a_new_label_is_learnt_without_forgetting_the_others(tickets, recipe, recall):
    losses, recalls = [], []
    for label in sorted(set(tickets[1])):
        (texts, labels), (new_texts, new_labels) = without(tickets, label)
        model = wenlei.train(texts[:300], labels[:300], recipe)
        updated = pickle.loads(pickle.dumps(model.update(new_texts[:60], new_labels[:60])))
        assert updated.labels == [*model.labels, label]
        recalls.append(updated.evaluate(new_texts[60:], new_labels[60:]).accuracy)
        before, after = (one.evaluate(texts[300:], labels[300:]).accuracy for one in (model, updated))
        losses.append(before - after)
    assert mean(recalls) > recall
    assert mean(losses) < 0.04


def test_calibration_and_the_threshold_are_dropped_aloud(tickets, caplog):
    model = wenlei.train(*tickets, settings={"decide.target_precision": 0.95})
    updated = model.update(["发票"], ["发票开具"])
    assert model.trained.decision.min_confidence > 0 == updated.trained.decision.min_confidence
    assert updated.estimate is None
    assert "calibration and any precision threshold are dropped" in caplog.text


def test_a_multi_label_model_updates(paired_tickets):
    texts, labels = paired_tickets
    model = wenlei.train(texts[:100], labels[:100])
    before, after = (
        one.evaluate(texts[400:], labels[400:]) for one in (model, model.update(texts[100:400], labels[100:400]))
    )
    assert after.micro_f1 > before.micro_f1 + 0.03


def test_a_model_of_integers_takes_a_new_one_from_text():
    assert wenlei.train(["快递", "发票"], [1, 2]).update(["退款", "发票"], ["3", "2"]).labels == [1, 2, 3]


def test_what_cannot_be_updated_says_so(tickets, model):
    with pytest.raises(wenlei.WenleiError, match="Only linear recipes and RON"):
        wenlei.train(*tickets, "knn").update(["发票"], ["发票开具"])
    with pytest.raises(wenlei.WenleiError, match="one label a text"):
        model.update(["发票"], [["发票开具"]])


def test_a_model_shrinks_to_fit_and_still_reads_traditional_text(tickets, model):
    small = wenlei.train(*tickets, settings={"max_size": "60kB"})
    assert 50_000 < len(file.to_bytes(small.trained)) <= 60_000 < len(file.to_bytes(model.trained))
    assert small.estimate.accuracy > model.estimate.accuracy - 0.04
    assert (small.predict_proba(["開發票"]) == small.predict_proba(["开发票"])).all()
    assert len(file.to_bytes(small.update(tickets[0][:50], tickets[1][:50]).trained)) <= 60_000


def test_a_shrunk_model_does_not_take_dropped_terms_for_new_ones(tickets):
    small, roomy = (wenlei.train(*tickets, settings={"max_size": size}) for size in ("50kB", "5MB"))
    _, rows = without(tickets, "账号登录")
    assert "and 0 new terms" in small.update(*rows).notes[0]
    assert roomy.update(["KuaiDi 到哪了"], ["物流配送"]).predict(["kuaidi"]) == ["物流配送"]


def test_a_size_out_of_reach_is_refused(tickets):
    with pytest.raises(wenlei.WenleiError, match="cannot be smaller than"):
        wenlei.train(*tickets, settings={"max_size": 100})
    with pytest.raises(wenlei.WenleiError, match="Only a linear model"):
        wenlei.train(*tickets, "knn", settings={"max_size": 100})

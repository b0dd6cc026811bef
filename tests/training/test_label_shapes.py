"""Several labels a text, and labels that are paths."""

from itertools import permutations

import pytest

import wenlei

PARENTS = {
    "物流配送": "订单",
    "退换退款": "订单",
    "商品质量": "订单",
    "账号登录": "账户",
    "支付问题": "账户",
    "发票开具": "账户",
}
BOTH = "快递三天没动，什么时候派送。发票抬头写错了，请重开发票"


def test_a_text_gets_all_its_labels_and_no_evidence_gets_none(paired_tickets):
    model = wenlei.train(*paired_tickets)
    found = model.predict([BOTH, ""])
    assert (sorted(found[0]), found[1]) == (["发票开具", "物流配送"], [])
    assert model.predict_proba([BOTH]).sum() > 1.5
    record = model.answer([BOTH]).records()[0]
    assert record["confidence"] == sorted(record["confidence"], reverse=True)
    assert len(record["confidence"]) == 2


def test_an_empty_list_is_an_example_of_none_and_a_missing_value_is_left_out(tickets):
    labels = [[] if label == "账号登录" else [label] for label in tickets[1]]
    model = wenlei.train([*tickets[0], "没有标注"], [*labels, None])
    assert model.trained.origin.documents == 480
    assert model.answer(["忘记密码了，账号登录不上"]).records() == [{"predicted": [], "confidence": []}]


@pytest.fixture(scope="module")
def tree(tickets):
    return wenlei.train(tickets[0], [f"{PARENTS[label]}/{label}" for label in tickets[1]], level_separator="/")


def test_a_doubtful_child_falls_back_to_its_parent(tree):
    text = "质量有问题，快递也慢"
    probabilities = dict(zip(tree.labels, tree.predict_proba([text])[0], strict=True))
    parent = sum(value for label, value in probabilities.items() if label.startswith("订单/"))
    between = float(max(probabilities.values()) + parent) / 2
    assert tree.predict([text])[0].startswith("订单/")
    assert tree.rank([text], 1)[0][0][1] < between
    assert tree.answer([text], min_confidence=between).records() == [
        {"predicted": "订单", "confidence": pytest.approx(parent, abs=1e-4)}
    ]
    assert tree.predict([text], min_confidence=1) == [None]


def test_metrics_come_for_each_level(tree):
    texts = ["发票抬头写错了，请重开发票"] * 4
    evaluation = tree.evaluate(texts, ["账户/发票开具", "账户/支付问题", "账户/其他", "订单/其他"])
    assert [level["accuracy"] for level in evaluation.levels] == [0.75, 0.25]


def test_a_right_parent_is_no_answer_below_its_level(tree):
    texts, truth = ["质量有问题，快递也慢", "发票抬头写错了，请重开发票"], ["订单/商品质量", "账户/发票开具"]
    least = tree.rank(texts[:1], 1)[0][0][1] + 0.01
    assert tree.predict(texts, min_confidence=least) == ["订单", truth[1]]
    evaluation = tree.evaluate(texts, truth, min_confidence=least)
    assert (evaluation.answered, evaluation.micro_precision, evaluation.accuracy) == (1, 1, 0.5)
    assert [level["accuracy"] for level in evaluation.levels] == [1, 0.5]
    assert evaluation.labels == sorted(truth)


def test_dropping_duplicates_keeps_a_copy_with_other_labels():
    texts, labels = ["快递", "快递", "发票"], [["a"], ["a", "b"], ["c"]]
    model = wenlei.train(texts, labels, "linear", settings={"normalise.drop_duplicates": True})
    assert model.predict_proba(["快递"]).argsort().tolist() == [[2, 1, 0]]


def test_paths_and_lists_combine(paired_tickets):
    texts, labels = paired_tickets
    model = wenlei.train(
        texts[:350], [[f"{PARENTS[one]}-{one}" for one in row] for row in labels[:350]], level_separator="-"
    )
    assert sorted(model.predict([BOTH])[0]) == ["订单-物流配送", "账户-发票开具"]
    assert model.estimate.levels[0]["micro_f1"] > model.estimate.levels[1]["micro_f1"] > 0.8
    cautious = [row for least in (0.6, 0.7, 0.8, 0.9, 0.95) for row in model.predict(texts[350:], min_confidence=least)]
    assert any("订单" in row for row in cautious)
    assert not any(other.startswith(one) for row in cautious for one, other in permutations(row, 2))

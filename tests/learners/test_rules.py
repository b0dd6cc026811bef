"""Rules that users write, and association rules."""

from itertools import combinations

import numpy as np
import pytest
from scipy.sparse import csr_array

import wenlei
from wenlei.arrays import Rows
from wenlei.features.targets import Targets
from wenlei.learners.association import Association
from wenlei.learners.learner import Task
from wenlei.text.normalise import Normalise
from wenlei.text.texts import Texts
from wenlei.text.word_list import WordList


def keywords(rules):
    return {"score": {"method": "keywords", "rules": rules}}


def by_rules(rules):
    return wenlei.train(["甲", "乙", "丙"], ["A", "B", 7], keywords(rules))


@pytest.mark.parametrize(
    ("rule", "matched", "unmatched"),
    [
        ("退款 申请", ["申请退款", "退款怎么申请"], ["退款", "申请"]),
        ("退款|退货 | 换货", ["退货", "要退款", "换货"], ["退"]),
        ("退款 -发票|运费", ["退款"], ["退款发票", "运费退款"]),
        ("-发票", ["随便"], ["发票", "", " "]),
        ("命起", ["研究生命起源"], ["生命，起源"]),
        ("發票 VIP", ["ｖｉｐ发票", "Vip的發票"], ["vips发票", "svip发票"]),
        ('"credit card" “-5”', ["Credit \n card -5"], ["credit, card -5", "credit card 5"]),
        ("c++ e-mail", ["c++17 e-mail"], ["c e-mail"]),
        ("APP app", ["app"], ["apple"]),
    ],
)
def test_a_rule_matches_the_text_itself(rule, matched, unmatched):
    assert by_rules([f"{rule} -> A"]).predict(matched + unmatched) == ["A"] * len(matched) + [None] * len(unmatched)


def test_the_first_rule_that_matches_wins_and_is_the_reason():
    model = by_rules(["退款 -到账 → 7", {"label": "A", "any": ["退款", "退货"], "all": ["我"], "none": ["不"]}])
    assert model.predict(["我退款", "我退款没到账", "我不退货"]) == [7, "A", None]
    assert model.explain("我退款").reasons == ["退款 -到账 -> 7"]


def test_every_rule_that_matches_gives_a_label_where_texts_have_several():
    model = wenlei.train(["甲", "乙"], [["A", "B"], ["C"]], keywords(["退款 -> C", "发票 -> A"]))
    assert model.predict(["发票退款", "发票", "别的"]) == [["C", "A"], ["A"], []]


def test_rules_from_a_file_are_kept_in_the_model(tmp_path):
    (path := tmp_path / "rules.txt").write_text("# 售后的规则，按先后顺序\n\n退款申请 -> B\n", "gb18030")
    by_rules(path).save(tmp_path / "model")
    path.unlink()
    loaded = wenlei.load(tmp_path / "model")
    assert loaded.predict(["退款申请"]) == ["B"]
    assert "退款申请 -> B" in loaded.recipe.to_toml()


def test_rules_override_a_learnt_model_only_where_they_match(tickets):
    both = wenlei.train(*tickets, {"combine": "first", "members": [keywords(["顺丰特快 -> 支付问题"]), "linear"]})
    assert both.predict(["顺丰特快的快递到哪了"]) == ["支付问题"]
    assert both.predict(tickets[0]) == wenlei.train(*tickets, "linear").predict(tickets[0])


@pytest.mark.parametrize(
    ("rules", "complaint"),
    [
        ([], "has no rules.*-> 售后"),
        (["退款"], "has no arrow"),
        (["退款 ->"], "has no label"),
        (["-> A"], "needs words"),
        ([{"label": "A", "any": [" "]}], "needs words"),
        (["退款| -> A"], "cannot be read"),
        (['"退款 -> A'], "cannot be read"),
        (["退款 -> Z"], 'label "Z", which the data does not have'),
        (["a|b|c|d " * 20 + "-> A"], "multiply out"),
        ("missing.txt", "cannot read"),
    ],
)
def test_bad_rules_are_explained(rules, complaint):
    with pytest.raises(wenlei.WenleiError, match=complaint):
        by_rules(rules)


def test_overlapping_words_are_all_found():
    text = "天地玄黄宇宙洪荒"
    words = tuple(text[start:stop] for start, stop in combinations(range(len(text) + 1), 2))
    texts = [text, "", "玄黄玄黄"]
    found = WordList(words).fit(Texts(texts), Normalise())[1].rows.to_scipy().toarray()
    assert found.tolist() == [[word in text for word in words] for text in texts]


def mined(dense, classes, **options):
    task = Task(Rows.of(csr_array(dense.astype(np.float32))), Targets.of_classes(classes, 2), None, 0, None)
    edges = Association(**options).fit(task)
    rules = zip(np.split(edges.vertices, edges.offsets[1:])[:-1], edges.labels, strict=True)
    return [(terms.tolist(), label) for terms, label in rules], edges.score(task.vectors).argmax(axis=1)


def test_association_finds_the_set_that_decides():
    dense = np.random.default_rng(0).random((400, 6)) < 0.55
    classes = dense[:, :3].all(axis=1).astype(int)
    rules, _ = mined(dense, classes, min_confidence=0.95)
    assert [terms for terms, label in rules if label] == [[0, 1, 2]]
    assert not mined(dense, classes, min_confidence=0.95, longest=2)[1].any()


def test_association_rules_have_the_support_and_confidence_asked_for():
    random, classes = np.random.default_rng(0), np.arange(300) % 2
    dense = random.random((300, 40)) < np.where(np.arange(40) % 2 == classes[:, None], 0.3, 0.1)
    rules, answers = mined(dense, classes, min_support=8, min_confidence=0.7)
    assert {len(terms) for terms, _ in rules} >= {1, 2}
    for terms, label in rules:
        agreeing = classes[dense[:, terms].all(axis=1)] == label
        assert agreeing.sum() >= 8 and agreeing.mean() >= 0.7
    assert (answers == classes).mean() > 0.9

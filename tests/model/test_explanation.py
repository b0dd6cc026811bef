from itertools import pairwise

import pytest

import wenlei
from wenlei.text.texts import Texts

TEXT = "  ＶＩＰ你好🙂，我要開 發票，快递不急\n"


@pytest.mark.parametrize("settings", [{}, {"terms": "jieba"}, {"terms.longest": 3}, {"normalise.html": True}])
def test_a_linear_models_parts_sum_to_its_score(tickets, settings):
    model = wenlei.train(*tickets, "linear", settings=settings)
    explanation = model.explain(TEXT)
    label = model.labels.index(explanation.label)
    constant = model.trained.ensemble.branches[0].scorer.bias[label]
    assert explanation.exact
    assert constant + sum(span.weight for span in explanation.spans) == pytest.approx(
        model.trained.scores(Texts([TEXT])).values[0, label], abs=1e-5
    )
    assert all(span.text == TEXT[span.start : span.end] for span in explanation.spans)
    assert all(one.end <= other.start for one, other in pairwise(explanation.spans))


def test_the_strongest_phrases_are_the_originals_words(model):
    explanation = model.explain(TEXT)
    spans = sorted(explanation.spans, key=lambda span: span.weight)
    assert explanation.label == "发票开具"
    assert "發票" in spans[-1].text
    assert "快递" in spans[0].text
    assert explanation.confidence == model.predict_proba([TEXT]).max()


def test_another_label_can_be_explained(model):
    assert "快递" in max(model.explain(TEXT, "物流配送").spans, key=lambda span: span.weight).text
    with pytest.raises(wenlei.WenleiError, match="Its labels are"):
        model.explain(TEXT, "nope")


@pytest.mark.parametrize("text", ["", None, "龘"])
def test_a_text_with_nothing_known_has_no_explanation(model, text):
    assert (model.explain(text).label, model.explain(text).spans) == (None, [])


@pytest.mark.parametrize("recipe", ["knn", "tree", "hypernetwork-weighted", "ron", "association"])
def test_other_recipes_show_their_rules_neighbours_or_nodes(tickets, recipe):
    explanation = wenlei.train(*tickets, recipe).explain("请帮我开发票，发票抬头是公司")
    assert explanation.label == "发票开具"
    assert explanation.reasons
    assert not explanation.exact

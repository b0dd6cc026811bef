import pytest

import wenlei
from wenlei.analysis.terms import class_terms
from wenlei.model.registry import METHODS
from wenlei.training.dataset import Dataset

TEXTS = ["的 好 快", "的 好", "的 好", "的 差 慢", "的 差", "的 差 快"]
LABELS = ["好评"] * 3 + ["差评"] * 3


def strongest(selector, top=5, labels=LABELS, **options):
    pipeline = wenlei.Recipe.of({"terms": "presegmented", "select": {"method": selector, **options}}).members[0]
    return class_terms(Dataset.of(TEXTS, labels), pipeline, top)


@pytest.mark.parametrize("selector", METHODS["select"])
def test_only_terms_that_speak_for_a_class_are_listed(selector):
    listed = {label: [term for term, _ in terms] for label, terms in strongest(selector).items()}
    assert listed == {"好评": ["好"], "差评": ["差", "慢"]}


def test_scores_are_the_selectors_and_its_limits_apply():
    assert strongest("chi")["差评"] == [("差", 6), ("慢", pytest.approx(6 * 3**2 / (3 * 3 * 1 * 5)))]
    assert strongest("chi", top=1)["差评"] == strongest("chi", min_df=2)["差评"] == [("差", 6)]
    assert strongest("chi", min_df=7) == {"好评": [], "差评": []}


def test_each_of_several_labels_a_text_has_its_terms():
    labels = [["好评", "快"], ["好评"], ["好评"], ["差评"], ["差评"], ["差评", "快"]]
    assert strongest("ig", 1, labels)["快"][0][0] == "快"

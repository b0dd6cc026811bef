import lxml.html
import pytest

import wenlei
from wenlei.analysis.report import report
from wenlei.training.assessment import assess

MARKUP = '<script>alert(1)</script><img src="x">'


def page_of(model, texts, labels, language="en"):
    return lxml.html.document_fromstring(report(model.trained, assess(model.trained, texts, labels), language))


@pytest.mark.parametrize(("language", "title"), [("en", "wenlei report"), ("zh", "文类评估报告")])
def test_users_text_stays_text_and_nothing_is_fetched(tickets, language, title):
    labels = [MARKUP if label == "发票开具" else label for label in tickets[1]]
    page = page_of(wenlei.train(tickets[0], labels), [f"开发票{MARKUP}", *tickets[0]], ["物流配送", *labels], language)
    assert page.findtext(".//h1") == title
    assert not page.xpath("//script|//img|//link|//*[@src or @href]")
    assert f"开发票{MARKUP}" in page.text_content()
    assert "发票" in "".join(mark.text for mark in page.iter("mark"))
    assert len(page.xpath("//svg")) == 2


def test_the_matrix_counts_each_text_once(model):
    page = page_of(
        model, ["请重开发票", "请重开发票", "快递不派送", ""], ["发票开具", "物流配送", "物流配送", "没见过"]
    )
    assert {cell.get("title"): cell.text for cell in page.xpath("//table[@class='matrix']//td[@title]")} == {
        "发票开具 → 发票开具": "1",
        "物流配送 → 发票开具": "1",
        "物流配送 → 物流配送": "1",
        "没见过 → (none)": "1",
    }


def test_several_labels_a_text_and_no_answer_at_all_both_make_a_page(paired_tickets, model):
    texts, labels = paired_tickets
    assert page_of(wenlei.train(texts[:200], labels[:200]), texts[200:], labels[200:]).xpath("//mark")
    assert "0.0%" in page_of(model, ["龘"], ["发票开具"]).text_content()

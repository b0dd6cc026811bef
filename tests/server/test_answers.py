import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import wenlei

ODD = ["", None, "  ", "𐎀𐎁", "发票\ud800抬头", "快递\0没到", '引号"与\\反斜线\n换行', "😀退款"]


def post(client, path, **body):
    response = client.post(path, content=json.dumps(body))
    assert response.status_code == 200, response.text
    return response.json()


@pytest.mark.parametrize("options", [{}, {"top": 3}, {"top": 10**30}, {"min_confidence": 0.9}])
@pytest.mark.parametrize("copies", [0, 1, 20])
def test_predictions_equal_the_librarys(client, model, tickets, options, copies):
    texts = (tickets[0][:100] + ODD) * copies
    assert post(client, "/predict", texts=texts, **options) == {"predictions": model.answer(texts, **options).records()}


@pytest.mark.parametrize("kind", ["integer", "multilabel", "hierarchical"])
def test_every_kind_of_label_comes_back_as_the_library_gives_it(client_of, kinds, tickets, kind):
    model, texts = kinds[kind], tickets[0][:20] + ODD
    client = client_of(model)
    found = post(client, "/predict", texts=texts, top=2, min_confidence=0.8)["predictions"]
    assert found == model.answer(texts, 2, 0.8).records()
    assert [entry["predicted"] for entry in found] == model.predict(texts, min_confidence=0.8)
    assert client.get("/model").json()["labels"] == model.labels


def test_a_label_with_a_lone_surrogate_is_escaped(client_of):
    client = client_of(wenlei.train(["很好", "很差"], ["\ud800", "差"], "linear"))
    assert post(client, "/predict", texts=["好"])["predictions"][0]["predicted"] == "\ud800"


@pytest.mark.parametrize("text", ["😀发票的抬头写错了", *filter(None, ODD)])
def test_explanations_equal_the_librarys(client, model, text):
    found = post(client, "/explain", text=text)
    assert found == model.explain(text).to_dict()
    assert all(text[span["start"] : span["end"]] == span["text"] for span in found["spans"])


def test_another_label_can_be_explained(client, model):
    assert post(client, "/explain", text="发票", label="物流配送") == model.explain("发票", "物流配送").to_dict()
    assert "物流配送" in client.post("/explain", json={"text": "发票", "label": "无"}).json()["detail"]


def test_requests_that_arrive_together_each_get_their_own_answers(client, model, tickets):
    def agrees(number):
        texts, top = tickets[0][number : number + number % 5], 1 + number % 2
        return post(client, "/predict", texts=texts, top=top)["predictions"] == model.answer(texts, top).records()

    with ThreadPoolExecutor(16) as pool:
        assert all(pool.map(agrees, range(200)))


def test_a_large_batch_does_not_stall_a_small_one(client_of, model, monkeypatch):
    started, release, answer = threading.Event(), threading.Event(), wenlei.Model.answer

    def slow_if_large(self, texts, *options):
        if len(texts) > 100:
            started.set()
            assert release.wait(30)
        return answer(self, texts, *options)

    monkeypatch.setattr(wenlei.Model, "answer", slow_if_large)
    with client_of(model) as client, ThreadPoolExecutor(1) as pool:  # inside the block, requests share one event loop
        large = pool.submit(post, client, "/predict", texts=["快递还没到"] * 10_000)
        assert started.wait(30)
        assert post(client, "/predict", texts=["发票"])["predictions"][0]["predicted"] == "发票开具"
        assert not large.done()
        release.set()
        assert len(large.result()["predictions"]) == 10_000


def test_a_fault_is_logged_without_the_text(client_of, model, monkeypatch, caplog):
    client = client_of(model)
    monkeypatch.setattr(wenlei.Model, "answer", lambda self, texts, *options: {}[texts[0]])
    assert client.post("/predict", json={"texts": ["机密"]}).status_code == 500
    assert "KeyError" in caplog.text
    assert "机密" not in caplog.text


def test_metrics_count_requests_and_texts(client_of, model):
    from prometheus_client.parser import text_string_to_metric_families

    client = client_of(model)
    post(client, "/predict", texts=["发票", "快递", ""])
    client.get("/机密")
    families = text_string_to_metric_families(client.get("/metrics").text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert values["wenlei_texts_total",] == 3
    assert values["wenlei_withheld_total",] == 1
    assert values["wenlei_requests_total", "/predict", "200"] == values["wenlei_requests_total", "other", "404"] == 1
    assert values["wenlei_request_seconds_count", "/predict"] == 1

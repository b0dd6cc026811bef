import http.client
import json
import os
import socket
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

TOKEN = {"Authorization": "Bearer open-sesame"}


def connect(service):
    return closing(http.client.HTTPConnection("127.0.0.1", service.port, timeout=60))


def predict(connection, texts):
    connection.request("POST", "/predict", json.dumps({"texts": texts}), TOKEN)
    response = connection.getresponse()
    assert response.status == 200
    return json.load(response)["predictions"]


def test_32_clients_see_no_error_and_no_wrong_answer_through_20_swaps(locked, model, kinds, tickets):
    models, done = [kinds["integer"], model], threading.Event()

    def client(number):
        texts, seen = tickets[0][number : number + (400 if number == 0 else 1 + number % 4)], Counter()
        right = [each.answer(texts).records() for each in models]
        with connect(locked) as connection:
            while not done.wait(0.005) and seen.total() < 5000:
                seen[right.index(predict(connection, texts))] += 1
        return seen

    locked.swap(model)
    with ThreadPoolExecutor(32) as pool:
        clients = pool.map(client, range(32))
        try:
            for swap in range(20):
                locked.swap(models[swap % 2])
        finally:
            done.set()
        seen = list(clients)
    print(f"{sum(map(Counter.total, seen)):,} requests")
    assert all(counts[0] and counts[1] for counts in seen)


@pytest.mark.parametrize("damage", ["cut short", "removed"])
def test_a_broken_replacement_is_logged_and_leaves_the_old_model_serving(client, locked, model, kinds, damage):
    def stale():
        return "\nwenlei_model_stale 1" in client.get(f"{locked.url}/metrics", headers=TOKEN).text

    locked.swap(model)
    logged = len(locked.log)
    if damage == "removed":
        locked.model_path.unlink()
    else:
        os.truncate(locked.model_path, 1000)
    locked.wait_until(stale)
    assert "The old model is still serving" in locked.log[logged:]
    with connect(locked) as connection:
        assert predict(connection, ["发票"]) == model.answer(["发票"]).records()
        locked.swap(kinds["integer"])
        assert predict(connection, ["发票"]) == kinds["integer"].answer(["发票"]).records()
    assert not stale()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM")
def test_sigterm_finishes_the_request_in_flight(serving, model):
    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", service.port)) != 0

    body = json.dumps({"texts": ["快递还没到"]}).encode()
    with serving() as service, connect(service) as connection:
        connection.request("POST", "/predict", headers={"Content-Length": len(body), "Expect": "100-continue"})
        connection.sock.recv(1, socket.MSG_PEEK)  # the service is now waiting for the body
        service.process.terminate()
        service.wait_until(is_closed)
        connection.send(body)
        assert json.load(connection.getresponse())["predictions"] == model.answer(["快递还没到"]).records()
        assert service.process.wait(30) == 0


def test_users_texts_are_not_logged(client, service):
    before = service.log
    client.post("/predict", json={"texts": ["机密"]})
    client.post("/predict", json={"机密": 1})
    client.post("/explain", json={"text": "机密"})
    client.post("/label", params={"name": "机密.csv", "format": "csv"}, content="text,predicted\n=机密,机密\n".encode())
    assert service.log == before

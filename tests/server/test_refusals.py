import http.client
import json
import socket
import subprocess
import sys
from contextlib import closing

import pytest

from wenlei.cli.app import main


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"texts": ["a"', 400, "not valid JSON"),
        (b"[" * 100_000, 400, "not valid JSON"),
        ('{"texts": ["发票"]}'.encode("gbk"), 400, "not UTF-8"),
        (b"[]", 422, "Expected `object`"),
        (b"{}", 422, "missing required field `texts`"),
        (b'{"texts": "a"}', 422, "Expected `array`, got `str`"),
        (b'{"texts": ["a", 7]}', 422, "texts[1]"),
        (b'{"texts": [], "top_k": 2}', 422, "`top_k`. Send a JSON object; its valid fields are: texts, top, min_conf"),
        (b'{"texts": [], "\\ud800": 2}', 422, "valid fields"),
        (b'{"texts": [], "top": 0}', 422, "$.top"),
        (b'{"texts": [], "min_confidence": 1.5}', 422, "$.min_confidence"),
        (b'{"texts": [], "min_confidence": NaN}', 422, "min_confidence"),
        (json.dumps({"texts": [None] * 10_001}).encode(), 413, "at most 10,000 texts"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_with_its_cause(client, body, status, cause):
    response = client.post("/predict", content=body)
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_byte_order_mark_is_accepted(client):
    assert client.post("/predict", content='{"texts": ["发票"]}'.encode("utf-8-sig")).status_code == 200


def test_a_wrong_method_names_the_right_one(client):
    response = client.get("/predict")
    assert (response.status_code, response.headers["Allow"]) == (405, "POST")


def unfinished(service, path, header, start):
    """The response to a request whose body never ends."""
    with closing(http.client.HTTPConnection("127.0.0.1", service.port, timeout=30)) as connection:
        connection.putrequest("POST", path)
        connection.putheader(*header)
        connection.endheaders(start)
        response = connection.getresponse()
        return response.status, json.load(response)["detail"]


@pytest.mark.parametrize(("path", "megabytes"), [("/predict", 16), ("/explain", 16), ("/label", 64)])
def test_a_body_that_says_it_is_too_large_is_refused_unread(service, path, megabytes):
    status, detail = unfinished(service, path, ("Content-Length", (megabytes << 20) + 1), b"")
    assert (status, f"{megabytes} MB" in detail) == (413, True)


def test_a_body_of_unstated_size_is_refused_at_the_limit(service):
    status, detail = unfinished(
        service, "/predict", ("Transfer-Encoding", "chunked"), b"2000000\r\n" + b" " * (17 << 20)
    )
    assert (status, "16 MB" in detail) == (413, True)


def test_too_many_texts_are_refused_before_the_body_ends(service):
    status, detail = unfinished(service, "/predict", ("Content-Length", 10 << 20), b'{"texts":[' + b'"a",' * 500_000)
    assert (status, "10,000 texts" in detail) == (413, True)


def test_escaped_quotes_do_not_count_as_texts(client):
    body = {"texts": ['\\"' * 50 + "\\"] * 10_000, "top": 1, "min_confidence": 0}
    assert len(client.post("/predict", json=body).json()["predictions"]) == 10_000


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:80", 200), ("[::1]:8000", 200), ("example.test", 403), ("127.0.0.1.example.test", 403), ("", 403)],
)
def test_only_this_machines_names_are_taken_as_the_host(client, host, status):
    assert [client.get(path, headers={"Host": host}).status_code for path in ("/", "/model")] == [status] * 2


def test_another_sites_page_cannot_post(client):
    assert client.post("/predict", json={"texts": []}, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403


@pytest.mark.parametrize(
    ("given", "status"), [("", 401), ("Bearer open", 401), ("Bearer 芝麻", 401), ("Bearer open-sesame", 200)]
)
def test_the_token_guards_all_but_the_page_and_health(client, locked, given, status):
    headers = {"Authorization": given.encode()}
    assert client.post(f"{locked.url}/predict", json={"texts": []}, headers=headers).status_code == status
    for path in ("/model", "/metrics", "/openapi.json"):
        assert client.get(locked.url + path, headers=headers).status_code == status
    assert [client.get(locked.url + path).status_code for path in ("/", "/health")] == [200, 200]
    assert client.post(f"{locked.url}/label").status_code == 401


def refused_start(capsys, *arguments):
    pytest.importorskip("fastapi", reason="needs the serve extra")
    with pytest.raises(SystemExit, match="2"):
        main(["serve", *map(str, arguments)])
    return capsys.readouterr().err


def test_any_other_address_needs_a_token(capsys, monkeypatch):
    monkeypatch.delenv("WENLEI_TOKEN", raising=False)
    assert "needs a token" in refused_start(capsys, "absent.wenlei", "--host", "0.0.0.0")


def test_an_empty_token_is_refused(capsys):
    assert "not empty" in refused_start(capsys, "absent.wenlei", "--token", "")


def test_a_port_in_use_is_the_users_mistake(capsys, model_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refused_start(capsys, model_path, "--port", taken.getsockname()[1])


def test_schemathesis_finds_no_fault_and_no_undocumented_response(service, tmp_path):
    pytest.importorskip("schemathesis")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json", "--checks", checks]
    options = ["--max-examples", "20", "--phases", "coverage,fuzzing", "--seed", "0"]
    result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Tested: 8" in result.stdout
    assert "failed with" not in service.log

"""`wenlei serve` beside a plain FastAPI app around words+svm, under the same load from wrk on loopback.

Usage: python benchmarks/service.py CORPORA_FOLDER [CORPUS...]
"""

import json
import multiprocessing
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from measure import load, print_table
from peers import PEERS
from pydantic import BaseModel

import wenlei
from wenlei.server.run import run

CORPORA = ["thuc-titles", "hotel"]
HOST, CLIENTS, SECONDS, BODIES = "127.0.0.1", 32, 2, 300
# Each request carries the next line of a file.
SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
"""


class Query(BaseModel):
    texts: list[str]


def run_peer(classify, host, port):
    """FastAPI runs a `def` route in a thread and an `async def` one on its event loop. Both are measured."""
    app = FastAPI()

    @app.post("/threaded")
    def threaded(query: Query):
        return {"predictions": classify(query.texts).tolist()}

    @app.post("/inline")
    async def inline(query: Query):
        return {"predictions": classify(query.texts).tolist()}

    @app.get("/health")
    async def health():
        return {}

    uvicorn.run(app, host=host, port=port, log_level="warning", access_log=False)


@contextmanager
def serving(function, model, *options):
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    process = multiprocessing.get_context("spawn").Process(target=function, args=(model, HOST, port, *options))
    process.start()
    try:
        while process.is_alive():
            try:
                urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                    f"http://{HOST}:{port}/health"
                ).close()
                break
            except OSError:
                time.sleep(0.1)
        yield f"http://{HOST}:{port}"
    finally:
        process.terminate()
        process.join()


def requests_a_second(url, texts, size, folder):
    batches = ([texts[(at * size + step) % len(texts)] for step in range(size)] for at in range(BODIES))
    lines = (json.dumps({"texts": batch}, ensure_ascii=False) + "\n" for batch in batches)
    (folder / "bodies").write_bytes("".join(lines).encode())
    (folder / "load.lua").write_text(SCRIPT, encoding="utf-8")
    command = ["wrk", "-t1", f"-c{CLIENTS}", f"-d{SECONDS}s", "--timeout", "30s", "-s", "load.lua", url, "bodies"]
    report = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    time.sleep(0.5)  # the server is still answering what wrk left behind
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    return float(re.search(r"Requests/sec:\s*([\d.]+)", report)[1])


def rows(corpus, folder):
    texts, labels, test, _ = load(corpus)
    wenlei.train(texts, labels, "linear", estimate=True).save(folder / "model.wenlei")
    loads = [(size, route) for size in (1, 100) for route in ("threaded", "inline")]
    with serving(run_peer, PEERS["words+svm"](texts, labels)) as url:
        peer = {(size, route): size * requests_a_second(f"{url}/{route}", test, size, folder) for size, route in loads}
    with serving(run, folder / "model.wenlei", None) as url:
        own = {size: size * requests_a_second(f"{url}/predict", test, size, folder) for size in (1, 100)}
    for size, rate in own.items():
        rivals = peer[size, "threaded"], peer[size, "inline"]
        yield corpus.name, size, f"{rate:,.0f}", *(f"{rival:,.0f} ({rate / rival:.1f}×)" for rival in rivals)


if __name__ == "__main__":
    print(f"Texts a second, from {CLIENTS} connections for {SECONDS} s; in brackets, wenlei's lead.")
    with tempfile.TemporaryDirectory() as scratch:
        print_table(
            ["Corpus", "Texts a request", "wenlei serve", "FastAPI `def`", "FastAPI `async def`"],
            (row for name in sys.argv[2:] or CORPORA for row in rows(Path(sys.argv[1], name), Path(scratch))),
        )

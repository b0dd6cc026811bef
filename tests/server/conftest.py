import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

import wenlei


@dataclass
class Service:
    """A real `wenlei serve` on loopback."""

    process: subprocess.Popen
    folder: Path
    url: str = ""

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    @property
    def model_path(self):
        return self.folder / "model.wenlei"

    @property
    def log(self):
        return (self.folder / "log").read_text(encoding="utf-8")

    @property
    def scratch(self):
        return list((self.folder / "scratch").iterdir())

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not (result := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.02)
        return result

    def swap(self, model):
        loads = self.log.count("Loaded the new")
        model.save(self.model_path)
        self.wait_until(lambda: self.log.count("Loaded the new") > loads)


@pytest.fixture(scope="session")
def serving(model_path, tmp_path_factory):
    pytest.importorskip("fastapi", reason="needs the serve extra")

    @contextmanager
    def start(token=""):
        folder = tmp_path_factory.mktemp("service")
        (folder / "scratch").mkdir()
        command = [sys.executable, "-m", "wenlei", "serve", shutil.copy(model_path, folder / "model.wenlei")]
        environment = os.environ | {"WENLEI_TOKEN": token, "TMPDIR": str(folder / "scratch")}
        with (folder / "log").open("wb") as log:
            process = subprocess.Popen([*command, "--port", "0"], stdout=log, stderr=log, env=environment)
        try:
            service = Service(process, folder)
            service.url = service.wait_until(lambda: re.search(r"http://127\.0\.0\.1:\d+", service.log))[0]
            yield service
        finally:
            process.kill()
            process.wait()

    return start


@pytest.fixture(scope="session")
def service(serving):
    with serving() as service:
        yield service


@pytest.fixture(scope="session")
def locked(serving):
    """A service whose token is "open-sesame". Tests may swap its model."""
    with serving("open-sesame") as service:
        yield service


@pytest.fixture
def client(service):
    with pytest.importorskip("httpx").Client(base_url=service.url, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def client_of(tmp_path):
    """Makes a client of an in-process service for a model."""
    pytest.importorskip("fastapi", reason="needs the serve extra")
    from fastapi.testclient import TestClient

    from wenlei.server.access import Access
    from wenlei.server.app import create_app
    from wenlei.server.live import LiveModel
    from wenlei.server.metrics import Metrics

    def make(model):
        model.save(tmp_path / "served.wenlei")
        metrics = Metrics()
        app = create_app(
            LiveModel(tmp_path / "served.wenlei", metrics), Access("localhost", "127.0.0.1", None), metrics
        )
        return TestClient(app, "http://localhost")

    return make


@pytest.fixture(scope="session")
def kinds(tickets):
    """A model of each kind of label."""
    texts, labels = tickets
    numbers = {label: 2**60 + number for number, label in enumerate(sorted(set(labels)))}
    several = [[label] + ["疑问"] * ("吗" in text) for text, label in zip(texts, labels, strict=True)]
    paths = [f"{'甲乙'[numbers[label] % 2]}/{label}" for label in labels]
    return {
        "integer": wenlei.train(texts, list(map(numbers.get, labels)), "linear"),
        "multilabel": wenlei.train(texts, several, "linear"),
        "hierarchical": wenlei.train(texts, paths, "linear", level_separator="/"),
    }

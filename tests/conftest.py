import csv
from importlib.resources import files
from pathlib import Path

import pytest

import wenlei


@pytest.fixture(scope="session")
def example_path():
    return Path(str(files("wenlei") / "example" / "tickets.csv"))


@pytest.fixture(scope="session")
def tickets(example_path):
    """The bundled example, as (texts, labels)."""
    with example_path.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return [text for text, _ in rows], [label for _, label in rows]


@pytest.fixture(scope="session")
def model(tickets):
    return wenlei.train(*tickets)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tickets.wenlei"
    model.save(path)
    return path


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("needs the public corpora in ../shared/corpora")
    return folder


@pytest.fixture(scope="session")
def paired_tickets(tickets):
    """The example with a list of labels a text: two texts in three have a second ticket joined on."""
    texts, labels = tickets
    rows = [(row,) if row % 3 == 0 else (row, row - 1) for row in range(len(texts))]
    return ["。".join(texts[i] for i in row) for row in rows], [sorted({labels[i] for i in row}) for row in rows]

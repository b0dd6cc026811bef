import doctest
from importlib import import_module
from pathlib import Path

import pytest

import wenlei

PACKAGE = Path(wenlei.__file__).parent
WITH_EXAMPLES = [path.relative_to(PACKAGE) for path in sorted(PACKAGE.rglob("*.py")) if b">>> " in path.read_bytes()]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=str)
def test_examples_in_docstrings_hold(path):
    failed, tried = doctest.testmod(import_module(".".join(["wenlei", *path.with_suffix("").parts])))
    assert tried
    assert not failed

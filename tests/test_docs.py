"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import wenlei
from wenlei.cli.app import main

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("README*.md")), *sorted(ROOT.glob("docs/*.md"))]
EXTRAS = {"encoder.md": "transformers", "spark.md": "pyspark"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, example_path, tmp_path, monkeypatch):
    blocks = re.findall(r"^```(python|sh|toml)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    if page.name in EXTRAS:
        pytest.importorskip(EXTRAS[page.name])
    monkeypatch.chdir(tmp_path)
    corpus, names = wenlei.read(shutil.copy(example_path, tmp_path)), {}
    wenlei.train(corpus.texts, corpus.labels, layout=corpus.layout).save("model.wenlei")
    for language, code in blocks:
        if language == "python":
            exec(code, names)
        elif language == "toml":
            Path("example.toml").write_text(code, "utf-8")
            assert wenlei.Recipe.of("example.toml").members
        else:
            for line in re.findall(r"^wenlei (.*)", code.replace("\\\n", ""), re.M):
                with pytest.raises(SystemExit, match=r"^0$"):
                    main(shlex.split(line, comments=True))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor

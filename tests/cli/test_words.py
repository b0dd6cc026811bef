import json

import pytest

import wenlei
from wenlei.cli.app import main


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a command in a temporary folder, and give its result or its complaint."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exit:
            main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert exit.value.code == status, printed.err
        return printed.err if status else printed.out

    return run


def test_segment_shows_tags_and_the_characters_as_written(run):
    assert run("segment", "我愛臺灣，OK") == "我/r 愛/v 臺灣/ns ，/x OK/eng\n"
    assert run("segment", "--no-tags", "-i", "我爱北京", "-i", "", "-i", "a.txt") == "我 爱 北京\n\na.txt\n"


def test_segment_reads_files_with_a_users_dictionary(run, tmp_path):
    (tmp_path / "words.txt").write_text("研究\n研究生\n生命\n起源\n", "utf-8")
    (tmp_path / "texts.txt").write_text("研究生命起源\n生命\n", "utf-8")
    lines = run("segment", "texts.txt", "--segmenter", "fmm", "--dictionary", "words.txt", "--json").splitlines()
    assert list(map(json.loads, lines)) == [
        {"words": ["研究生", "命", "起源"], "tags": None},
        {"words": ["生命"], "tags": None},
    ]


def test_segment_shows_the_cleaning(run):
    cleaning = ["--set", "terms.stop_words=builtin", "--set", "terms.stem=true", "--set", "normalise.html=true"]
    assert run("segment", "<b>The</b> Ponies的跑步", "--no-tags", *cleaning) == "poni 跑步\n"


def test_segment_cuts_as_a_model_does(run, tickets):
    wenlei.train(*tickets, {"terms": {"method": "bmm", "dictionary": ["票抬"]}}).save("words.wenlei")
    assert run("segment", "发票抬头", "--model", "words.wenlei") == "发 票抬 头\n"


def test_segment_refuses_what_has_no_cut(run, model_path):
    assert "jieba, fmm" in run("segment", "发票", "--segmenter", "ngrams", status=2)
    assert "does not cut" in run("segment", "发票", "--model", model_path, status=2)
    assert "no file" in run("segment", "missing.csv", status=2)


def test_terms_lists_each_class(run, example_path, tickets):
    listed = json.loads(run("terms", example_path, "--selector", "ig", "--top", 2, "--json"))["terms"]
    assert {label: len(terms) for label, terms in listed.items()} == dict.fromkeys(tickets[1], 2)
    assert listed["发票开具"][0]["term"] == "发票"
    assert ["物流配送", "快递"] in [line.split()[:2] for line in run("terms", example_path).splitlines()]


def test_terms_names_the_selectors_before_it_reads(run):
    assert "odds-ratio" in run("terms", "missing.csv", "--selector", "gini", status=2)

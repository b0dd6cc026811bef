"""Real encoders for what must mean something, and a tiny untrained one for the rest."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import numpy as np
import pytest

import wenlei
from wenlei.cli.app import main
from wenlei.text.encoder import Encoder
from wenlei.text.normalise import Normalise
from wenlei.text.texts import Texts

needs_extra = pytest.mark.skipif(not all(map(find_spec, ["torch", "transformers"])), reason="needs the extra: encoder")

SMALL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TEXTS = ["足球联赛今晚开打", "篮球队赢得冠军", "股票大幅下跌", "银行上调利率"]
LABELS = ["体育", "体育", "财经", "财经"]
#: These share no character with TEXTS.
UNSEEN = ["游泳选手破世界纪录", "基金投资者亏损严重"]
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys("".join(TEXTS + LABELS) + "很。[]mask")]


def write_tiny(folder, seed):
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    BertForMaskedLM(BertConfig(vocab_size=len(WORDS), max_position_embeddings=40, **sizes)).save_pretrained(folder)
    BertTokenizer(vocab={word: index for index, word in enumerate(WORDS)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def tiny(tmp_path):
    return write_tiny(tmp_path / "tiny", 0)


def train(encoder, **options):
    settings = {f"terms.{name}": value for name, value in options.items()}
    return wenlei.train(TEXTS, LABELS, "encoder", settings={"terms.model": encoder, **settings})


def vectors(encoder, texts, **options):
    source, _ = Encoder(encoder, **options).fit(Texts(TEXTS), Normalise())
    return source.read(Texts(texts), slice(0, len(texts))).rows.to_scipy().toarray()


def python(code, *arguments, **variables):
    command = [sys.executable, "-X", "utf8", "-c", code, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, encoding="utf-8")


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(wenlei.WenleiError, match=r"pip install .*\[encoder\]"):
        wenlei.train(TEXTS, LABELS, "encoder")


def test_a_prompt_needs_a_place_for_the_text():
    with pytest.raises(wenlei.WenleiError, match=r"must hold \{text\} once"):
        train(SMALL, prompt="很[MASK]")


@needs_extra
def test_the_default_encoder_knows_words_that_no_example_has(tmp_path):
    wenlei.train(TEXTS, LABELS, "encoder").save(tmp_path / "model.wenlei")
    model = wenlei.load(tmp_path / "model.wenlei")
    assert model.predict([*UNSEEN, "", "\ud800"]) == ["体育", "财经", None, None]
    source = model.trained.ensemble.sources[0]
    assert (source.model, len(source.revision)) == ("google-bert/bert-base-chinese", 40)


@needs_extra
def test_the_command_distils_a_model_that_needs_no_pytorch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ["text,label", *map(",".join, zip(TEXTS, LABELS, strict=True))]
    (tmp_path / "few.csv").write_text("\n".join(rows), "utf-8")
    (tmp_path / "pile.csv").write_text("\n".join(["text", *UNSEEN]), "utf-8")
    with pytest.raises(SystemExit, match="0"):
        main(f"train few.csv --recipe encoder --set terms.model={SMALL} --unlabelled pile.csv".split())
    code = "import sys; sys.modules['torch'] = None; import wenlei"
    result = python(f"{code}; print(*wenlei.load('model.wenlei').predict(sys.argv[1:]))", "游泳", "基金")
    assert result.stdout.split() == ["体育", "财经"], result.stderr


@needs_extra
def test_states_are_the_means_over_the_text_and_over_each_gap(tiny):
    import torch
    from transformers import AutoModel

    from wenlei.text.transformer import open_transformer

    tokens = ["[CLS]", "[MASK]", "足", "球", "很", "[MASK]", "[MASK]", "[SEP]"]
    hidden = AutoModel.from_pretrained(tiny)(torch.tensor([list(map(WORDS.index, tokens))]))[0][0].detach().numpy()
    states, lengths = open_transformer(tiny, "").states(["股票大", "足球"], "[MASK]{text}很[MASK][MASK]")
    assert lengths.tolist() == [3, 2]
    assert states[1] == pytest.approx(np.array([hidden[2:4].mean(0), hidden[1], hidden[5:7].mean(0)]), abs=0.05)


@needs_extra
def test_a_long_text_is_the_mean_of_its_windows(tiny):
    first, second = TEXTS[0] * 3, TEXTS[2] * 4
    whole, *halves = vectors(tiny, [first + second, first, second], prompt="{text}")
    assert whole == pytest.approx(np.mean(halves, axis=0), abs=1e-3)


@needs_extra
def test_a_cut_is_reported(tiny, caplog):
    long, start = vectors(tiny, [TEXTS[0] + TEXTS[2], TEXTS[0]], characters=8)
    assert long == pytest.approx(start, abs=1e-3)
    assert "first 8 characters of 1 longer" in caplog.text


@needs_extra
def test_each_text_is_encoded_once(tiny, monkeypatch):
    from wenlei.text.transformer import Transformer

    seen, states = [], Transformer.states
    monkeypatch.setattr(
        Transformer, "states", lambda self, texts, prompt: seen.extend(texts) or states(self, texts, prompt)
    )
    pile = ["足球冠军", "股票利率"]
    wenlei.train(TEXTS, LABELS, "encoder", settings={"terms.model": tiny}, unlabelled=pile, threads=1)
    assert [seen.count(text) for text in [*TEXTS, *pile, "体育"]] == [1] * 7


@needs_extra
def test_the_thread_count_changes_nothing(tiny, tickets):
    model = train(tiny)
    assert np.array_equal(model.predict_proba(tickets[0] * 2, threads=1), model.predict_proba(tickets[0] * 2))


@needs_extra
def test_a_moved_encoder_is_found_by_the_variable_and_another_is_refused(tiny, tmp_path, monkeypatch):
    model, path = train(tiny), tmp_path / "model.wenlei"
    expected = model.predict_proba(TEXTS)
    model.save(path)
    shutil.move(tiny, tmp_path / "moved")
    with pytest.raises(wenlei.WenleiError, match="WENLEI_ENCODER"):
        wenlei.load(path).predict(TEXTS)
    monkeypatch.setenv("WENLEI_ENCODER", str(tmp_path / "moved"))
    assert np.array_equal(wenlei.load(path).predict_proba(TEXTS), expected)
    monkeypatch.setenv("WENLEI_ENCODER", write_tiny(tmp_path / "other", 1))
    with pytest.raises(wenlei.WenleiError, match="not the one that this model was trained with"):
        wenlei.load(path).predict(TEXTS)


@needs_extra
def test_code_that_comes_with_an_encoder_is_not_run(tiny, tmp_path):
    path = tmp_path / "tiny" / "config.json"
    (tmp_path / "tiny" / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')", "utf-8")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | own), "utf-8")
    with pytest.raises(wenlei.WenleiError, match="Cannot load the encoder"):
        train(tiny)
    assert not (tmp_path / "ran").exists()


@needs_extra
def test_a_folder_without_its_tokenizer_is_refused(tiny, tmp_path):
    for path in (tmp_path / "tiny").glob("tokenizer*"):
        path.unlink()
    with pytest.raises(wenlei.WenleiError, match="tokenizer"):
        train(tiny)


@needs_extra
def test_a_failed_download_names_a_mirror_and_a_folder(tmp_path):
    class Refusing(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        arguments = ["train", "--example", "--recipe", "encoder", "-o", tmp_path / "model.wenlei"]
        variables = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HUB_CACHE": str(tmp_path)}
        result = python("from wenlei.cli.app import main; main()", *arguments, **variables, NO_PROXY="127.0.0.1")
        hub.shutdown()
    assert result.returncode == 2
    assert "HF_ENDPOINT" in result.stderr
    assert "terms.model=FOLDER" in result.stderr


@needs_extra
def test_markup_is_dropped_before_a_text_is_cut_short(tiny):
    source, _ = Encoder(tiny, characters=20).fit(Texts(TEXTS), Normalise(html=True))
    texts = Texts([TEXTS[0], f"<script>{TEXTS[1] * 9}</script><p>{TEXTS[0]}</p>"])
    plain, page = source.read(texts, slice(0, 2)).rows.to_scipy().toarray()
    assert page == pytest.approx(plain, abs=1e-4)

import json
import os
import stat
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import wenlei
from wenlei.errors import ModelFileError, OutputError
from wenlei.model import file

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_the_same_data_and_seed_give_the_same_bytes_on_any_number_of_threads(tickets):
    texts, labels = [f"{text}{number % 977}" for number, text in enumerate(tickets[0] * 15)], tickets[1] * 15
    first, *others = (file.to_bytes(wenlei.train(texts, labels, threads=threads).trained) for threads in (1, 2, 7))
    assert others == [first, first]
    assert file.to_bytes(wenlei.train(texts, labels, seed=1).trained) != first


def test_a_loaded_model_is_the_same_model(model, model_path, tickets):
    loaded = wenlei.load(model_path)
    assert (loaded.predict_proba(tickets[0]) == model.predict_proba(tickets[0])).all()
    assert (loaded.estimate, loaded.notes, loaded.recipe) == (model.estimate, model.notes, model.recipe)
    assert file.to_bytes(loaded.trained) == model_path.read_bytes()


def test_the_file_is_plain_safetensors(model_path):
    with safetensors.safe_open(model_path, "numpy") as opened:
        header = json.loads(opened.metadata()["wenlei"])
    assert header["format"] == file.FORMAT_VERSION
    assert header["model"]["ensemble"]["branches"][0]["scorer"]["kind"] == "linear"


each_version = pytest.mark.parametrize("version", range(1, file.FORMAT_VERSION + 1))


def loaded_with_its_answers(name):
    model = wenlei.load(FIXTURES / f"{name}.wenlei")
    expected = json.loads((FIXTURES / f"{name}.json").read_text("utf-8"))
    assert model.predict(expected["texts"]) == expected["predicted"]
    assert model.predict_proba(expected["texts"]) == pytest.approx(np.array(expected["probabilities"]), abs=1e-4)
    return model


@each_version
def test_a_vote_among_the_kinds_of_part_opens_in_every_format_version(version):
    assert len(loaded_with_its_answers(f"format-{version}-parts").recipe.members) == 14


@each_version
def test_a_default_model_of_every_format_version_opens_whole(version):
    model = loaded_with_its_answers(f"format-{version}")
    assert (model.layout.text, model.recipe.name, model.estimate.documents) == (("内容",), "auto", 480)
    assert model.update(["会员积分没到账"], ["会员积分"]).predict(["会员积分没到账"]) == ["会员积分"]


def test_any_changed_or_missing_byte_is_noticed(model_path):
    content = model_path.read_bytes()
    header = 8 + int.from_bytes(content[:8], "little")
    for position in [*range(0, header, 23), header - 1, *range(header, len(content), 9973), len(content) - 1]:
        for damaged in (
            content[:position],
            content[:position] + bytes([content[position] ^ 1]) + content[position + 1 :],
        ):
            with pytest.raises(ModelFileError):
                file.from_bytes(damaged)


@pytest.mark.parametrize(
    "content", [b"", b"text,label\n", safetensors.numpy.save({"a": np.zeros(3)}), b"\x80\x04K\x01."]
)
def test_a_foreign_file_is_named_as_such(content, tmp_path):
    (tmp_path / "m").write_bytes(content)
    with pytest.raises(ModelFileError, match="is not a wenlei model"):
        wenlei.load(tmp_path / "m")


def test_a_newer_file_asks_for_an_upgrade(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(file, "FORMAT_VERSION", file.FORMAT_VERSION + 1)
        content = file.to_bytes(model.trained)
    with pytest.raises(ModelFileError, match="Upgrade wenlei"):
        file.from_bytes(content)


@pytest.mark.parametrize("name", ["absent", "."])
def test_a_wrong_path_is_a_clear_error(name, tmp_path):
    with pytest.raises(ModelFileError, match="Cannot read the model"):
        wenlei.load(tmp_path / name)


def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(model, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "m").write_bytes(b"earlier")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OutputError, match="No space left"):
        model.save(tmp_path / "m")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("m", b"earlier")]


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions")
def test_saving_keeps_a_private_file_private(model, tmp_path):
    (tmp_path / "m").touch(0o600)
    model.save(tmp_path / "m")
    assert stat.S_IMODE((tmp_path / "m").stat().st_mode) == 0o600


def test_a_models_recipe_cannot_name_a_local_file(model, tmp_path):
    (tmp_path / "private.txt").write_text("secret", "utf-8")
    recipe = {"terms": {"method": "jieba", "stop_words": str(tmp_path / "private.txt")}}
    for stored in (recipe, {"members": [recipe]}, {"members": [str(tmp_path / "private.txt")]}):
        edited = replace(model.trained, origin=replace(model.trained.origin, recipe=stored))
        with pytest.raises(wenlei.WenleiError, match=r"stop_words|recipe is damaged"):
            wenlei.Model(edited).recipe.to_toml()

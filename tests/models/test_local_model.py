"""Local models. The real default is fetched from the hub, so its tests need WIKIC_TEST_LOCAL_MODEL set."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import wikic
from compiler.models.local_model import WINDOW, OnnxModel, files_from_hub
from compiler.settings import LOCAL_MODEL
from tests.support.system import CAN_LINK
from wikic import SettingsError

needs_model = pytest.mark.skipif("WIKIC_TEST_LOCAL_MODEL" not in os.environ, reason="WIKIC_TEST_LOCAL_MODEL is unset")

LOCAL = '[embedding]\nprovider = "local"\n'
NOTES = {
    "cats.md": "Kittens purr, chase mice and sleep for most of the day.",
    "dogs.md": "A puppy barks, wags its tail and wants a walk every morning.",
    "loans.md": "The bank raised the interest on mortgages.",
    "prices.md": "Inflation makes borrowing money more expensive.",
}


def nearest(vault, address):
    return re.search(r'href="\.\./(\w+)/"', vault.html(address).partition('related"')[2])[1]


@needs_model
def test_model_from_the_hub_relates_pages_that_share_no_word(vault):
    assert vault.write(NOTES).configure(LOCAL).build().steps["embedding"].ran == 4
    assert (nearest(vault, "cats"), nearest(vault, "loans")) == ("dogs", "prices")


@needs_model
def test_model_in_a_folder_is_known_by_its_content(vault):
    folder = vault.root / "model"
    folder.mkdir()
    for file in files_from_hub(LOCAL_MODEL).paths:
        shutil.copyfile(file, folder / Path(file).name)
    vault.write(NOTES).configure(LOCAL, 'model = "model"').build()
    assert nearest(vault, "cats") == "dogs"
    folder = folder.rename(vault.root / "moved")
    assert vault.configure(LOCAL, 'model = "moved"').build().steps["embedding"].ran == 0
    with (folder / "tokenizer.json").open("a") as file:
        file.write("\n")
    assert vault.build().steps["embedding"].ran == 4


@needs_model
def test_text_past_the_window_still_counts():
    model, filler = OnnxModel(LOCAL_MODEL, None), "a, " * WINDOW
    assert abs(model.embed(filler + NOTES["cats.md"]) - model.embed(filler + NOTES["loans.md"])).max() > 0.005


@pytest.mark.parametrize("files", [[], ["tokenizer.json", "model.onnx"]])
def test_folder_without_a_model(vault, files):
    (vault.root / "model").mkdir()
    for name in files:
        (vault.root / "model" / name).write_text("nonsense")
    with pytest.raises(SettingsError, match=r"a folder with tokenizer\.json and model\.onnx"):
        vault.write(NOTES).configure(LOCAL, 'model = "model"').build()


WORDS = ["[CLS]", "[SEP]", "[UNK]", "query", "cat", "dog"]


def tiny_model(folder, inputs=("input_ids", "position_ids")):
    """Write a model with its weights in a second file, in which each token's vector says which word it is."""
    table = numpy_helper.from_array(np.eye(len(WORDS), dtype=np.float32), "table")
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["vectors"])],
        "tiny",
        [helper.make_tensor_value_info(name, TensorProto.INT64, [1, None]) for name in inputs],
        [helper.make_tensor_value_info("vectors", TensorProto.FLOAT, [1, None, len(WORDS)])],
        [table],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder / "1_Pooling").mkdir(parents=True)
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="model.onnx_data", size_threshold=0)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 1]},
        "model": {"type": "WordLevel", "vocab": {word: n for n, word in enumerate(WORDS)}, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


def test_a_models_own_files_say_how_it_is_used(vault, monkeypatch):
    folder, embedded, embed = tiny_model(vault.root / "model"), {}, OnnxModel.embed
    monkeypatch.setattr(OnnxModel, "embed", lambda model, text: embedded.setdefault(text, embed(model, text)))
    vault.write({"a.md": "cat"}).configure(LOCAL, 'model = "model"').build()
    assert embedded.pop("cat").nonzero()[0].tolist() == [0, 1, 4]

    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    (folder / "config_sentence_transformers.json").write_text('{"prompts": {"query": "query ", "passage": "dog "}}')
    vault.build()
    assert embedded["dog cat"].nonzero()[0].tolist() == [0]
    with wikic.open(vault.root) as project:
        project.search("cat")
    assert "query cat" in embedded

    (folder / "model.onnx_data").write_bytes(np.ones((len(WORDS), len(WORDS)), np.float32).tobytes())
    assert vault.build().steps["embedding"].ran == 1
    (folder / "model.onnx_data").unlink()
    with pytest.raises(SettingsError, match="onnx_data is missing"):
        vault.build()


def test_an_input_that_wikic_does_not_know_is_named(vault):
    tiny_model(vault.root / "model", ("input_ids", "task_id"))
    with pytest.raises(SettingsError, match="task_id"):
        vault.write(NOTES).configure(LOCAL, 'model = "model"').build()


def test_a_model_on_the_hub_brings_its_external_weights(vault, tmp_path, monkeypatch):
    """The hub's cache is laid out as after a download: each file is a link to a blob."""
    model, cached = tiny_model(tmp_path / "model"), tmp_path / "hub/models--some--bge-tiny"
    for folder in ("refs", "blobs", "snapshots/0/onnx"):
        (cached / folder).mkdir(parents=True)
    (cached / "refs/main").write_text("0")
    for number, path in enumerate(["tokenizer.json", "onnx/model_quantized.onnx", "onnx/model.onnx_data"]):
        blob = shutil.copy(model / Path(path).name.replace("_quantized", ""), cached / f"blobs/{number}")
        (os.symlink if CAN_LINK else shutil.copy)(blob, cached / "snapshots/0" / path)  # as the hub does
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    [external] = files_from_hub("some/bge-tiny").external_weights
    assert Path(external) == cached / "snapshots/0/onnx/model.onnx_data"
    assert vault.write({"a.md": "cat"}).configure(LOCAL, 'model = "some/bge-tiny"').build().problems == []

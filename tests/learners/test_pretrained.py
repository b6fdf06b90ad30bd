import json
import os
import shutil
import socket
import time
from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from sklearn.linear_model import LogisticRegression
from synthetic import corpus, frame

import textsift
from textsift.data.examples import Inputs
from textsift.learners.pretrained import frozen
from textsift.runtime.workers import Workers
from textsift.text.texts import Texts
from textsift.training import blending

DATA = corpus("multiclass")


def test_a_real_encoder_knows_what_ten_examples_do_not_say(tmp_path, monkeypatch):
    animals = ["dog", "cat", "horse", "cow", "sheep", "goat", "lion", "tiger", "bear", "wolf"]
    foods = ["bread", "cheese", "soup", "rice", "pasta", "cake", "salad", "pie", "toast", "stew"]
    textsift.train(
        animals + foods, ["animal"] * 10 + ["food"] * 10, model="embed", output=tmp_path / "m"
    )
    monkeypatch.setattr(socket, "socket", None)
    assert textsift.load(tmp_path / "m").predict(["a zebra", "a pizza"]) == ["animal", "food"]


def test_each_text_is_encoded_once_and_the_fit_is_scikit_learns(monkeypatch):
    counts, vectors = [], frozen.Embedder.vectors
    monkeypatch.setattr(
        frozen.Embedder,
        "vectors",
        lambda self, inputs, workers, **how: (
            counts.append(len(inputs)),
            vectors(self, inputs, workers, **how),
        )[1],
    )
    model = tiny.train(*DATA, model="embed", calibrate=False, options={"sparse": False, "C": 20})
    assert sum(counts) == 600 + 1
    matrix = vectors(model.scorer.embedder, Inputs(Texts.from_strings(DATA[0])), Workers())[0]
    peer = LogisticRegression(C=20, tol=1e-8, max_iter=1000).fit(matrix, DATA[1])
    assert model.predict_proba(DATA[0]) == pytest.approx(peer.predict_proba(matrix), abs=0.01)


def test_embed_takes_other_columns_through_the_sparse_model():
    data = frame("binary", mislabelled=1.0)
    data = data.with_columns(hint=(data["label"] == "billing").cast(int))
    assert tiny.train(data, model="embed", label="label", feature="hint").metrics["accuracy"] > 0.95


def test_the_file_needs_no_folder_and_no_setting_can_name_code(tmp_path):
    folder = Path(shutil.copytree(tiny.encoder(), tmp_path / "encoder"))
    config = json.loads((folder / "config.json").read_text())
    config |= {"auto_map": {"AutoModel": "own.Model"}, "_attn_implementation": "someone/kernel"}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text("raise SystemExit")
    model = tiny.train(
        *DATA, model="finetune", options={"encoder": folder, "epochs": 1}, output=tmp_path / "m"
    )
    (folder / "config.json").write_text(json.dumps({**config, "model_type": "own"}))
    with pytest.raises(textsift.TextsiftError, match="code of its own"):
        tiny.train(*DATA, model="finetune", options={"encoder": folder})
    torch.save({}, (folder / "model.safetensors").rename(folder / "pytorch_model.bin"))
    with pytest.raises(textsift.TextsiftError, match="safetensors"):
        tiny.train(*DATA, model="finetune", options={"encoder": folder})
    shutil.rmtree(folder)
    assert np.array_equal(
        textsift.load(tmp_path / "m").predict_proba(DATA[0]), model.predict_proba(DATA[0])
    )
    assert (model.training["folds"], str(tmp_path).encode() in model.to_bytes()) == (1, False)


def test_an_unreachable_hub_gets_a_clear_message(spawn, tmp_path):
    frame("binary").write_csv(tmp_path / "in.csv")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
        }
        process = spawn("train", "in.csv", "--model", "embed", env=os.environ | hub)
        errors = process.communicate(timeout=100)[1].decode()
    assert (process.returncode, "Cannot fetch" in errors, "encoder=FOLDER" in errors) == (
        2,
        True,
        True,
    )


def test_best_shows_each_member_and_keeps_those_that_help():
    options = {"members": "embed,auto", "encoder": tiny.encoder()}
    model = textsift.train(*DATA, model="best", options=options)
    weak, strong = model.training["members"]
    assert weak["metrics"]["accuracy"] < strong["metrics"]["accuracy"] - 0.1
    assert (weak["weight"], strong["weight"], model.scorer.kind) == (0, 1, "additive")


def test_best_mixes_members_that_know_different_things(saved):
    texts = [
        " ".join(np.random.default_rng(row).permutation(["a", "b", "x", "y", "z", "w"]))
        for row in range(720)
    ]
    labels = [
        float((text.index("a") < text.index("b")) + (row % 2)) for row, text in enumerate(texts)
    ]
    data = {"text": texts, "label": labels, "side": [row % 2 for row in range(720)]}
    model = textsift.train(
        data,
        model="best",
        label="label",
        feature="side",
        task="regression",
        folds=2,
        options={"members": "ridge,gru"},
    )
    members = model.training["members"]
    assert min(member["weight"] for member in members) > 0.2
    assert model.metrics["r2"] > max(member["metrics"]["r2"] for member in members) + 0.1
    assert textsift.load(saved("m", model.to_bytes())).predict(data) == model.predict(data)


@pytest.mark.parametrize("family", ["best", "embed"])
def test_a_blend_tells_how_long_its_members_took_but_saves_the_same_file(family, monkeypatch):
    quick, learn = tiny.train(*DATA, model=family), blending.learn
    monkeypatch.setattr(blending, "learn", lambda *given: time.sleep(0.5) or learn(*given))
    slow = tiny.train(*DATA, model=family)
    assert slow.training["member_seconds"]["auto"] >= 0.5
    assert slow.to_bytes() == quick.to_bytes()


def test_best_leaves_out_what_its_time_limit_has_no_room_for():
    members = textsift.train(*DATA, model="best", time_limit=0.001).training["members"]
    assert [member.get("left_out") for member in members] == [None, *["no time"] * 5]

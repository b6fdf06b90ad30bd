import copy
import subprocess
import sys

import numpy as np
import pytest
import tiny
import torch
from synthetic import CUES, NOISE, corpus, frame, scores, sentences, trained
from torch import nn

import textsift
from textsift.learners.neural import gated
from textsift.learners.neural.layers import BothWays, Table
from textsift.learners.neural.steps import Stepper
from textsift.learners.neural.strongest import Strongest
from textsift.runtime import extras
from textsift.training.grid import combinations

DATA = corpus("binary", mislabelled=0)


class MeanOfEmbeddings(nn.Module):
    """It takes no care over padding."""

    def __init__(self, words, outputs):
        super().__init__()
        self.embedding = nn.Embedding(words, outputs)

    def forward(self, ids):
        return self.embedding(ids).sum(dim=1)


def test_the_core_never_imports_pytorch():
    code = (
        "import sys, textsift; textsift.train(['a b', 'a c'] * 9, [0, 1] * 9).predict(['b']); "
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_missing_extra_names_its_install_command(monkeypatch, saved):
    path = saved("m.sift", trained("binary", "cnn").to_bytes())
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(textsift.TextsiftError, match=r"pip install 'textsift\[neural\]'"):
        textsift.load(path)
    with pytest.raises(textsift.TextsiftError, match=r"textsift\[pretrained\]"):
        textsift.train("nothing is read.csv", model="embed")
    members = textsift.train(*DATA, model="best").training["members"]
    assert [member["model"] for member in members] == ["auto"]


def test_strongest_is_max_pooling_with_its_gradient():
    torch.manual_seed(0)
    windows, filters = (
        torch.randn(*shape, dtype=torch.float64, requires_grad=True)
        for shape in ((3, 5, 4), (6, 4))
    )
    lengths = torch.tensor([5, 1, 3])
    expected = [
        (own[:length] @ filters.T).amax(dim=0) for own, length in zip(windows, lengths, strict=True)
    ]
    torch.testing.assert_close(Strongest.apply(windows, filters, lengths), torch.stack(expected))
    assert torch.autograd.gradcheck(Strongest.apply, (windows, filters, lengths))


@pytest.mark.parametrize("units", [4, 16])
def test_both_ways_is_a_packed_bidirectional_layer_with_its_gradients(units):
    torch.manual_seed(0)
    ours = BothWays(nn.GRU, 3, units)
    packed = nn.GRU(3, units, batch_first=True, bidirectional=True)
    reverse = {f"{name}_reverse": part for name, part in ours.back.state_dict().items()}
    packed.load_state_dict(ours.ahead.state_dict() | reverse)
    states, lengths = torch.randn(3, 5, 3, requires_grad=True), torch.tensor([5, 3, 1])
    assert gated.suits(ours.ahead, states) == (units == 16)
    found = packed(nn.utils.rnn.pack_padded_sequence(states, lengths, batch_first=True))[0]
    present = torch.arange(5) < lengths[:, None]
    expected = nn.utils.rnn.pad_packed_sequence(found, batch_first=True)[0][present]
    own, slopes = ours(states, lengths)[present], torch.randn_like(expected)
    torch.testing.assert_close(own, expected)
    torch.testing.assert_close(
        torch.autograd.grad(own, [states, *ours.parameters()], slopes),
        torch.autograd.grad(expected, [states, *packed.parameters()], slopes),
    )


@pytest.mark.parametrize(
    ("name", "kind"), [("adagrad", torch.optim.Adagrad), ("adam", torch.optim.Adam)]
)
def test_a_table_steps_as_a_dense_embedding_would_and_leaves_other_rows(name, kind):
    torch.manual_seed(0)
    table = Table(6, 3, 1.0)
    first = table.weight.clone()
    dense = nn.Embedding.from_pretrained(table.weight.clone(), freeze=False)
    stepper = Stepper(table, name, 0.1, torch.device("cpu"))
    optimizer = kind(dense.parameters(), 0.1)
    # Dense Adam moves a row that is not in the batch, so it gets the same rows each time.
    for ids in ([4, 1, 1], [1, 4] if name == "adam" else [2, 1], [4, 4, 1]):
        for layer in (table, dense):
            layer(torch.tensor(ids)).sin().sum().backward()
        stepper.step(1.0), optimizer.step(), optimizer.zero_grad()
    torch.testing.assert_close(table.weight, dense.weight.detach(), atol=1e-4, rtol=0)
    assert torch.equal(table.weight[[0, 3, 5]], first[[0, 3, 5]])


@pytest.mark.parametrize("pooling", ["last", "max", "mean", "topk", "attention"])
@pytest.mark.parametrize(
    ("model", "word_encoder"), [("cnn", "highway"), ("gru", "dense"), ("hybrid", None)]
)
def test_padding_never_changes_a_prediction(model, word_encoder, pooling):
    options = {"pooling": pooling, "word_encoder": word_encoder, "epochs": 1}
    network = tiny.train(*DATA, model=model, options=options, folds=0)
    short = ["refund", "bala parcel", "parcel refund dono fila"]
    alone = np.concatenate([network.predict_proba([text]) for text in short])
    assert network.predict_proba([*short, "bala " * 90])[:3] == pytest.approx(alone, abs=1e-6)
    assert np.ptp(alone[:, 0]) > 1e-4


def test_the_default_sizes_are_the_classic_ones():
    def shapes(model):
        network = textsift.train(*DATA, model=model, options={"epochs": 1}, folds=0)
        return {array.shape for array in network.scorer.to_parts()[1].values()}

    assert shapes("cnn") >= {(120, 100), (120, 150), (120, 200), (72, 360)}
    assert shapes("gru") >= {(144, 50), (144, 96), (32, 96)}
    assert shapes("hybrid") >= {(144, 50), (64, 192), (1, 64)}
    assert (1, 100) in shapes("mlp")


def test_folds_keep_their_networks_and_validate_every_row_once():
    model = tiny.train(
        *corpus("multilabel"),
        model="cnn",
        folds=3,
        calibrate=False,
        options={"joint": False, "epochs": 2},
    )
    assert (model.training["validated_rows"], model.training["networks"]) == (600, 9)
    members = []
    for member in model.scorer.members:
        members.append(copy.copy(model))
        members[-1].scorer = type(model.scorer)(model.scorer.kit, [member], model.scorer.seen)
    shares = np.array([scores(one, ["refund parcel"]) for one in (model, *members)])
    odds = np.log(shares / (1 - shares))
    assert odds[0] == pytest.approx(odds[1:].mean(axis=0), abs=1e-4)


def test_early_stopping_restores_the_best_epoch():
    texts, labels = DATA
    wrong = [{"billing": "delivery", "delivery": "billing"}[label] for label in labels]
    stopped = tiny.train(*DATA, model="mlp", dev=(texts, wrong), folds=0, options={"epochs": 99})
    history = stopped.training["history"]
    assert (stopped.training["epochs"], set(history[0])) == (
        1,
        {"network", "epoch", "training_loss", "validation_loss", "accuracy"},
    )
    assert 1 < len(history) < 99
    loss = textsift.evaluate(stopped, texts, wrong).metrics["log_loss"]
    assert loss == pytest.approx(history[0]["validation_loss"], rel=0.01)


def test_weights_count():
    texts, labels = ["refund bala"] * 200 + ["dono fila"] * 200, [0, 1] * 200
    weights = [1, 9] * 100 + [9, 1] * 100
    model = tiny.train(texts, labels, weight=weights, model="mlp", folds=0, options={"epochs": 30})
    assert model.predict_proba(texts[199:201])[:, 1] == pytest.approx([0.9, 0.1], abs=0.05)


def test_the_share_cut_is_reported_and_cleaning_is_saved(caplog, saved):
    options = {"max_length": 10, "stem": "english"}
    texts = [text + " bala bala" * (row % 4 == 0) for row, text in enumerate(DATA[0])]
    model = tiny.train(texts, DATA[1], model="cnn", options=options)
    assert model.training["cut_share"] == 0.25
    assert "25% of the texts are cut" in caplog.text
    assert (
        textsift.load(saved("m", model.to_bytes())).predict(["refunds", "parcels"]) == model.labels
    )


@pytest.mark.parametrize("freeze", [True, False])
def test_vectors_reach_words_that_training_never_saw(freeze, saved):
    random = np.random.default_rng(0)
    centres = {
        word: side for side, topic in ((1, "billing"), (-1, "delivery")) for word in CUES[topic]
    }
    centres |= {**dict.fromkeys(NOISE[1:], 0), "payment": 1, "lorry": -1}
    rows = (
        f"{word} {' '.join(map(str, side + random.normal(size=6) / 9))}\n"
        for word, side in centres.items()
    )
    options = {"vectors": saved("v.txt", "".join(rows)), "freeze": freeze, "embedding": None}
    model = textsift.load(saved("m", tiny.train(*DATA, model="cnn", options=options).to_bytes()))
    assert model.predict(["dono payment", "dono lorry"]) == ["billing", "delivery"]
    assert len(model.scorer.members[0].reader.ids.keys) == (1 if freeze else len(NOISE) + 8)


def test_only_with_context_does_affix_tell_one_word_apart():
    tokens = [["the", "can", "can", "baladonokutoly"]]
    alone, within = (
        tiny.train(*sentences(), model="affix", options=options).predict(tokens)[0]
        for options in ({"context": "none", "units": None}, {"context": "lstm"})
    )
    assert (within, alone[1], alone[3]) == (["DET", "NOUN", "VERB", "ADV"], alone[2], "ADV")


def test_a_users_module_goes_through_the_loop_and_needs_its_class_to_load(saved):
    model = textsift.train(
        *DATA, model=MeanOfEmbeddings, folds=2, options={"learning_rate": 0.2, "epochs": 15}
    )
    assert model.metrics["accuracy"] > 0.95
    path, texts = saved("m.sift", model.to_bytes()), ["refund", "bala " * 9, ""]
    again = textsift.load(path, module=MeanOfEmbeddings)
    assert again.predict_proba(texts)[:1] == pytest.approx(model.predict_proba(texts[:1]))
    with pytest.raises(textsift.TextsiftError, match=r"MeanOfEmbeddings.*module="):
        textsift.load(path)
    with pytest.raises(textsift.TextsiftError, match="do not fit this module"):
        textsift.load(path, module=nn.Linear)
    with pytest.raises(textsift.TextsiftError, match=r"tensor of \(rows, 1\)"):
        textsift.train(*DATA, model=nn.Embedding)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"learning_rate": 1e6}}, "diverged .* learning_rate=100000"),
        ({"options": {"embedding": 10**6, "filters": 10**6}}, "not enough memory"),
        ({"device": "abacus"}, "--device cannot be"),
        ({"device": "cuda:99"}, "no device"),
        ({"max_size": "1MB"}, "cannot shrink"),
        ({"time_limit": 5}, "is for --model best"),
        ({"feature": "size"}, "reads only text"),
    ],
)
def test_what_cannot_work_gets_a_clear_message(arguments, message):
    with pytest.raises(textsift.TextsiftError, match=message):
        tiny.train(frame("binary").with_row_index("size"), model="cnn", label="label", **arguments)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("cnn", {"limit": 10}, "limit has no effect without vectors=FILE"),
        ("crf", {"limit": 10}, "limit has no effect without vectors=FILE"),
        ("best", {"limit": 10}, "limit has no effect without vectors=FILE"),
        ("gru", {"top_k": 5}, "top_k has no effect without pooling=top-k"),
        ("affix", {"units": 8}, "units has no effect without context=lstm"),
        ("hybrid", {"freeze": True}, "freeze has no effect without vectors=FILE"),
        ("gru", {"top_k": 5, "pooling": "max"}, "top_k has no effect without pooling=top-k"),
        ("cnn", {"embedding": 20, "vectors": "v.txt"}, "embedding has no effect with vectors"),
    ],
)
def test_an_option_without_the_one_that_it_needs_is_an_error(model, options, message):
    data = sentences() if model in ("crf", "affix") else DATA
    with pytest.raises(textsift.TextsiftError, match=message):
        textsift.train(*data, model=model, options=options)


def test_a_grid_may_hold_candidates_that_ignore_a_fixed_option():
    found = combinations(["cnn"], {"pooling": ["max", "top-k"]}, {"top_k": 5})
    assert [candidate.options.pooling for candidate, _ in found] == ["max", "topk"]


def test_a_model_with_a_limit_on_its_vectors_reopens(saved):
    vectors = saved("v.txt", "refund 1 0 1 0\nparcel 0 1 0 1\nbala 1 1 0 0\n")
    options = {"vectors": vectors, "limit": 2, "epochs": 1}
    model = textsift.train(*DATA, model="cnn", options=options, folds=0)
    assert textsift.load(saved("m", model.to_bytes())).scorer.kit.options.limit == 2


def test_training_leaves_pytorchs_threads_and_random_state_alone():
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    tiny.train(*DATA, model="cnn", threads=1, options={"epochs": 1})
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_a_grid_tries_an_option_only_where_it_has_an_effect():
    found = combinations(["cnn"], {"vectors": ["none", "v.txt"], "freeze": [True, False]}, {})
    assert [shown for _, shown in found] == [
        {"vectors": "none"},
        {"vectors": "v.txt", "freeze": True},
        {"vectors": "v.txt", "freeze": False},
    ]
    with pytest.raises(textsift.TextsiftError, match="top_k has no effect"):
        combinations(["cnn"], {"pooling": ["max", "mean"]}, {"top_k": 5})
    both = combinations(["gru", "affix"], {"units": [16, 32]}, {})
    assert [shown for _, shown in both] == [{"units": 16}, {"units": 32}, {}]


def test_a_gru_predicts_under_autocast():
    model = trained("binary", "gru")
    with torch.autocast("cpu"):
        assert model.predict(["refund", "parcel"]) == ["billing", "delivery"]

import json
import unicodedata

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from synthetic import CUES, TASKS, corpus, frame, tagger, trained

import textsift
from textsift.text.texts import Texts
from textsift.text.tokens import tokenize
from textsift.text.tracing import locate_tokens

TEXT = "Bala 😀 REFUND, café refund dono parcels bala REFUND"


def raw_score(model, text, label):
    (scores,) = model.in_pieces(lambda scores, _: scores, [text], 1)
    if not model.labels:
        return model.predict([text])[0]
    logits = scores.logits / model.scorer.stretch
    if model.task == "binary":
        return logits[0, 0] * (1 if label == model.labels[1] else -1)
    return logits[0, model.labels.index(label)]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("auto", {}),
        ("linear", {"pairs": 3, "chars": "2-4"}),
        ("ridge", {"ngrams": 2, "chars": "3"}),
        ("ridge", {"weighting": "binary", "stem": "english"}),
        ("ridge", {"weighting": "counts"}),
    ],
)
def test_a_linear_models_contributions_and_bias_add_up_to_its_score(task, model, options):
    model = textsift.train(*corpus(task), model=model, options=options)
    why = textsift.explain(model, TEXT)
    assert len({(part["text"], part["start"]) for part in why.contributions}) == len(
        why.contributions
    )
    total = why.bias + sum(part["weight"] for part in why.contributions)
    assert total == pytest.approx(why.score, abs=1e-9)
    assert why.score == pytest.approx(raw_score(model, TEXT, why.label), rel=1e-5, abs=1e-5)
    assert sum(word["weight"] for word in why.words) == pytest.approx(why.score - why.bias)
    assert all(
        TEXT[part["start"] : part["end"]] == part["text"]
        for part in why.contributions
        if " … " not in part["text"]
    )


@given(
    st.text(st.sampled_from("aB ß½İ.好한😀\u0301\u200dé\n"), max_size=12),
    st.sampled_from(["NFC", "NFD"]),
)
def test_each_token_is_found_in_the_characters_that_its_offsets_give(text, form):
    text = unicodedata.normalize(form, text)
    spans = locate_tokens(Texts.from_strings([text])).spans.tolist()
    assert len(spans) == len(tokenize(text))
    for token, (start, end) in zip(tokenize(text), spans, strict=True):
        inside = "".join(tokenize(text[start:end]))
        assert set(unicodedata.normalize("NFD", token)) <= set(unicodedata.normalize("NFD", inside))
        assert not text[start].isspace() or len(text[start:end]) > 1


def test_offsets_are_into_the_text_before_it_was_cleaned():
    options = {"clean": "true", "stem": "english", "stop_words": "english"}
    model = textsift.train(*corpus("binary"), model="logistic", options=options)
    text = "<a href='refund'>I don't</a> want the 12 (Refunds)!"
    top = textsift.explain(model, text).contributions[0]
    assert (top["text"], top["start"]) == ("Refunds", text.index("Refunds"))


@pytest.mark.parametrize("model", ["nb", "cnn", "embed"])
def test_the_cue_is_the_strongest_evidence_each_way(model):
    why = textsift.explain(trained("multiclass", model), "bala refund dono", label="billing")
    against = textsift.explain(trained("multiclass", model), "bala refund dono", label="login")
    assert (why.prediction, why.contributions[0]["text"]) == ("billing", "refund")
    assert why.contributions[0]["weight"] > 0
    assert model == "nb" or against.contributions[0]["weight"] < 0


def test_other_columns_contribute_too(cli):
    data = frame("binary", mislabelled=1.0)
    data = data.with_columns(size=(data["label"] == "billing") * 5.0, shop=pl.lit("a"))
    textsift.train(data, label="label", feature=["size", "shop"], model="logistic", output="m")
    why = json.loads(cli("explain", "m", "--input", "text=bala", "--input", "size=5", "--json").out)
    assert (why["prediction"], why["contributions"][0]["text"]) == ("billing", "size")
    assert why["bias"] + sum(part["weight"] for part in why["contributions"]) == pytest.approx(
        why["score"]
    )
    assert "size" in cli("explain", "m").out


def test_a_tagger_explains_a_token_by_its_ending_or_its_neighbour():
    ending = textsift.explain(tagger(), "can ooobviously", token="ooobviously")
    assert (ending.prediction, ending.contributions[0]["text"]) == ("ADV", "sly")
    noun = textsift.explain(tagger(), ["balaly", "the", "can"], token=3)
    assert (noun.prediction, noun.contributions[0]["text"]) == ("NOUN", "the")
    with pytest.raises(textsift.TextsiftError, match="no token 'x'"):
        textsift.explain(tagger(), "the can", token="x")


@pytest.mark.parametrize("model", ["auto", "nb", "cnn"])
def test_without_a_text_it_shows_the_telling_words_and_any_layers(model):
    learned = textsift.explain(trained("multiclass", model), top=4)
    for label, words in learned.features.items():
        assert {word["text"] for word in words} == set(CUES[label])
        shares = trained("multiclass", model).predict_proba([words[0]["text"]])
        assert words[0]["probability"] == pytest.approx(shares.max(), abs=1e-4)
    layers = {layer["name"]: layer["trainable"] for layer in learned.layers}
    assert layers.get("convolutions.0") == (24 * 24 + 24 if model == "cnn" else None)


def test_predict_adds_the_reasons():
    texts = ["bala refund", "", "dono parcel"]
    reasons = textsift.predict(trained("binary", "nb"), texts, explain=True)["reasons"].to_list()
    assert [own[:1] for own in reasons] == [["refund"], [], ["parcel"]]
    assert np.array_equal(
        [own[0] for own in reasons if own],
        [
            textsift.explain(trained("binary", "nb"), text).contributions[0]["text"]
            for text in texts
            if text
        ],
    )

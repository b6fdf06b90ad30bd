"""The guarantees of docs/guarantees.md, for every model that tags tokens."""

import json
import signal
import time
import unicodedata
from functools import partial

import numpy as np
import polars as pl
import pytest
import tiny
from synthetic import NOISE, scores, sentences, tagger

import textsift
from textsift.training.models import FAMILIES

pytestmark = pytest.mark.parametrize(
    "family", [name for name, family in FAMILIES.items() if "tagging" in family.tasks]
)

AWKWARD = [[], [""], ["two\nlines", "a b"], ["\0", "😀", '"'], ["x" * 5000]]


def test_1_each_input_row_gives_one_output_row_unchanged(family, cli, saved):
    tagger(model=family).save("m.sift")
    rows = [{"id": f"00{row}", "tokens": tokens} for row, tokens in enumerate(AWKWARD)]
    saved("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    found = [json.loads(line) for line in cli("predict", "m.sift", "in.jsonl").out.split("\n")[:-1]]
    assert [{"id": row["id"], "tokens": row["tokens"]} for row in found] == rows
    assert [len(row["prediction"]) for row in found] == list(map(len, AWKWARD))


def test_2_a_sentence_scores_alike_alone_in_a_batch_saved_and_on_the_command_line(family, cli):
    model, batch = tagger(model=family), sentences(1500, seed=1)[0] + AWKWARD
    together = model.predict_proba(batch)
    close = partial(pytest.approx, abs=tiny.rounding(family), rel=0)
    assert [part.shape for part in together] == [(len(part), len(model.labels)) for part in batch]
    for row in (0, 700, *range(1500, len(batch))):
        assert model.predict_proba([batch[row]])[0] == close(together[row])
    model.save("m.sift")
    assert np.array_equal(scores(textsift.load("m.sift"), batch), np.concatenate(together))
    run = cli("predict", "m.sift", "--input", " ".join(batch[0]), "--json", "--probabilities")
    (printed,) = json.loads(run.out)["results"]
    assert np.array([printed[f"p_{label}"] for label in model.labels]) == close(together[0].T)


def test_3_a_seed_gives_one_file_and_for_a_core_model_at_any_thread_count(family):
    counts = (1, 2, 5) if family in tiny.CORE else (1, 1)
    files = {tiny.train(*sentences(), model=family, threads=n).to_bytes() for n in counts}
    assert len(files) == 1
    assert tiny.train(*sentences(), model=family, seed=1).to_bytes() not in files


def test_3_a_sorted_file_trains_as_well_as_a_shuffled_one(family):
    in_order = zip(*sorted(zip(*sentences(), strict=True), key=lambda row: row[1]), strict=True)
    ordered, shuffled = (
        textsift.evaluate(model, *sentences(seed=1)).metrics["accuracy"]
        for model in (tiny.train(*in_order, model=family), tagger(model=family))
    )
    assert ordered > (0.9 if family in tiny.CORE else 0.75)
    assert ordered == pytest.approx(shuffled, abs=0.02 if family in tiny.CORE else 0.08)


@pytest.mark.parametrize("names", [["007", "NA", "B-地名"], [3, 10, -1], ["Noun", "noun", "x y"]])
def test_4_tags_come_back_as_given_and_never_merge(family, names, saved, tmp_path):
    words = [["a", "b", "c", NOISE[row % 100]] for row in range(200)]
    tags = [[*names, names[0]]] * 200
    rows = [{"tokens": own, "tags": tags[0]} for own in words]
    for data in ((words, tags), (saved("a.json", json.dumps(rows)),)):
        tiny.train(*data, model=family).save(tmp_path / "m")
        model = textsift.load(tmp_path / "m")
        assert (model.labels, model.predict(words[:1])) == (sorted(names), tags[:1])


def test_5_probabilities_are_calibrated_and_a_lone_tag_breaks_nothing(family):
    tokens, tags = sentences(1500, mislabelled=0.25)
    model = tiny.train([*tokens, ["lone"]], [*tags, ["RARE"]], model=family)
    assert "RARE" in model.labels
    shares = scores(model, tokens[:50] + AWKWARD)
    assert shares.sum(axis=1) == pytest.approx(1)
    assert textsift.evaluate(model, *sentences(1500, 1, mislabelled=0.25)).metrics["ece"] < 0.04


@pytest.mark.parametrize("folds", [None, 3])
def test_6_shuffled_tags_show_chance_even_with_duplicates(family, folds):
    random, tokens = np.random.default_rng(0), sentences(800)[0]
    tags = [random.choice(list("ABCD"), len(own)).tolist() for own in tokens]
    copies = [[word.upper() for word in own] for own in tokens]
    model = tiny.train(tokens + copies, tags * 2, model=family, folds=folds)
    assert model.metrics["accuracy"] == pytest.approx(0.25, abs=0.06)


@pytest.mark.parametrize(
    "words",
    [("हिन्दी", "हिन्दू"), ("好吃", "吃好"), ("café", "cafe"), ("좋아요", "싫어요"), ("😀", "😡")],
)
def test_7_every_script_works_in_nfc_and_nfd(family, words):
    random = np.random.default_rng(0)
    choices = random.integers(2, size=(260, 4))
    tokens = [[str(random.choice(NOISE)), *(words[at] for at in row)] for row in choices]
    tags = [["N", *("XY"[at] for at in row)] for row in choices]
    model = tiny.train(tokens[:240], tags[:240], model=family, folds=2)
    if family != "finetune":  # Its tiny encoder knows only the bytes of these words.
        assert model.predict(tokens[240:]) == tags[240:]
    forms = (
        [[unicodedata.normalize(form, word) for word in own] for own in tokens]
        for form in ("NFC", "NFD")
    )
    assert np.array_equal(*(scores(model, form) for form in forms))


def test_7_the_end_of_a_long_sentence_is_tagged(family):
    (tags,) = tagger(model=family).predict([["in", "Oslo"] * 5000 + ["the", "can"]])
    assert (len(tags), tags[-4:]) == (10_002, ["ADP", "PROPN", "DET", "NOUN"])


def test_8_the_file_has_no_rare_word(family):
    tokens, tags = sentences()
    secret = [["zanzibarsecret", *own] for own in tokens[:4]]
    model = tiny.train(
        secret * 9 + tokens, [["NOUN", *own] for own in tags[:4]] * 9 + tags, model=family
    )
    assert b"zanzibar" not in model.to_bytes()
    assert "Oslo" in model.vocabulary


def test_9_ctrl_c_stops_training(family, spawn, tmp_path):
    tagger(model=family)
    tokens, random = sentences(6000)[0], np.random.default_rng(0)
    tags = [None, *(random.integers(600, size=len(own)).tolist() for own in tokens[1:])]
    pl.DataFrame({"tokens": tokens, "tags": tags}).write_parquet(tmp_path / "big.parquet")
    endless = {} if family == "best" else {"patience": 0, "epochs": 999}
    process = spawn("train", "big.parquet", *tiny.flags(family, **endless), "--folds", 20)
    assert b"skipped" in process.stderr.readline()
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=15)
    assert (process.returncode, b"Traceback" in errors) == (130, False)
    assert [path.name for path in tmp_path.iterdir()] == ["big.parquet"]


def test_10_skipped_sentences_are_counted_with_their_reason(family, caplog):
    tokens, tags = sentences(100)
    training = tiny.train([[], *tokens], [[], None, *tags[1:]], model=family).training
    assert (training["rows"], training["skipped"]) == (99, {"no text": 1, "no label": 1})
    assert "1 sentence with no label" in caplog.text

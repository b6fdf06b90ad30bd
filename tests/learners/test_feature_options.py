import json
import unicodedata

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from synthetic import NOISE, corpus

import textsift
from textsift.text.cleaning import STEPS, Cleaning
from textsift.text.texts import Texts
from textsift.text.tokens import tokenize

every_model = pytest.mark.parametrize("model", ["linear", "nb", "logistic", "ridge"])


def fitted(model, texts=None, **options):
    usual, labels = corpus("binary", rows=200)
    return textsift.train(texts or usual, labels, model=model, options=options)


def cleaned(texts, *arguments):
    found = Cleaning(*arguments).apply(Texts.from_strings(texts)).strings()
    return [" ".join(tokenize(text)) for text in found]


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        ("html", "a<br/>b <!-- c --><script>d</script>&amp; 1 < 2 &lt;i&gt;", "a b & 1 < 2 < i >"),
        (
            "contractions",
            "I’m sure it's Jo's; we WON'T, can't, didn't",
            "i am sure it is jo ' s ; we will not , can not , did not",
        ),
        ("digits", "mp3 १२ 2024", "mp"),
        ("special", "café ≠ हिन्दी, 5$!", "café हिन्दी 5"),
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_each_cleaning_step(step, text, expected, form):
    assert cleaned([unicodedata.normalize(form, text), ""], (step,)) == [expected, ""]


def test_a_stop_word_of_several_tokens_goes_only_as_a_whole():
    texts = ["The cats don't run", "don", "' t 我们 我", "", "the"]
    found = cleaned(texts, (), ("THE", "don't", "我们"), "english")
    assert found == ["cat run", "don", "' t 我", "", ""]
    assert cleaned(["the"], (), ("the",)) == cleaned([""], STEPS, (), "finnish") == [""]


@every_model
def test_cleaning_is_saved_and_applied_at_prediction(model, saved, tmp_path):
    stops = saved("stop.txt", "\ufeff# noise\r\nBALA\r\ndono, fila\r\n")
    fitted(model, clean=True, stem="English", stop_words=stops, chars="none").save(tmp_path / "m")
    stops.unlink()
    loaded = textsift.load(tmp_path / "m")
    assert loaded.tokenize("<b>Bala</b> isn't REFUNDING 12!") == ["is", "not", "refund"]
    assert np.array_equal(*loaded.predict_proba(["<p>refunds, dono 7</p>", "refund"]))
    assert "charg" in loaded.vocabulary
    assert {"bala", "dono", "fila", "charged"}.isdisjoint(loaded.vocabulary)


@every_model
def test_limits_decide_the_vocabulary(model):
    texts = [f"the {text}" for text in corpus("binary", rows=200)[0]]
    rows = {
        word: sum(word in text.split() for text in texts) for word in set(" ".join(texts).split())
    }

    def vocabulary(**options):
        return fitted(model, texts, ngrams=1, chars="none", **options).vocabulary

    assert vocabulary(min_df=1, max_df=1) == sorted(rows)
    assert vocabulary(stop_words="english", min_df=1) == sorted(set(rows) - ENGLISH_STOP_WORDS)
    for limits in ({"min_df": "15", "max_df": "30"}, {"min_df": "0.075", "max_df": 0.15}):
        assert vocabulary(**limits) == sorted(word for word in rows if 15 <= rows[word] <= 30)
    top = vocabulary(max_features=5)
    assert len(top) == 5
    assert min(rows[word] for word in top) >= sorted(rows.values())[-7]


def test_phrases_pairs_and_parts_of_words_are_named():
    options = {"ngrams": 2, "pairs": 1, "chars": 4, "min_df": 1}
    model = textsift.train(["Éa bc", "d"] * 3, [0, 1] * 3, model="linear", options=options, folds=0)
    phrases = ["<s> éa", "éa bc", "bc </s>", "<s> d", "d </s>", "éa ++ bc"]
    assert model.vocabulary == sorted(["éa", "bc", "d", *phrases, "[ éa]", "[éa ]", "[ bc ]"])


@every_model
def test_rare_words_reach_the_file_only_in_a_vocabulary_that_was_asked_for(model, tmp_path, caplog):
    texts = corpus("binary", rows=200)[0]
    texts[:12] = [f"zanzibar {NOISE[row % 4]}" for row in range(12)]
    for options, shown in (({}, False), ({"ngrams": 2, "chars": 5}, False), ({"min_df": 2}, True)):
        caplog.clear()
        fitted(model, texts, **options).save(tmp_path / "m")
        assert (b"zanzi" in (tmp_path / "m").read_bytes()) == shown
        assert ("whole vocabulary" in caplog.text) == shown
        assert "refund" in textsift.load(tmp_path / "m").vocabulary


@every_model
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_dt": 1}, "no option 'min_dt'.*'min_df'"),
        ({"min_df": 0.99}, "min_df=0.99.*no words.*lower it"),
        ({"min_df": 50, "max_df": 10}, "min_df=50"),
        ({"min_df": 2.5}, "min_df cannot be 2.5.*a count, or a fraction"),
        ({"ngrams": "2-3"}, "ngrams cannot be '2-3'.*from 1"),
        ({"stem": "klingon"}, "'klingon'.*finnish"),
        ({"stop_words": "french"}, "'french'.*english, or a file"),
        ({"clean": "emoji"}, "'emoji'.*html"),
    ],
)
def test_a_bad_option_names_its_value_and_the_remedy(model, options, message):
    with pytest.raises(textsift.TextsiftError, match=message):
        fitted(model, **options)


SHIFTS = "day", "Night", "night "
HOURS = "hours;shift;zip;grade\n" + "".join(
    f"{row},5;{SHIFTS[row % 3]};{10 + row % 2};{3 * row + 9 * (row % 3 > 0)},25\n"
    for row in range(30)
)


def test_columns_on_the_command_line(cli, saved):
    saved("a.csv", HOURS)
    features = ["--feature", "hours", "--feature", "shift", "--category", "zip"]
    run = cli("train", "a.csv", *features, "--model", "ridge", "--set", "alpha=0", "--json")
    found = json.loads(run.out)["coefficients"]
    assert found.pop("hours") == pytest.approx(3)
    assert sorted(found.values()) == pytest.approx([-4.5, 0, 0, 4.5], abs=1e-4)
    typed = ["--input", "hours=4.5", "--input", "shift=NIGHT", "--input", "zip=10"]
    (row,) = json.loads(cli("predict", "model.sift", *typed, "--json").out)["results"]
    assert row["prediction"] == pytest.approx(21.25)

    saved("new.csv", "Zip,Shift,Hours\n11.0,day,3.5\n12,evening,NA\n")
    run = cli("predict", "model.sift", "new.csv")
    assert pl.read_csv(run.out.encode())["prediction"].to_list() == pytest.approx([9.25, 49.75])
    assert "'hours' is blank in 1 row" in run.err
    assert (
        "needs the column 'shift'" in cli("predict", "model.sift", saved("b.csv", "hours\n1\n")).err
    )


def test_a_word_among_numbers_is_named_with_its_row(cli, saved):
    run = cli(
        "train",
        saved("a.csv", HOURS.replace("\n2,5", "\ntwo")),
        "--feature",
        "hours",
        "--label",
        "grade",
    )
    assert run.code == 2
    assert "'hours' holds 'two' in row 3" in run.err
    assert "--category" in run.err


def test_a_rare_category_stays_out_of_the_file():
    data = {"who": ["ann@example.com", *["many"] * 19], "label": ["a", "b"] * 10}
    model = textsift.train(data, feature="who")
    assert "who=ann@example.com" in model.training["coefficients"]
    assert b"ann@" not in model.to_bytes()

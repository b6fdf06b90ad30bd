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


@pytest.mark.parametrize("model", ["auto", "ridge"])
def test_a_constant_column_gets_no_weight(model):
    data = {"x": np.arange(200.0), "k": [0.1] * 200, "y": np.arange(200) * 1.5 + 0.25}
    found = textsift.train(data, feature="*", label="y", model=model).training["coefficients"]
    assert found == pytest.approx({"x": 1.5, "k": 0}, abs=0.01)


@pytest.mark.parametrize(
    "cells",
    [
        ["1,500.0", "2,000", "500", "NA"],
        ["1.500,0", "2.000", "500", "-"],
        ["1\u00a0500,0", "2\u202f000", "500 €", ""],
    ],
)
def test_thousands_are_read_as_the_column_shows(cells):
    data = {"x": cells * 3, "y": [1.5, 2.0, 0.5, 4 / 3] * 3}
    model = textsift.train(data, feature="x", model="ridge", options={"alpha": 0})
    assert model.training["coefficients"]["x"] == pytest.approx(0.001, rel=1e-4)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.550", "994", "2.000"], "thousands or for decimals"),
        (["5.7 kg", "6 kg", "1 kg"], "'5.7 kg'.*--category"),
        (["2024-01-02", "2024-01-03", "2025-01-01"], "--category"),
    ],
)
def test_what_may_not_be_a_plain_number_is_refused(cells, message, saved):
    path = saved("a.csv", "x;y\n" + "".join(f"{cell};{n},5\n" for n, cell in enumerate(cells * 2)))
    with pytest.raises(textsift.TextsiftError, match=message):
        textsift.train(path, feature="x", label="y")


def test_a_new_category_is_named_and_a_respelled_one_is_known(caplog):
    data = {"zip": ["02134", "10001"] * 10, "paid": [True, False] * 10, "label": ["a", "b"] * 10}
    model = textsift.train(data, category="zip", feature="paid")
    rows = [{"zip": "2134", "paid": "1"}, {"zip": "02134", "paid": "TRUE"}]
    assert np.array_equal(*model.predict_proba(rows))
    assert "never saw" not in caplog.text
    model.predict([{"zip": "999", "paid": True}])
    assert "never saw the category 'zip=999'" in caplog.text


def test_a_file_of_stop_words_is_not_written_over(saved):
    stops = saved("stop.txt", "bala\n")
    with pytest.raises(textsift.TextsiftError, match="is an input"):
        textsift.train(*corpus("binary"), model="nb", options={"stop_words": stops}, output=stops)


@pytest.mark.parametrize("seed", range(4))
def test_a_separable_column_settles(seed, caplog):
    stars = np.random.default_rng(seed).integers(1, 6, 200)
    textsift.train({"stars": stars, "label": stars > 3}, feature="stars", model="logistic")
    assert "settled" not in caplog.text

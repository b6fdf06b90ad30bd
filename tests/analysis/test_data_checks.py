import json

import numpy as np
import polars as pl
import pytest
from scipy import stats
from synthetic import CUES, TASKS, corpus, frame, sentences, trained

import textsift


def test_explore_counts_labels_words_and_groups():
    data = frame("binary").with_columns(
        author=pl.Series(
            ["ann"] * 300 + ["bo"] * 290 + [f"x{at}" for at in range(7)] + [None, "", " "]
        ),
        paper=pl.Series(["Times"] * 290 + ["Post"] * 310),
    )
    found = textsift.explore(data, label="label", by="author", min_rows=100)
    assert (found.rows, found.vocabulary, found.lengths["median"]) == (600, 128, 9)
    assert found.ratios["billing"] == (data["label"] == "billing").mean()
    assert {word["text"] for word in found.distinctive["billing"][:4]} == set(CUES["billing"])
    by, first = found.by, found.by["largest"][0]
    assert (by["groups"], by["blank_rows"], by["large_groups"]) == (9, 3, 2)
    assert (first["value"], first["rows"], first["usual"]) == ("ann", 300, {"paper": "Times"})
    assert first["rates"]["billing"] == (data["label"][:300] == "billing").mean()
    assert sum(by["rates"]["billing"]["histogram"]["counts"]) == 2


def test_explore_correlates_labels_as_numpy_does():
    texts, labels = corpus("multilabel")
    found = textsift.explore(texts, labels).correlation
    expected = np.corrcoef([[name in own for own in labels] for name in found["labels"]])
    assert found["values"] == pytest.approx(expected, abs=1e-4)


def test_a_trend_needs_no_text_and_leaves_out_placeholders(cli, saved):
    x = np.arange(40) // 4 + 1990
    y = np.random.default_rng(0).normal(6, size=40).round(1)
    saved(
        "a.csv",
        "year,rating\n"
        + "".join(f"{a},{b}\n" for a, b in zip(x, y, strict=True))
        + "2001,0.0\n2002,\n",
    )
    found = json.loads(
        cli("explore", "a.csv", "--trend", "year", "rating", "--missing", 0, "--json").out
    )["trend"]
    line = stats.linregress(x, y)
    assert (found["slope"], found["intercept"], found["left_out"]) == pytest.approx(
        (line.slope, line.intercept, 2)
    )
    assert found["means"][0] == pytest.approx({"x": 1990, "mean": y[:4].mean(), "rows": 4})


def test_explore_takes_texts_with_no_labels():
    found = textsift.explore({"text": ["<b>One</b> can't", "one two", " "]})
    assert (found.rows, found.skipped) == (2, {"no text": 1})
    assert {"text": "one", "count": 2} in found.frequent
    assert found.cleaning["samples"][0]["after"] == "one can not"


@pytest.mark.parametrize("task", TASKS)
def test_audit_puts_the_spoiled_labels_first(task, tmp_path):
    texts, labels = corpus(task, mislabelled=0)
    spoiled = list(range(5, 600, 40))
    for row in spoiled:
        if task == "regression":
            labels[row] += 60
        elif task == "multilabel":
            labels[row] = sorted({"login"} ^ set(labels[row]))
        else:
            labels[row] = "delivery" if labels[row] == "billing" else "billing"
    data = {
        "id": [f"00{row}" for row in range(601)],
        "text": ["", *texts],
        "label": [labels[0], *labels],
    }
    suspects = textsift.audit(data, output=tmp_path / "out.parquet").suspects
    assert sorted(suspects["row"][:15]) == [row + 2 for row in spoiled]
    assert suspects["id"][0] == f"00{suspects['row'][0] - 1}"
    assert pl.read_parquet(tmp_path / "out.parquet").equals(suspects)


def test_audit_finds_a_wrong_tag():
    tokens, tags = sentences(mislabelled=0)
    tags[7][0] = "DET" if tags[7][0] != "DET" else "ADV"
    first = textsift.audit(tokens, tags).suspects.row(0, named=True)
    assert (first["row"], first["place"], first["token"]) == (8, 1, tokens[7][0])


def test_audit_and_train_find_duplicates_overlap_and_giveaways(caplog):
    texts, labels = corpus("binary", noise_words=40)
    texts = [text + " zz" * (label == "billing") for text, label in zip(texts, labels, strict=True)]
    other = {"billing": "delivery", "delivery": "billing"}
    data = (
        [*texts, *texts[:5], texts[9].upper(), "hello " + texts[20]],
        [*labels, *map(other.get, labels[:5]), labels[9], labels[20]],
    )
    test = [texts[30], "oh " + texts[31], "bala"], labels[:3]
    found = textsift.audit(*data, test=test)
    exact, near = found.duplicates.values()
    assert (
        exact["groups"],
        exact["conflicting_rows"],
        near["groups"],
        near["conflicting_rows"],
    ) == (6, 10, 1, 0)
    assert [row["row"] for row in near["listed"][0]["rows"]] == [21, 607]
    assert [(row["training_row"], row["exact"]) for row in found.overlap["listed"]] == [
        (31, True),
        (32, False),
    ]
    assert [(one["token"], one["label"]) for one in found.giveaways] == [("zz", "billing")]
    textsift.train(*data, test=test)
    (warning,) = (line for line in caplog.messages if "textsift audit" in line)
    assert all(part in warning for part in ("10 rows share", "33% of the test", "'zz'"))


def test_train_does_not_warn_of_clean_data(caplog):
    textsift.train(*corpus("multiclass"))
    assert "audit" not in caplog.text


@pytest.mark.parametrize("task", TASKS)
def test_compare_tells_a_better_model_from_an_equal_one(task):
    test, good = corpus(task, rows=1500, seed=1), trained(task)
    poor = textsift.train(*corpus(task, rows=24))
    assert [
        textsift.compare(*pair, *test).verdict
        for pair in ((poor, good), (good, poor), (good, good))
    ] == [*("B is better", "A is better", "no clear difference")]


def test_the_paired_interval_is_a_paired_bootstraps_and_the_changed_rows_are_listed():
    texts, labels = corpus("multiclass", rows=1500, seed=1)
    models = textsift.train(*corpus("multiclass", rows=60)), trained("multiclass")
    found = textsift.compare(*models, texts, labels)
    a, b = (np.array(model.predict(texts)) for model in models)
    gains = (b == labels).astype(int) - (a == labels)
    expected = stats.bootstrap([gains], np.mean, n_resamples=2000, rng=0).confidence_interval
    assert found.metrics["accuracy"]["interval"] == pytest.approx(expected, abs=0.003)
    assert found.counts == {
        "fixed": (gains > 0).sum(),
        "broke": (gains < 0).sum(),
        "changed": (a != b).sum(),
    }
    assert sorted(found.changed["row"]) == (np.flatnonzero(a != b) + 1).tolist()
    with pytest.raises(textsift.TextsiftError, match="different tasks"):
        textsift.compare(models[0], trained("regression"), texts, labels)


def test_a_group_that_nobody_coded_for_a_label_has_no_rate_of_it():
    flags = {"spam": [1, 0, 1, 0], "rude": [1, 0, None, None], "team": list("aabb")}
    rows = pl.DataFrame({"text": [f"some text {row}" for row in range(4)], **flags})
    found = textsift.explore(rows, label=["spam", "rude"], by="team")
    by = found.to_dict()["by"]
    assert [group["rates"]["rude"] for group in by["largest"]] == [0.5, None]
    assert by["rates"]["rude"]["min"] == 0.5
    assert "rude" in str(found)

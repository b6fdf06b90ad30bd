import json

import numpy as np
import polars as pl
import pytest
from synthetic import TASKS, corpus, frame, scores

import textsift
from textsift import TextsiftError
from textsift.streaming import sample
from textsift.training.footprint import Budget
from textsift.training.models import FAMILIES

pytestmark = pytest.mark.usefixtures("cramped")

ROWS = 12_000
PAIRS = [
    (name, task)
    for name, own in FAMILIES.items()
    if own.streams
    for task in TASKS
    if task in own.tasks
]


def quality(model):
    found = textsift.evaluate(model, *corpus(model.task, rows=3000, seed=1)).metrics
    return found["r2" if model.task == "regression" else "accuracy"], found.get("ece", 0)


@pytest.mark.parametrize(("family", "task"), PAIRS)
def test_a_sorted_file_streams_as_well_as_it_trains_in_memory(family, task, tmp_path, monkeypatch):
    rows = frame(task, rows=ROWS).sort("label")
    rows.write_parquet(path := tmp_path / "rows.parquet")
    textsift.train(path, model=family, stream=True, output=tmp_path / "m.sift", scratch=tmp_path)
    streamed = textsift.load(tmp_path / "m.sift")
    assert sorted(own.name for own in tmp_path.iterdir()) == ["m.sift", "rows.parquet"]
    monkeypatch.undo()
    whole = textsift.train(path, model=family)
    assert streamed.training["sample_rows"] < ROWS / 5
    assert [streamed.training[key] for key in ("rows", "labels")] == [
        ROWS,
        whole.training["labels"],
    ]
    (own, error), (its, _) = quality(streamed), quality(whole)
    assert own > its - 0.015
    assert error < 0.05


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"min_df": 3, "ngrams": 2, "weighting": "binary"},
        {"ngrams": 0, "chars": 3, "max_df": 0.3},
    ],
)
def test_naive_bayes_is_the_same_model_as_in_memory(task, options, monkeypatch):
    texts, labels = corpus(task, rows=6000)
    texts = [f"{text} rare{row // 2}" for row, text in enumerate(texts)]
    given = {
        "model": "nb",
        "options": options,
        "calibrate": False,
        "weight": 1 + np.arange(6000) % 2,
    }
    streamed = textsift.train(texts, labels, stream=True, **given)
    monkeypatch.undo()
    whole = textsift.train(texts, labels, **given)
    assert scores(streamed, texts) == pytest.approx(scores(whole, texts), abs=0.01)


def test_words_and_labels_that_the_sample_lacks_are_learned():
    texts, labels = corpus("binary", rows=40_000, mislabelled=0)
    marked = [(f"bala qz{word}x dote", labels[word]) for word in range(100)] * 12
    texts, labels = zip(
        *zip(texts, labels, strict=True), *marked, *[("xylophone", "music")] * 6, strict=True
    )
    model = textsift.train(texts, labels, stream=True, model="linear", options={"chars": "none"})
    assert model.training["labels"]["music"] == 6
    right = [model.predict([text]) == [label] for text, label in marked[:100]]
    assert np.mean(right) > 0.9


def test_an_explanation_adds_up_and_the_file_is_the_same_at_any_thread_count():
    rows = frame("binary", rows=ROWS).with_columns(
        text=pl.format("{} w{}", "text", pl.row_index() // 8)
    )
    one, three = (textsift.train(rows, stream=True, threads=count) for count in (1, 3))
    assert one.to_bytes() == three.to_bytes()
    why = textsift.explain(one, "refund w17 w900 unheard")
    assert why.bias + sum(part["weight"] for part in why.contributions) == pytest.approx(
        why.score, abs=1e-4
    )


@pytest.mark.parametrize("by_group", [False, True])
def test_random_labels_show_chance_even_with_copies_or_groups(by_group):
    random, owners = np.random.default_rng(0), np.arange(ROWS) % 1500
    texts = corpus("binary", rows=ROWS if by_group else 1500)[0] * (1 if by_group else 8)
    texts = [f"{text} author{owner}" for text, owner in zip(texts, owners, strict=True)]
    labels = random.integers(2, size=1500)[owners].tolist()
    model = textsift.train(texts, labels, stream=True, group=owners if by_group else None)
    assert model.metrics["roc_auc"] < 0.62
    assert textsift.evaluate(model, texts, labels).metrics["roc_auc"] > 0.9


def test_a_promise_a_size_and_a_report_hold_when_streamed(cli, tmp_path):
    frame("binary", rows=ROWS).write_csv("a.csv")
    frame("binary", rows=2000, seed=1).write_csv("b.csv")
    options = "--stream --precision 0.85 --max-size 9KB --test b.csv --report r.html --json"
    told = json.loads(cli("train", "a.csv", *options.split()).out)
    assert told["bytes"] <= 9000
    assert told["promise"]["met"]
    assert told["test"]["promise"]["kept_precision"] > 0.85
    assert "Streamed" in (tmp_path / "r.html").read_text()


def test_data_that_would_not_fit_is_streamed_unasked_and_skipped_rows_are_counted(cli):
    rows = frame("binary", rows=ROWS).with_columns(label=pl.when(pl.row_index() >= 7).then("label"))
    rows.write_csv("a.csv")
    run = cli("train", "a.csv")
    assert "would not fit in memory" in run.err
    assert "skipped 7 rows with no label" in run.err
    assert f"{ROWS - 7:,}" in run.out


def test_tune_searches_the_sample_and_streams_the_best():
    found = textsift.tune(
        frame("binary", rows=ROWS),
        model="logistic",
        grid={"C": [1e-6, 1]},
        calibrate=False,
        stream=True,
    )
    assert (found.best["options"], found.model.training["rows"]) == ({"C": 1}, ROWS)


def test_the_vocabulary_stops_growing_at_its_bound(monkeypatch, caplog):
    monkeypatch.setattr(Budget, "most_features", lambda *_: 2000)
    rows = frame("binary", rows=ROWS).with_columns(text=pl.format("{} w{}", "text", pl.row_index()))
    model = textsift.train(rows, model="nb", stream=True)
    assert len(model.scorer.text.keys) == 2000
    assert "Kept 2,000 features" in caplog.text
    assert quality(model)[0] > 0.85


def test_a_bad_cell_is_named_by_its_place_in_its_file(cli):
    rows = frame("regression", rows=ROWS).with_columns(pl.col("label").cast(pl.String))
    rows.write_csv("a1.csv")
    rows[7000, "label"] = "twelve"
    rows.select("label", "text").write_csv("a2.csv")
    run = cli("train", "a?.csv", "--stream")
    assert (run.code, "'twelve' in row 7,001 of a2.csv" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "100MB"}, "at least 800MB"),
        ({"stream": True, "model": "best"}, "in memory for the model 'best'"),
        ({"stream": True, "date": "text"}, "in memory for --date"),
        ({"stream": True, "scratch": "/no/such/folder"}, "--scratch"),
        ({"cluster": 7}, "Give 'local'"),
        ({"cluster": ""}, "Give 'local'"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(TextsiftError, match=message):
        textsift.train(frame("binary"), **options)


def test_groups_that_are_learned_last_do_not_sway_the_shares():
    rows = frame("binary", rows=ROWS, mislabelled=0.5).sort("label")
    rows = rows.with_columns(author=pl.row_index() // (ROWS // 12))
    model = textsift.train(rows, stream=True, group="author")
    texts, labels = corpus("binary", rows=5000, seed=1, mislabelled=0.5)
    low, high = textsift.shares(model, texts).intervals["billing"]
    assert low < labels.count("billing") / 5000 < high


def test_a_few_long_documents_can_be_streamed():
    rows = frame("binary", rows=30_000).group_by("label", part=pl.row_index() % 20)
    rows = rows.agg(pl.col("text").str.join(" ")).drop("part")
    assert textsift.train(rows, stream=True, model="nb").training["rows"] == 40


def test_a_label_with_one_row_can_be_dropped_or_found_in_its_own_column(monkeypatch, caplog):
    monkeypatch.setattr(sample, "_FIRST_LOOK", 20_000)
    rows = frame("binary", rows=ROWS)
    rows[7000, "label"] = "stray"
    assert len(textsift.train(rows, stream=True, drop_label="stray").labels) == 2
    flags = rows.to_dummies("label")
    assert (
        textsift.train(flags, label="label_*", stream=True).training["labels"]["label_stray"] == 1
    )
    assert "No row has" not in caplog.text


def test_the_sample_is_larger_if_few_rows_have_a_label_or_a_promise_is_wanted():
    rows = frame("binary", rows=ROWS)
    usual = textsift.train(rows, stream=True).training["sample_rows"]
    sparse = rows.with_columns(label=pl.when(pl.row_index() % 4 == 0).then("label"))
    assert textsift.train(sparse, stream=True).training["sample_rows"] > 0.8 * usual
    assert (
        textsift.train(rows, stream=True, precision=0.8).training["promise"]["rows"] > 0.8 * usual
    )

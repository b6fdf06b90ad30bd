import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from synthetic import NOISE, TASKS, corpus, frame, scores, trained

import textsift
from textsift import TextsiftError

TOY = ["I love it", "wonderful film", "great fun", "I hate it", "awful mess", "boring trash"]


@pytest.mark.parametrize("task", TASKS)
def test_every_container_gives_the_same_model(task, tmp_path):
    data, (texts, labels) = frame(task), corpus(task)
    data.write_parquet(tmp_path / "a.parquet")
    data.write_ndjson(tmp_path / "a.jsonl")
    expected = scores(trained(task), texts)
    for arguments in (
        [data],
        [data.to_pandas()],
        [data.to_arrow()],
        [data.to_dicts()],
        [textsift.read(data)],
        [tmp_path / "a.parquet"],
        [str(tmp_path / "a.jsonl")],
        [np.array(texts), pd.Series(labels)],
    ):
        assert np.array_equal(scores(textsift.train(*arguments), texts), expected)


def test_a_handful_of_rows_is_learned():
    labels = ["good"] * 3 + ["bad"] * 3
    assert textsift.train(TOY, labels).predict(TOY) == labels


def test_the_search_finds_spelling_useless_when_it_is():
    random = np.random.default_rng(0)
    # Anagram-like words whose class is arbitrary, so that shared letters only mislead.
    words = ["".join(random.choice(list("ab"), 10)) for _ in range(150)]
    picks = random.integers(150, size=(3000, 5))
    texts = [" ".join(words[at] for at in row) for row in picks]
    labels = (picks % 2).sum(axis=1) > 2
    auto, linear = (textsift.train(texts, labels, model=name) for name in ("auto", "linear"))
    assert auto.training["recipes"][0]["char_weight"] == 0
    assert auto.metrics["log_loss"] < linear.metrics["log_loss"]
    assert auto.training["validated_rows"] < linear.training["validated_rows"] == 3000


def test_no_folds_means_no_validation_and_says_so(caplog):
    model = textsift.train(*corpus("multiclass"), model="linear", folds=0)
    assert (model.metrics, model.training["calibrated"]) == ({}, False)
    assert "no validation or calibration" in caplog.text
    assert model.predict(["refund", "captcha"]) == ["billing", "login"]


@pytest.mark.parametrize("folds", [2, 3, 10])
def test_any_number_of_folds_validates_every_row(folds):
    model = textsift.train(*corpus("multiclass"), model="linear", folds=folds)
    assert (model.training["folds"], model.training["validated_rows"]) == (folds, 600)
    assert model.metrics["accuracy"] > 0.85


def test_groups_expose_a_model_that_only_knows_the_author():
    authors = np.arange(600) % 60
    texts = [
        f"{text} {NOISE[author]}sig"
        for text, author in zip(corpus("regression")[0], authors, strict=True)
    ]
    labels = np.random.default_rng(0).integers(2, size=60)[authors]
    data = pl.DataFrame({"text": texts, "label": labels, "author": authors})
    assert textsift.train(data).metrics["accuracy"] > 0.9
    assert textsift.train(data, group="author").metrics["accuracy"] < 0.7


def test_dates_expose_a_change_of_meaning():
    data = frame("binary", mislabelled=0).with_columns(
        day=pl.Series([f"{2001 + row // 200}-03-0{1 + row % 2}T10:00Z" for row in range(600)])
    )
    flipped = pl.when(pl.col("day") > "2003").then(pl.col("label") == "billing")
    data = data.with_columns(label=flipped.otherwise(pl.col("label") != "billing"))
    assert textsift.train(data, date="day").metrics["accuracy"] < 0.3
    with pytest.raises(TextsiftError, match="year first"):
        textsift.train(data.with_columns(day=pl.lit("01/02/2024")), date="day")


def test_weights_decide_between_conflicting_rows():
    texts, labels = corpus("binary", mislabelled=0)
    other = ["billing" if label == "delivery" else "delivery" for label in labels]
    for weights, expected in (
        ([1] * 600 + [9] * 600, "delivery"),
        ([9] * 600 + [1] * 600, "billing"),
    ):
        model = textsift.train(texts * 2, labels + other, weight=weights)
        assert model.predict(["refund"]) == [expected]


def test_a_rare_label_gets_a_lower_threshold():
    texts, labels = corpus("multilabel", rows=3000, mislabelled=0)
    random = np.random.default_rng(0)
    labels = [[*row, "rare"] if "login" in row and random.random() < 0.3 else row for row in labels]
    model = textsift.train(texts, labels)
    assert model.predict_proba(["bala dono captcha meti"])[0, -1] < 0.5
    assert model.predict(["bala dono captcha meti"]) == [["login", "rare"]]


def test_regression_intervals_hold_nine_rows_in_ten():
    rows = textsift.predict(trained("regression"), frame("regression", rows=3000, seed=1))
    assert rows["label"].is_between(rows["low"], rows["high"]).mean() == pytest.approx(
        0.9, abs=0.04
    )


@pytest.mark.parametrize("task", TASKS)
def test_max_size_is_kept_and_its_quality_is_that_of_the_small_model(task):
    small = textsift.train(*corpus(task), max_size="8KB")
    assert len(small.to_bytes()) <= 8000 < len(trained(task).to_bytes()) / 3
    metric = "r2" if task == "regression" else "micro_f1"
    fresh = textsift.evaluate(small, *corpus(task, rows=2000, seed=1)).metrics[metric]
    assert small.metrics[metric] == pytest.approx(fresh, abs=0.06)
    assert fresh > 0.7


def test_several_text_columns_are_used_together():
    data = frame("binary").rename({"text": "body"}).with_columns(subject=pl.lit("hello"))
    model = textsift.train(data, text=["subject", "body"])
    rows = [{"Subject": "refund", "body": ""}, {"Subject": None, "body": "parcel"}]
    assert model.predict(rows) == model.predict(pd.DataFrame(rows)) == ["billing", "delivery"]
    with pytest.raises(TextsiftError, match="trained on 'subject', 'body'"):
        model.predict([{"body": "parcel", "other": "x"}])


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (([], []), {}, "no rows"),
        ((TOY, ["a"] * 6), {}, "same label.*'a'"),
        ((TOY[:3], ["a", "b", "a"]), {}, "Only 3 rows"),
        ((TOY, ["a", "b"]), {}, "6 texts but 2 labels"),
        ((TOY, list("abcdef")), {}, "label of its own"),
        ((TOY, [1.0, 2.0, float("nan"), 3.0, 1.0, 2.0]), {}, "nan in row 3"),
        ((TOY, [1, "a"] * 3), {}, "these are 'int', 'str'"),
        (("one text", ["a"]), {}, "Put it in a list"),
        (([1, 2, 3, 4], [0, 1] * 2), {}, "must be strings"),
        ((TOY, [0, 1, 2] * 2), {"task": "binary"}, "two classes"),
        ((TOY, [0, 1] * 3), {"model": "bert"}, "'auto', 'linear'"),
        ((TOY, [0, 1] * 3), {"folds": 1}, "--folds cannot be 1"),
        ((TOY, [0, 1] * 3), {"folds": 0}, "--model linear"),
        ((TOY, [0, 1] * 3), {"max_size": "1KB"}, "at least"),
        ((TOY, [0, 1] * 3), {"max_size": "big"}, "such as 500KB"),
        ((TOY, [0, 1] * 3), {"lable": "x"}, "no argument 'lable'"),
        ((TOY, [0, 1] * 3), {"weight": [1, -1] * 3}, "row 2 is -1"),
        ((TOY, [0.5, 1.5] * 3), {"balance": True}, "--balance is for classes"),
        ((["x" * 20_000_001, *TOY[1:]], [0, 1] * 3), {}, "limit of 20 MB"),
    ],
)
def test_bad_input_is_named(arguments, options, message):
    with pytest.raises(TextsiftError, match=message):
        textsift.train(*arguments, **options)


@pytest.mark.parametrize("task", TASKS)
def test_predict_takes_any_column_of_texts_but_no_bare_string(task):
    model, texts = trained(task), ["refund", "", "half \ud83d parcel"] * 100
    expected = model.predict(texts)
    holes = [text or None for text in texts]
    for column in (
        tuple(texts),
        iter(texts),
        np.array(texts),
        holes,
        pd.Series(holes, dtype=object),
    ):
        assert model.predict(column) == expected
    assert model.predict([]) == []
    with pytest.raises(TextsiftError, match="Put it in a list"):
        model.predict("refund")


def test_a_model_can_be_pickled_and_shared_between_threads():
    model = pickle.loads(pickle.dumps(trained("multiclass")))
    texts = corpus("multiclass", 2000)[0]
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(model.predict_proba, [texts] * 16))
    assert all(
        np.array_equal(result, trained("multiclass").predict_proba(texts)) for result in results
    )


def test_max_size_holds_for_many_classes_of_uneven_size():
    classes = np.random.default_rng(0).zipf(1.3, 1500) % 100
    texts = [
        f"{text} cue{number}"
        for text, number in zip(corpus("binary", 1500)[0], classes, strict=True)
    ]
    assert 50_000 < len(textsift.train(texts, classes, max_size="60KB").to_bytes()) <= 60_000


def test_a_dominant_group_is_never_hidden_from_the_report():
    texts, labels = corpus("multiclass", rows=1500, mislabelled=0)
    groups = ["one author" if label == "login" else str(row) for row, label in enumerate(labels)]
    report = textsift.train(texts, labels, group=groups).training
    assert report["recipes_compared"] > 1
    assert report["per_label"]["login"]["support"] == labels.count("login")


def test_folds_give_the_priors_to_a_text_with_no_known_feature_as_the_model_does():
    texts, labels = corpus("binary")
    lone = [chr(0x4E00 + row) for row in range(150)]
    report = textsift.train(texts + lone, labels + ["unknown"] * 150, model="linear").training
    assert report["per_label"]["unknown"]["recall"] == 0


def test_a_fold_with_hardly_any_training_rows_is_refused():
    with pytest.raises(TextsiftError, match="too few can be held out"):
        textsift.train(*corpus("binary"), date=[2023] * 10 + [2024] * 590)


def test_balance_does_not_scatter_a_class_with_one_example():
    texts, labels = corpus("binary")
    model = textsift.train(texts, ["rare", *labels[1:]], balance=True)
    assert "rare" not in model.predict(corpus("binary", seed=1)[0])


def test_copies_of_one_text_do_not_miscalibrate_the_others(caplog):
    texts, labels = corpus("binary")
    model = textsift.train(texts + ["bala refund"] * 500, labels + ["delivery"] * 500)
    assert "499 rows repeat" in caplog.text
    assert model.predict_proba(["dono invoice meti kula"])[0, 0] > 0.8


MATRIX = np.array([[0, 1, 1], [1, 0, 0], [0, 0, 1]] * 2)


@pytest.mark.parametrize(
    ("labels", "task", "names"),
    [
        (MATRIX, "multilabel", [0, 1, 2]),
        (MATRIX.tolist(), "multilabel", [0, 1, 2]),
        (pd.DataFrame(MATRIX, columns=list("abc")), "multilabel", ["a", "b", "c"]),
        (MATRIX[:, :1], "binary", [0, 1]),
        (MATRIX[:, :1] / 2, "regression", []),
        (pd.Series([None, 1, 2, 1, 2, 1], dtype="Int64"), "binary", [1, 2]),
        (pd.Series([None, 1, 2, 1, 2, 1], dtype="category"), "binary", [1, 2]),
    ],
)
def test_labels_in_the_shapes_that_other_libraries_give(labels, task, names):
    model = textsift.train(TOY, labels, weight=[1, 2.5] * 3, group=pd.Series([*"abcde", None]))
    assert (model.task, model.labels) == (task, names)

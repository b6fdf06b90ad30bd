import polars as pl
import pytest
from synthetic import corpus, frame, trained

import textsift
from textsift import TextsiftError


def test_a_label_that_the_model_never_saw_is_wrong_and_named(caplog):
    texts = ["refund", "parcel", "captcha", "locked"]
    labels = [" BILLING", "delivery", "login", "login"]
    result = textsift.evaluate(trained("binary"), texts, labels)
    assert (result.metrics["accuracy"], result.unseen_labels) == (0.5, {"login": 2})
    assert result.confusion.labels == ["billing", "delivery", "login"]
    assert "never saw the label 'login' (2 rows)" in caplog.text


def test_an_unseen_label_in_a_list_is_missed():
    result = textsift.evaluate(
        trained("multilabel"), ["refund", "parcel"], [["billing", "new"], ["delivery"]]
    )
    assert (result.metrics["accuracy"], result.per_label["new"]["recall"]) == (0.5, 0)


def test_a_label_with_no_column_in_the_test_file_is_not_scored():
    data = pl.DataFrame(
        {"text": ["refund captcha", "parcel"], "billing": [1, 0], "delivery": [0, 1]}
    )
    assert textsift.evaluate(trained("multilabel"), data).metrics["accuracy"] == 1


def test_integer_labels_match_their_spelling_in_a_file(saved):
    texts, labels = corpus("binary")
    model = textsift.train(texts, [int(label == "billing") for label in labels])
    result = textsift.evaluate(model, saved("t.csv", "Text,Label\nrefund,1\nparcel,0.0\n"))
    assert (result.metrics["accuracy"], result.unseen_labels) == (1, {})


def test_each_group_is_measured_as_if_alone():
    data = frame("multiclass", rows=90, seed=1).with_columns(shop=pl.Series(["a", "b", None] * 30))
    groups = textsift.evaluate(trained("multiclass"), data, by="shop").groups
    assert {name: group.rows for name, group in groups.items()} == {"": 30, "a": 30, "b": 30}
    assert (
        groups["b"].metrics
        == textsift.evaluate(trained("multiclass"), data.filter(shop="b")).metrics
    )


def test_a_test_set_of_one_class_has_no_auc():
    assert "roc_auc" not in textsift.evaluate(trained("binary"), ["refund"], ["billing"]).metrics


def test_runners_up_and_probabilities():
    (row,) = textsift.predict(
        trained("multiclass"), ["refund receipt parcel"], top=9, probabilities=True
    ).to_dicts()
    assert [row["prediction"], row["prediction_2"], row["prediction_3"]] == [
        "billing",
        "delivery",
        "login",
    ]
    assert [row["confidence"], row["confidence_2"]] == [row["p_billing"], row["p_delivery"]]


def test_multilabel_confidence_is_that_of_the_least_certain_decision():
    model = trained("multilabel")
    for row in textsift.predict(
        model, corpus("multilabel", 20, 1)[0], probabilities=True
    ).to_dicts():
        own = [
            row[f"p_{name}"] if name in row["prediction"] else 1 - row[f"p_{name}"]
            for name in model.labels
        ]
        assert row["confidence"] == pytest.approx(min(own))


def test_a_submission_has_only_the_id_and_the_labels():
    data = pl.DataFrame({"note": ["x"], "comment_id": ["007"], "text": ["refund"]})
    rows = textsift.predict(trained("multilabel"), data, submission=True)
    assert rows.columns == ["comment_id", "billing", "delivery", "login"]
    with pytest.raises(TextsiftError, match="--id"):
        textsift.predict(trained("multilabel"), ["refund"], submission=True)


def test_an_existing_column_is_never_replaced():
    data = pl.DataFrame({"text": ["refund"], "prediction": ["old"]})
    with pytest.raises(TextsiftError, match="--prefix"):
        textsift.predict(trained("binary"), data)
    assert textsift.predict(trained("binary"), data, prefix="new_").row(0)[:3] == (
        "refund",
        "old",
        "billing",
    )


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        (
            "a.txt",
            'refund, please\n\n"parcel\tlost\u2028;now\r\n',
            ["refund, please", "", '"parcel\tlost\u2028;now'],
        ),
        ("a.txt", "Please call, text, or email\nbad\n", ["Please call, text, or email", "bad"]),
        ("a.csv", "Great\n@bob bad stuff\n@bob fine\n", ["Great", "@bob bad stuff", "@bob fine"]),
        (
            "a.csv",
            "1,refund me the money\n2,the parcel is lost",
            ["refund me the money", "the parcel is lost"],
        ),
        ("a.json", '{"parts": [{"a": 1}], "text": "refund"}', ["refund"]),
        ("notes", "a,b\nc,d\n", ["a,b", "c,d"]),
        ("a.txt", "id\tTEXT\n1\trefund\n", ["refund"]),
        ("a.csv", "text\nrefund, please\n\nparcel, lost\n", ["refund, please", "", "parcel, lost"]),
        ("a.csv", 'text\n"refund, ""now""\nplease"\nparcel\n', ['refund, "now"\nplease', "parcel"]),
        (
            "a.csv",
            "id,Comment\n1,refund me now\n2,the parcel is lost\n",
            ["refund me now", "the parcel is lost"],
        ),
        ("a.csv", "id,text\n", []),
        ("a.json", '["refund", "parcel"]', ["refund", "parcel"]),
    ],
)
def test_predict_finds_the_texts(saved, name, content, texts):
    rows = textsift.predict(trained("binary"), saved(name, content))
    assert rows[:, -3].to_list() == texts
    assert rows["prediction"].to_list() == trained("binary").predict(texts)


def test_evaluate_takes_another_label_column_only_if_it_holds_the_labels(saved, caplog):
    path = saved("a.csv", "text,gold\nrefund,billing\nparcel,delivery\n")
    assert textsift.evaluate(trained("binary"), path).metrics["accuracy"] == 1
    assert "from 'gold'" in caplog.text
    with pytest.raises(TextsiftError, match=r"no column 'label'.*--label"):
        textsift.evaluate(trained("binary"), saved("b.csv", "text,shop\nrefund,a\nparcel,b\n"))


def test_evaluate_reads_a_code_column_that_training_did_not_have():
    texts, labels = corpus("binary", mislabelled=0)
    model = textsift.train({"text": texts, "Code1": labels, "Code2": ["x1", "x2", None] * 200})
    test = {"text": ["refund"], "Code1": ["x1"], "Code2": ["x2"], "Code3": ["billing"]}
    assert textsift.evaluate(model, test).per_label["billing"]["support"] == 1


def test_true_and_false_match_one_and_zero():
    texts, labels = corpus("binary")
    model = textsift.train(texts, [label == "billing" for label in labels])
    assert textsift.evaluate(model, ["refund", "parcel"], [1, 0]).metrics["accuracy"] == 1

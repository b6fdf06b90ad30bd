"""Finding the columns, the task and the labels."""

import pytest

import textsift
from textsift import TextsiftError

TEXTS = [f"these are the words of text {number}" for number in range(12)]


@pytest.fixture
def read(saved):
    """Reads a file with a text column and the given ones, each repeated to fill its rows."""

    def read(columns, separator="\t", **options):
        columns = {"body": TEXTS, **columns}
        rows = [[str(cells[row % len(cells)]) for cells in columns.values()] for row in range(12)]
        content = "".join(f"{separator.join(row)}\n" for row in [list(columns), *rows])
        dataset = textsift.read(saved("a.csv", content), **options)
        assert len(dataset)
        return dataset

    return read


def test_columns_are_found_by_name_and_content(read):
    others = {"Review ID": range(12), "author": "pq", "date": ["2024-01-01", "2024-01-02"]}
    layout = read({**others, "title": ["A", "B", "C"], "Sentiment": "ab"}).layout
    assert (layout.text, layout.label, layout.id) == (("body",), ("Sentiment",), "Review ID")


@pytest.mark.parametrize(
    ("columns", "task", "labels"),
    [
        ({"c": ["0", "1"]}, "binary", {"0": 6, "1": 6}),
        ({"c": ["-1", "0", "1"]}, "multiclass", {"-1": 4, "0": 4, "1": 4}),
        ({"category": "1234"}, "multiclass", dict.fromkeys("1234", 3)),
        ({"c": ["01", "02", "03", "10"]}, "multiclass", dict.fromkeys(["01", "02", "03", "10"], 3)),
        ({"c": ["Arts, Culture", "Sport"]}, "binary", {"Arts, Culture": 6, "Sport": 6}),
        ({"c": ["1.5", "2", "1e1"]}, "regression", {}),
        ({"c": ["3;12", "12", "5;3"]}, "multilabel", {"12": 8, "3": 8, "5": 4}),
        ({"c": ["a, b", "B", "b, c, a"]}, "multilabel", {"a": 8, "b": 12, "c": 4}),
        ({"c": ["['a', 'b']", "[]", '["b"]']}, "multilabel", {"a": 4, "b": 8}),
        ({"c": ["[a, b]", "[b]"]}, "multilabel", {"a": 6, "b": 12}),
        ({"c": ['{"choices": ["a", "b"]}', "b"]}, "multilabel", {"a": 6, "b": 12}),
        ({"c": ["a#b", "b", "b#a"]}, "multilabel", {"a": 8, "b": 12}),
        ({"c": ["C#", "F#"]}, "binary", {"C#": 6, "F#": 6}),
        ({"c": ["a;b", "b, a", "b"]}, "multilabel", {"a": 8, "b": 12}),
        ({"c": ["7.5%", "12%", "3.25%"]}, "regression", {}),
        ({"c": ["1", "0", "1.0"]}, "binary", {"0": 4, "1": 8}),
        ({"Q_1": ["1", "0", "NA"], "Q_2": ["WAHR", "FALSCH"]}, "multilabel", {"Q_1": 4, "Q_2": 6}),
        (
            {"Code": "2345", "Code 2": ["3.0", "NA", "", ""]},
            "multilabel",
            {"2": 3, "3": 6, "4": 3, "5": 3},
        ),
        ({"a": "10", "b": "110"}, "multilabel", {"a": 6, "b": 8}),
        ({"a": ["TRUE", "FALSE"], "b": ["Yes", "no", "NO"]}, "multilabel", {"a": 6, "b": 4}),
        ({"a": ["x", ""], "b": ["", "X"]}, "multilabel", {"a": 6, "b": 6}),
        ({"Code1": "ab", "Code2": ["c", "", "a"]}, "multilabel", {"a": 8, "b": 6, "c": 4}),
    ],
)
def test_the_task_and_labels_are_inferred(read, columns, task, labels):
    dataset = read(columns)
    assert (dataset.task, dataset.labels) == (task, labels)


@pytest.mark.parametrize(
    ("columns", "message", "settled_by"),
    [
        ({"stars": "12345"}, "classes or amounts.*--task", {"task": "regression"}),
        ({"topic": "ab", "sentiment": "xyz"}, "'topic'; 'sentiment'.*--label", {"label": "TOPIC"}),
        (
            {"Q5_a": "10", "Q5_b": "01", "Q6_a": "10", "Q6_b": "01"},
            "set 'Q5_a'.*set 'Q6_a'",
            {"label": "Q5_*"},
        ),
        (
            {"comment": TEXTS, "label": "ab"},
            "'body', 'comment'.*--text",
            {"text": ["body", "comment"]},
        ),
        ({"type": "ab", "spam": "001"}, "'type'; 'spam'", {"label": "spam"}),
        ({"Q1": ["tak", "nie"], "Q2": ["tak", "tak", "nie"]}, "look like answers", {"label": "Q1"}),
        ({"c": ["1,2", "2", "3,1"]}, "a number or a list", {"task": "multilabel"}),
        ({"c": ["Yes, sure", "Yes, maybe", "No"]}, "one class or a list", {"task": "multiclass"}),
        ({"a": ["x", "", ""], "b": ["", "x", ""]}, "4 rows.*--blank-rows", {"blank_rows": "skip"}),
        ({"tags": ["a;b", "b;a;c", ""]}, "--blank-rows", {"blank_rows": "none"}),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(read, columns, message, settled_by):
    with pytest.raises(TextsiftError, match=message):
        read(columns)
    read(columns, **settled_by)


def test_blank_rows_are_skipped_or_have_no_label_as_asked(read):
    columns = {"a": ["x", "", ""], "b": ["", "x", ""]}
    assert read(columns, blank_rows="skip").skipped == {"no label": 4}
    assert read(columns, blank_rows="none").examples.answers[:3].tolist() == [
        [1, 0],
        [0, 1],
        [0, 0],
    ]


def test_a_blank_beside_explicit_noes_is_unknown(read):
    dataset = read({"a": ["1", "0", "", ""], "b": ["0", "", "1", ""], "c": ["x", "", "", ""]})
    assert dataset.examples.answers[:3].tolist() == [[1, 0, 1], [0, -1, 0], [-1, 1, 0]]
    assert dataset.skipped == {"no label": 3}


def test_unknown_answers_do_not_train_as_no():
    texts = ["apple pie"] * 60 + ["stone wall"] * 60
    texts = [f"{text} number{row}" for row, text in enumerate(texts)]
    columns = {"text": texts, "food": [1] * 10 + [None] * 50 + [0] * 60, "other": [0, 1] * 60}
    assert textsift.train(columns).predict_proba(["apple pie"])[0, 0] > 0.8


def test_decimal_commas(read):
    assert read({"score": ["3,5", "-1,25", "4"]}, ";").examples.answers[:3].tolist() == [
        3.5,
        -1.25,
        4,
    ]
    with pytest.raises(TextsiftError, match="thousands or for decimals"):
        read({"score": ["1,250", "900"]}, task="regression")


def test_a_row_of_totals_does_not_change_the_labels(read):
    dataset = read({"body": [*TEXTS[:11], ""], "a": [*"10101010101", 6], "b": [*"00100100100", 3]})
    assert (dataset.labels, dataset.skipped) == ({"a": 6, "b": 3}, {"no text": 1})


def test_keeping_and_dropping_labels(read):
    dropped = read({"c": "abc"}, drop_label="B")
    assert (dropped.task, dropped.labels, dropped.skipped) == (
        "binary",
        {"a": 4, "c": 4},
        {"a dropped label": 4},
    )
    kept = read({"a": "10", "b": "01", "c": "11"}, keep_label=["a", "c"])
    assert (len(kept), kept.labels) == (12, {"a": 6, "c": 12})
    with pytest.raises(TextsiftError, match="'z', which is not a label"):
        read({"c": "abc"}, keep_label="z")


def test_a_stray_value_among_flags_is_named(read):
    with pytest.raises(TextsiftError, match="'c' holds 'maybe'"):
        read({"a": "10", "b": "01", "c": ["1", "0", "maybe"]}, label=["a", "b", "c"])


def test_rows_in_a_regular_order_hide_no_candidate():
    columns = {"text": ["some words"] * 9000, "first": ["a", "b"] * 4500, "other": [*"abc"] * 3000}
    with pytest.raises(TextsiftError, match="'first'; 'other'"):
        textsift.read(columns)

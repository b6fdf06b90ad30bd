import json

import numpy as np
import polars as pl
import pytest
from synthetic import corpus, frame, trained

import textsift

TEXTS = ["bala refund", "refund parcel password", "dono parcel", ""]


def filled(cli, saved, content, model, *more):
    model.save("m.sift")
    run = cli("predict", "m.sift", saved("in.csv", content), "--fill", *more)
    return run.out.splitlines() if not run.code else run.err


def test_fill_keeps_the_labels_that_there_are_and_marks_each_source(cli, saved):
    lines = filled(
        cli, saved, "id;text;label\n01;refund;Login \n02;parcel;\n03;;\n", trained("multiclass")
    )
    assert [line.split(";")[:4] for line in lines] == [
        ["id", "text", "label", "source"],
        ["01", "refund", "Login ", "given"],
        ["02", "parcel", "delivery", "model"],
        ["03", "", "", ""],
    ]
    assert (lines[1].endswith(";"), lines[2].split(";")[4][:2]) == (True, "0,")


@pytest.mark.parametrize(
    ("header", "given", "expected"),
    [
        ("label", "login | billing", "billing | delivery | login"),
        ("billing,delivery,login", "yes,no,no", "yes,yes,yes"),
        ("billing,delivery,login", "x,,", "x,x,x"),
        ("Code1,Code2", "login,", "billing,delivery,login"),
    ],
)
def test_several_labels_are_filled_in_the_files_own_layout(header, given, expected, cli, saved):
    names = [part for name in header.split(",") for part in ("--label", name)]
    content = f"text,{header}\nbala,{given}\n{TEXTS[1]},{',' * header.count(',')}\n"
    lines = filled(cli, saved, content, trained("multilabel"), *names)
    assert lines[1].startswith(f"bala,{given},")
    assert lines[2].startswith(f"{TEXTS[1]},{expected},model,0.")


def test_fill_keeps_a_frames_types_and_needs_a_column():
    rows = textsift.predict(
        trained("regression"), {"text": TEXTS[:2], "label": [7.5, None]}, fill=True
    )
    assert rows["label"].to_list() == [7.5, trained("regression").predict(TEXTS[1:2])[0]]
    with pytest.raises(textsift.TextsiftError, match="no column 'label' to fill"):
        textsift.predict(trained("binary"), TEXTS, fill=True)


def test_the_most_uncertain_rows_come_first_and_those_with_nothing_to_label_last():
    data = {"text": [*TEXTS, "refund parcel"], "label": [None] * 4 + ["billing"]}
    rows = textsift.predict(trained("multiclass"), data, fill=True, sort="uncertain")
    assert (rows["text"][0], rows["text"][-2:].to_list()) == (TEXTS[1], ["", "refund parcel"])
    assert rows["confidence"].drop_nulls().is_sorted()


def noisy(task, rows, seed):
    """Some texts carry another label's words, whatever the mix of labels."""
    texts, labels = corpus(task, rows, seed, mislabelled=0)
    others = corpus(task, rows, seed + 100, mislabelled=0)[0]
    return np.where(np.random.default_rng(seed).random(rows) < 0.3, others, texts), labels


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
def test_shares_are_right_where_counting_is_biased_and_their_intervals_cover(task):
    texts, labels = noisy(task, 8000, 1)
    positive = np.array(["billing" in label for label in labels])
    random = np.random.default_rng(0)
    errors, counting, covered, widths = [], [], [], []
    for seed, share in enumerate(np.linspace(0.1, 0.9, 20)):
        model = textsift.train(*noisy(task, 1500, seed + 2), model="nb")
        count = round(1000 * share)
        rows = [
            *random.choice(np.flatnonzero(positive), count, False),
            *random.choice(np.flatnonzero(~positive), 1000 - count, False),
        ]
        found = textsift.shares(model, texts[rows].tolist())
        low, high = found.intervals["billing"]
        errors.append(abs(found.shares["billing"] - share))
        counting.append(abs(found.counted["billing"] - share))
        covered.append(low <= share <= high)
        widths.append(high - low)
    assert np.mean(errors) < min(0.03, np.mean(counting) / 2)
    assert np.mean(covered) >= 0.9
    assert np.mean(widths) < 0.35


def test_rows_with_a_label_count_as_known_and_groups_add_up(cli):
    trained("binary").save("m.sift")
    data = frame("binary", rows=400, seed=1).with_row_index()
    data.with_columns(
        label=pl.when(pl.col("index") < 200).then(pl.lit("billing")), half=pl.col("index") // 200
    ).write_csv("a.csv")
    found = json.loads(cli("shares", "m.sift", "a.csv", "--by", "half", "--json").out)
    known, guessed = found["groups"]["0"], found["groups"]["1"]
    assert (found["labelled_rows"], known["shares"]["billing"], known["intervals"]["billing"]) == (
        200,
        1,
        [1, 1],
    )
    assert found["shares"]["billing"] == pytest.approx((1 + guessed["shares"]["billing"]) / 2)
    assert "By group" in cli("shares", "m.sift", "a.csv", "--by", "half").out


def test_only_texts_of_another_kind_get_a_warning(caplog):
    assert not textsift.shares(trained("binary"), corpus("binary", seed=1)[0]).unlike
    assert textsift.shares(
        trained("binary"), [f"the refund was number {at} on the list" for at in range(50)]
    ).unlike
    assert caplog.text.count("unlike") == 1

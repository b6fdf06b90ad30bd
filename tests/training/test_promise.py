import json

import numpy as np
import pytest
from scipy import stats
from synthetic import corpus, frame, trained

import textsift
from textsift.training.bounds import complete_from, fewest_rows, precise_above

TRIALS = 600


@pytest.mark.parametrize("rows", [150, 2000])
@pytest.mark.parametrize(
    ("worst", "ties"), [(0.7, False), (0.7, True), (0.0, False), (0.88, False)]
)
def test_by_simulation_the_precision_holds_95_times_in_100(rows, worst, ties):
    """A row with score s is right with a chance that rises in a line from `worst` to 1."""
    random, failures, kept = np.random.default_rng(0), 0, []
    for _ in range(TRIALS):
        scores = random.random(rows)
        right = random.random(rows) < worst + (1 - worst) * scores
        threshold = precise_above(np.ceil(scores * 20) / 20 if ties else scores, right, 0.95)
        if threshold is not None:
            failures += worst + (1 - worst) * (1 + max(threshold, 0)) / 2 < 0.95
            kept.append(1 - threshold)
    assert stats.binomtest(int(failures), TRIALS, 0.05, "greater").pvalue > 0.01
    if rows > 1000 and worst > 0.8:
        assert np.median(kept) > 0.5


def test_a_flat_precision_just_under_the_target_is_seldom_certified():
    random = np.random.default_rng(0)
    certified = [
        precise_above(random.random(3000), random.random(3000) < 0.949, 0.95) for _ in range(TRIALS)
    ]
    assert sum(threshold is not None for threshold in certified) <= 0.05 * TRIALS


def test_by_simulation_the_recall_holds_and_is_not_wasteful():
    random = np.random.default_rng(0)
    recalls = np.array([1 - complete_from(random.random(400), 0.9) for _ in range(TRIALS)])
    assert 0.015 < (recalls < 0.9).mean() < 0.07


def test_it_takes_59_rows_without_a_mistake_to_promise_95_percent():
    assert fewest_rows(0.95) == 59
    for rows, met in ((58, False), (59, True)):
        scores = np.linspace(0, 1, rows)
        assert (
            precise_above(scores, np.ones(rows, bool), 0.95) is not None,
            complete_from(scores, 0.95) is not None,
        ) == (met, met)


def graded(task, rows, seed):
    """Half of the texts say "surely", and those are labelled right."""
    sure, unsure = (corpus(task, rows // 2, 2 * seed + at, mislabelled=0.6 * at) for at in (0, 1))
    texts = [f"{text} {text.split()[0]}" for text in unsure[0]]
    cued = [" ".join(f"surely{word}" for word in text.split()) for text in sure[0]]
    return cued + texts, sure[1] + unsure[1]


def test_kept_answers_are_as_right_as_promised_and_the_rest_need_review(saved):
    model = textsift.load(
        saved("m", textsift.train(*graded("multiclass", 6000, 0), precision=0.95).to_bytes())
    )
    texts, labels = graded("multiclass", 4000, 1)
    rows = textsift.predict(model, [*texts, "", "ᚠᚢᚦ"])
    assert rows["needs_review"][-2:].all()
    kept = ~rows["needs_review"][:-2].to_numpy()
    right = (rows["prediction"][:-2].to_numpy() == labels)[kept].mean()
    assert (right > 0.95, 0.4 < kept.mean() < 0.7) == (True, True)
    assert textsift.evaluate(model, texts, labels).promise == {
        "coverage": kept.mean(),
        "kept_precision": right,
    }


def test_the_rows_set_aside_are_never_fitted_and_count_once_for_each_text_or_group():
    texts, labels = corpus("binary", rows=1200, mislabelled=1.0)
    texts = [f"{text} own{row}" for row, text in enumerate(texts)]
    copied = textsift.train(texts * 5, labels * 5, precision=0.8, model="nb").training["promise"]
    assert (copied["met"], copied["rows"]) == (False, pytest.approx(200, abs=2))
    grouped = textsift.train(texts, labels, group=[row // 20 for row in range(1200)], precision=0.8)
    assert grouped.training["promise"]["rows"] == 10


def test_a_target_that_cannot_be_met_is_said_and_everything_needs_review(cli):
    frame("binary").write_csv("a.csv")
    run = cli("train", "a.csv", "--precision", 0.999, "--report", "a.html")
    assert ("cannot be met" in run.out, "2,995" in run.err) == (True, True)
    assert json.loads(cli("predict", "model.sift", "--input", "refund", "--json").out)["results"][
        0
    ]["needs_review"]


def test_with_both_there_are_three_bands(tmp_path):
    model = textsift.train(
        *graded("binary", 8000, 0),
        precision=0.95,
        recall=0.95,
        positive="billing",
        report=tmp_path / "a.html",
    )
    texts, labels = graded("binary", 4000, 1)
    rows, positive = textsift.predict(model, texts), np.array(labels) == "billing"
    bands = rows["band"].to_numpy()
    assert positive[bands == "block"].mean() > 0.95
    assert (bands[positive] != "allow").mean() > 0.95
    assert min((bands == name).mean() for name in ("allow", "review", "block")) > 0.15
    assert np.array_equal(rows["needs_review"], bands == "review")
    assert "Precision against coverage" in (tmp_path / "a.html").read_text("utf-8")


def test_each_of_several_labels_has_its_own_promise_and_a_rare_one_is_named(caplog):
    texts, labels = graded("multilabel", 8000, 0)
    model = textsift.train(
        [*texts, *(f"odd {at}" for at in range(30))], [*labels, *[["rare"]] * 30], precision=0.93
    )
    assert "cannot be met for 'rare' on" in caplog.text
    found = textsift.evaluate(model, *graded("multilabel", 4000, 1)).per_label
    assert all(
        found[label]["precision"] > 0.93 and found[label]["recall"] > 0.4
        for label in ("billing", "login")
    )
    (row,) = textsift.predict(model, ["odd"]).to_dicts()
    assert (row["prediction"], "rare" in row["review_labels"], row["needs_review"]) == (
        [],
        True,
        True,
    )


@pytest.mark.parametrize("task", ["binary", "multiclass", "multilabel"])
@pytest.mark.parametrize("threshold", [0.02, 0.9])
def test_a_threshold_gives_its_label_just_when_it_is_reached(task, threshold):
    rows = textsift.predict(
        trained(task), corpus(task, seed=1)[0], threshold={"billing": threshold}, probabilities=True
    )
    assert ["billing" in answer for answer in rows["prediction"].to_list()] == (
        rows["p_billing"] >= threshold
    ).to_list()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"precision": 95}, "share from 0 to 1"),
        ({"precision": 1}, "certify 0 or 1"),
        ({"recall": 0.9}, "--positive one of"),
        ({"recall": 0.9, "positive": "x"}, "cannot be 'x'"),
        ({"positive": "billing"}, "goes with"),
    ],
)
def test_a_wish_that_makes_no_sense_is_refused(arguments, message):
    with pytest.raises(textsift.TextsiftError, match=message):
        textsift.train(*corpus("binary"), **arguments)

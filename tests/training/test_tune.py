import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from synthetic import corpus, frame

import textsift
from textsift.errors import notify
from textsift.streaming.executors import Local
from textsift.text import terms
from textsift.training import finalists


def test_the_table_is_that_of_a_grid_search_on_the_same_folds(monkeypatch):
    texts, labels = corpus("binary", mislabelled=0.4)
    passes, collect = [], terms.collect_terms
    monkeypatch.setattr(terms, "collect_terms", lambda *given: passes.append(1) or collect(*given))
    alphas, shares = [0.1, 5, 50], [1e-5, 0.07, 0.1]
    grid = {"alpha": alphas, "min_df": np.array(shares)}
    textsift.train(texts, labels, model="nb")
    for_one_model = len(passes)
    ours = textsift.tune(
        texts, labels, model="nb", grid=grid, metric="log_likelihood", calibrate=False
    )
    assert len(passes) == 2 * for_one_model
    theirs = GridSearchCV(
        make_pipeline(CountVectorizer(), MultinomialNB()),
        {"multinomialnb__alpha": alphas, "countvectorizer__min_df": shares},
        scoring="neg_log_loss",
        cv=PredefinedSplit(ours.folds),
        return_train_score=True,
    ).fit(texts, labels)
    table = theirs.cv_results_
    for result, row in zip(ours.results, np.argsort(table["rank_test_score"]), strict=True):
        assert result["options"] == {
            key.split("__")[1]: it for key, it in table["params"][row].items()
        }
        found = [result[name] for name in ("mean", "spread", "train")]
        names = ("mean_test_score", "std_test_score", "split0_train_score")
        assert found == pytest.approx([table[name][row] for name in names], abs=1e-4)
    assert ours.model.predict_proba(texts) == pytest.approx(theirs.predict_proba(texts), abs=1e-5)


@pytest.mark.parametrize("task", ["binary", "multilabel", "regression"])
def test_families_share_folds_and_each_takes_its_own_options(task):
    grid = {"alpha": [1, 1e4], "C": [1e-3, 1], "min_df": [1, 5000]}
    found = textsift.tune(
        *corpus(task), model=["auto", "linear", "ridge"], grid=grid, calibrate=False
    )
    assert sorted(len(result["options"]) for result in found.results) == [0] + [2] * 8
    assert [result["mean"] for result in found.results[:5]] == sorted(
        r["mean"] for r in found.results[:5]
    )
    assert all("min_df=5000" in result["error"] for result in found.results[5:])
    assert found.model.training["model"] == found.best["model"]


def test_the_winner_is_not_judged_on_the_scores_that_chose_it():
    gaps = []
    for seed in range(6):
        texts, labels = corpus("binary", rows=150, seed=seed)
        labels = np.random.default_rng(seed).permutation(labels)
        grid = {"max_features": range(3, 120, 8)}
        found = textsift.tune(
            texts, labels, model="nb", grid=grid, metric="accuracy", calibrate=False
        )
        gaps.append(found.best["mean"] - found.model.metrics["accuracy"])
    assert np.mean(gaps) > 0.02


def test_a_time_limit_keeps_what_was_finished(caplog):
    found = textsift.tune(
        *corpus("binary"), model="logistic", grid={"C": [1, 2, 3]}, time_limit=1e-6
    )
    assert (len(found.results), found.untried) == (1, 2)
    assert "2 candidates of 3 untried" in caplog.text
    assert found.model.predict(["refund"]) == ["billing"]


def test_the_command_ranks_and_saves(cli):
    frame("multiclass").write_csv("a.csv")
    grid = ["--grid", "alpha=0,1", "--grid", "chars=none,2-3", "--metric", "macro_f1"]
    lines = cli("tune", "a.csv", "--model", "nb", *grid).out.splitlines()
    assert lines[0].split() == [
        "rank",
        "model",
        "alpha",
        "chars",
        "macro_f1",
        "spread",
        "training",
        "seconds",
    ]
    report = json.loads(cli("tune", "a.csv", "-o", "model.sift", "--test", "a.csv", "--json").out)
    assert {result["model"] for result in report["results"]} >= {"auto", "nb", "logistic", "ridge"}
    assert textsift.load("model.sift").training["model"] == report["best"]["model"]
    assert report["test_metrics"]["accuracy"] > 0.85


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": "nb", "grid": {"C": [1]}}, "no option 'C'.*'alpha'"),
        ({"model": "nb", "grid": {"alpha": [1, -1]}}, "alpha cannot be -1"),
        ({"model": "nb", "grid": {"alpha": []}}, "no values"),
        ({"grid": {"min_df": [9000]}}, "min_df=9000"),
        ({"grid": {"depth": [1]}}, "'depth'"),
        ({"grid": {"C": [1]}, "options": {"C": 2}}, "both"),
        ({"model": "nb", "grid": {"alpha": range(101), "min_df": range(101)}}, "limit of 10,000"),
        ({"metric": "r2"}, "'r2'.*'macro_f1'"),
        ({"folds": 0}, "--folds 0"),
        ({"time_limit": -1}, "--time-limit"),
    ],
)
def test_mistakes_are_named(arguments, message):
    with pytest.raises(textsift.TextsiftError, match=message):
        textsift.tune(*corpus("binary", rows=60), **arguments)


def test_a_model_that_cannot_do_the_task_names_those_that_can():
    with pytest.raises(textsift.TextsiftError, match=r"'nb'.*regression.*'ridge'"):
        textsift.train(*corpus("regression", rows=60), model="nb")


def test_train_aims_for_its_metric():
    def skewed(seed):
        rows = zip(*corpus("binary", rows=9000, seed=seed, mislabelled=0.6), strict=True)
        return list(
            zip(
                *(row for at, row in enumerate(rows) if row[1] == "billing" or at % 4 == 0),
                strict=True,
            )
        )

    plain, aimed = (
        textsift.evaluate(textsift.train(*skewed(0), metric=metric), *skewed(1)).metrics["macro_f1"]
        for metric in (None, "macro_f1")
    )
    assert aimed > plain + 0.05


def test_rows_that_one_candidate_cannot_tell_apart_share_a_fold():
    texts, labels = corpus("binary", rows=100)
    texts = [f"{word} {text}" for word in ("the", "and", "of") for text in texts]
    found = textsift.tune(texts, labels * 3, model="nb", grid={"stop_words": ["none", "english"]})
    assert (found.folds.reshape(3, -1) == found.folds[:100]).all()


def test_only_the_winning_parts_refit_gives_notices_or_fails(monkeypatch, caplog):
    refit = finalists._refitted

    def grudging(contest, best):
        alpha = contest.candidates[best.tried.number].options.alpha
        notify(f"Refitting with {alpha:g}")
        if alpha > 1:
            raise textsift.TextsiftError("Too smooth")
        return refit(contest, best)

    monkeypatch.setattr(finalists, "_refitted", grudging)
    monkeypatch.setattr(Local, "width", 2)
    given = {"model": "nb", "calibrate": False, "threads": 1}
    found = textsift.tune(*corpus("binary"), grid={"alpha": [1e6, 1]}, **given)
    assert found.model.training["recipes"][0]["alpha"] == 1
    assert [line for line in caplog.messages if "Refitting" in line] == ["Refitting with 1"]
    with pytest.raises(textsift.TextsiftError, match="Too smooth"):
        textsift.tune(*corpus("binary"), grid={"alpha": [1e6, 2]}, **given)

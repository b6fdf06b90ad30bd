"""Time the textbook models, `tune` and the vectorisers beside scikit-learn, and print Markdown.

python benchmarks/textbook.py DATA_FOLDER
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from corpora import load
from sklearn.feature_extraction import text
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from timing import timed

import textsift
import textsift.sklearn

ANALYSES = {
    "word 1-2": {"ngram_range": (1, 2)},
    "char_wb 2-5": {"analyzer": "char_wb", "ngram_range": (2, 5)},
}
MODELS = [
    *(("nb", corpus, text.CountVectorizer, MultinomialNB) for corpus in ("imdb", "newsgroups20")),
    *(
        ("logistic", corpus, text.TfidfVectorizer, LogisticRegression)
        for corpus in ("imdb", "newsgroups20", "banking77")
    ),
    ("ridge", "emobank", text.TfidfVectorizer, Ridge),
]
GRID = {"alpha": [0, 0.1, 1, 5, 10, 50], "min_df": [1e-5, 1e-4, 1e-3, 1e-2, 1e-1]}


def vectorisers(folder: Path) -> None:
    train, test = (load(folder, "imdb", split)[0] for split in ("train", "test"))
    print("| On imdb | Job | textsift, s | scikit-learn, s | Times faster |\n|---|---|--:|--:|--:|")
    for kind in ("CountVectorizer", "TfidfVectorizer"):
        for name, arguments in ANALYSES.items():
            ours, theirs = (getattr(home, kind)(**arguments) for home in (textsift.sklearn, text))
            for job, texts in (("fit_transform", train), ("transform", test)):
                fast, one = timed(getattr(ours, job), texts, repeats=3)
                slow, other = timed(getattr(theirs, job), texts)
                assert abs(one - other).max() < 1e-12
                print(
                    f"| `{kind}`, {name} | `{job}` | {fast:.2f} | {slow:.1f} | {slow / fast:.1f} |"
                )


def models(folder: Path) -> None:
    print("\n| Model | Corpus | Score | scikit-learn's | One fit | All of `train` | Prediction |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for model, corpus, vectoriser, estimator in MODELS:
        train, test = (load(folder, corpus, split) for split in ("train", "test"))
        whole, _ = timed(textsift.train, *train, model=model, repeats=3)
        once, ours = timed(textsift.train, *train, model=model, folds=0, repeats=3)
        slow, theirs = timed(make_pipeline(vectoriser(), estimator()).fit, *train)
        ours_predicts, theirs_predicts = (
            timed(one.predict, test[0], repeats=3)[0] for one in (ours, theirs)
        )
        score = next(iter(textsift.evaluate(ours, *test).metrics.values()))
        print(
            f"| `{model}` | {corpus} | {score:.3f} | {theirs.score(*test):.3f} | {slow / once:.1f} "
            f"| {slow / whole:.1f} | {theirs_predicts / ours_predicts:.1f} |"
        )


def grid_search(folder: Path) -> None:
    rows = textsift.read(folder / "critics" / "critics.csv", label="fresh", drop_label="none")
    texts, labels = (rows.to_frame()[name].to_list() for name in ("quote", "fresh"))
    options = {"model": "nb", "grid": GRID, "metric": "log_likelihood"}
    calibrated, _ = timed(textsift.tune, texts, labels, repeats=3, **options)
    fast, ours = timed(textsift.tune, texts, labels, calibrate=False, repeats=3, **options)
    search = GridSearchCV(
        make_pipeline(text.CountVectorizer(token_pattern=r"[^\W_]+"), MultinomialNB()),
        {
            "multinomialnb__alpha": np.maximum(GRID["alpha"], 1e-10),
            "countvectorizer__min_df": GRID["min_df"],
        },
        scoring="neg_log_loss",
        cv=PredefinedSplit(ours.folds),
        n_jobs=2,
    )
    slow, _ = timed(search.fit, texts, labels)
    print(f"\nGridSearchCV: {slow:.1f} s, {search.best_params_}, {search.best_score_:.5f}")
    print(
        f"tune: {fast:.2f} s ({slow / fast:.0f}x), {ours.best['options']}, {ours.best['mean']:.5f}"
    )
    print(f"tune with calibration: {calibrated:.2f} s ({slow / calibrated:.0f}x)")


def main() -> None:
    jobs = {job.__name__: job for job in (vectorisers, models, grid_search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=jobs, default=list(jobs))
    arguments = parser.parse_args()
    logging.getLogger("textsift").setLevel(logging.ERROR)
    for job in arguments.jobs:
        jobs[job](arguments.folder)


if __name__ == "__main__":
    main()

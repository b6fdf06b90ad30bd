"""Flip some of imdb's labels, and look for them beside cleanlab. Prints Markdown.

python benchmarks/audit.py DATA_FOLDER
"""

import argparse
import logging
import tempfile
from pathlib import Path

import numpy as np
from cleanlab.rank import get_label_quality_scores
from corpora import load
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from timing import timed

import textsift


def with_cleanlab(texts, labels):
    pipeline = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True), LogisticRegression(C=10)
    )
    shares = cross_val_predict(pipeline, texts, labels, cv=5, method="predict_proba", n_jobs=2)
    return np.argsort(get_label_quality_scores(labels, shares))


def with_textsift(texts, labels):
    return textsift.audit(texts, labels).suspects["row"].to_numpy() - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    logging.getLogger("textsift").setLevel(logging.ERROR)
    texts, names = load(parser.parse_args().folder, "imdb", "train")
    labels = (np.array(names) == names[0]).astype(int)
    flipped = np.random.default_rng(0).permutation(len(texts))[: len(texts) // 20]
    with_textsift(texts[::20], labels[::20])
    noisy = labels ^ np.isin(np.arange(len(texts)), flipped)
    print(f"| | Flipped, of the first {len(flipped):,} | Seconds |\n|---|--:|--:|")
    for name, find in (("`audit`", with_textsift), ("cleanlab", with_cleanlab)):
        seconds, ranked = timed(find, texts, noisy)
        print(f"| {name} | {np.isin(ranked[: len(flipped)], flipped).mean():.1%} | {seconds:.1f} |")
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.html")
        plain, reported = (
            timed(textsift.train, texts, names, report=path)[0] for path in (None, report)
        )
        print(
            f"\nA report adds {reported - plain:.1f} s, and has "
            f"{report.stat().st_size / 1e3:.0f} KB."
        )


if __name__ == "__main__":
    main()

"""Check `--precision` and `shares` on test splits, and print Markdown.

python benchmarks/promises.py DATA_FOLDER
"""

import argparse
import logging
from pathlib import Path

import numpy as np
from corpora import load

import textsift


def precision(folder: Path) -> None:
    print("| Corpus | `--precision` | Kept | Right, of those |\n|---|--:|--:|--:|")
    for corpus, target in (("imdb", 0.98), ("banking77", 0.97)):
        model = textsift.train(*load(folder, corpus, "train"), precision=target)
        found = textsift.evaluate(model, *load(folder, corpus, "test")).promise
        print(f"| {corpus} | {target} | {found['coverage']:.1%} | {found['kept_precision']:.2%} |")


def shares(folder: Path) -> None:
    model = textsift.train(*load(folder, "imdb", "train"))
    (texts, labels) = load(folder, "imdb", "test")
    random, label = np.random.default_rng(0), model.labels[1]
    sides = [np.flatnonzero((np.array(labels) == label) == side) for side in (True, False)]
    print(
        "\n| Rows in a resample | Mean error, points | By counting | Intervals that cover | "
        "Their width |"
    )
    print("|--:|--:|--:|--:|--:|")
    for size, repeats in ((500, 20), (2000, 8), (10_000, 2)):
        found = []
        for share in np.repeat(np.arange(1, 10) / 10, repeats):
            counts = round(size * share), size - round(size * share)
            rows = np.concatenate(
                [
                    random.choice(side, count, False)
                    for side, count in zip(sides, counts, strict=True)
                ]
            )
            result = textsift.shares(model, [texts[row] for row in rows])
            low, high = result.intervals[label]
            found.append(
                [
                    abs(result.shares[label] - share),
                    abs(result.counted[label] - share),
                    low <= share <= high,
                    high - low,
                ]
            )
        error, counting, covered, width = 100 * np.mean(found, axis=0)
        print(f"| {size:,} | {error:.2f} | {counting:.2f} | {covered:.0f}% | {width:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    logging.getLogger("textsift").setLevel(logging.ERROR)
    for job in (precision, shares):
        job(parser.parse_args().folder)


if __name__ == "__main__":
    main()

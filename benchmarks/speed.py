"""Time textsift beside fastText and scikit-learn, and print the results as Markdown.

python benchmarks/speed.py DATA_FOLDER
"""

import argparse
import logging
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean, geometric_mean, median

from contenders import CONTENDERS, FASTTEXT_SETTINGS, THREADS
from corpora import load

SINGLE_TEXTS = 300
JOBS = [
    ("All of `auto` against one fastText fit", "fit", "auto", "fastText"),
    ("All of `auto` against one scikit-learn fit", "fit", "auto", "scikit-learn"),
    ("`linear --folds 0` against one fastText fit", "fit", "linear", "fastText"),
    ("Batch prediction against fastText", "batch", "auto", "fastText"),
    ("One text against scikit-learn", "single", "auto", "scikit-learn"),
]


def seconds(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def measure(folder: Path, corpus: str, name: str) -> dict[str, float]:
    """Runs in a fresh process, so that peak memory is this contender's own."""
    logging.getLogger("textsift").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        contender = CONTENDERS[name](corpus, *load(folder, corpus, "train"), Path(scratch))
        fits = [seconds(contender.fit)]
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        fits += [seconds(contender.fit) for _ in range(contender.fits - 1)]
    texts, labels = load(folder, corpus, "test")
    texts = contender.prepare(texts)
    started = time.perf_counter()
    predicted = contender.predict(texts)
    batches = [time.perf_counter() - started]
    while sum(batches) < 5 and len(batches) < 5:
        # New strings each time, since Python caches the UTF-8 form of those it has encoded.
        batches.append(seconds(contender.predict, [text.encode().decode() for text in texts]))
    return {
        "accuracy": fmean(map(str.__eq__, predicted, labels)),
        "fit": median(fits),
        "megabytes": megabytes,
        "batch": median(batches),
        "single": median(seconds(contender.predict, [text]) for text in texts[:SINGLE_TEXTS]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpora", nargs="+", default=list(FASTTEXT_SETTINGS))
    parser.add_argument("--contenders", nargs="+", default=list(CONTENDERS))
    arguments = parser.parse_args()
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "POLARS_MAX_THREADS"):
        os.environ[variable] = str(THREADS)

    results = {}
    print("| Corpus | Model | Accuracy | Fit, s | Peak MB | Test split, ms | One text, µs |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for corpus in arguments.corpora:
        for name in arguments.contenders:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                found = process.submit(measure, arguments.folder, corpus, name).result()
            results[corpus, name] = found
            print(
                f"| {corpus} | {name} | {100 * found['accuracy']:.1f} | {found['fit']:.2f} "
                f"| {found['megabytes']:,.0f} | {1e3 * found['batch']:,.1f} "
                f"| {1e6 * found['single']:,.0f} |",
                flush=True,
            )

    print(f"\n| Times faster | {' | '.join(arguments.corpora)} | Geometric mean |")
    print("|---|" + "--:|" * (len(arguments.corpora) + 1))
    for title, job, ours, peer in JOBS:
        if {ours, peer} <= set(arguments.contenders):
            ratios = [results[c, peer][job] / results[c, ours][job] for c in arguments.corpora]
            cells = " | ".join(f"{ratio:.1f}" for ratio in (*ratios, geometric_mean(ratios)))
            print(f"| {title} | {cells} |")


if __name__ == "__main__":
    main()

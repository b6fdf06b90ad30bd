"""Train `auto` with its defaults on each corpus, and print its test scores as Markdown.

python benchmarks/accuracy.py DATA_FOLDER
"""

import argparse
from pathlib import Path

from corpora import load

import textsift

RUNS = [
    ("imdb", None, ("accuracy", "ece")),
    ("imdb", "1MB", ("accuracy", "ece")),
    ("newsgroups20", None, ("accuracy", "ece")),
    ("banking77", None, ("accuracy", "ece")),
    ("sst2", None, ("accuracy", "ece")),
    ("zh_waimai", None, ("accuracy", "ece")),
    ("ko_nsmc", None, ("accuracy", "ece")),
    ("polarity2", None, ("accuracy", "ece")),
    ("jigsaw", None, ("roc_auc", "log_loss")),
    ("goemotions", None, ("macro_f1",)),
    ("emobank", None, ("r2",)),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5, help="how many seeds give the range")
    arguments = parser.parse_args()
    print(f"| Corpus | Metric | Default seed | Range over {arguments.seeds} seeds |")
    print("|---|---|--:|--:|")
    for corpus, max_size, metrics in RUNS:
        train, test = (load(arguments.folder, corpus, split) for split in ("train", "test"))
        runs = [
            textsift.evaluate(textsift.train(*train, max_size=max_size, seed=seed), *test).metrics
            for seed in range(arguments.seeds)
        ]
        title = corpus + (f", `--max-size {max_size}`" if max_size else "")
        for metric in metrics:
            values = [run[metric] for run in runs]
            spread = f"{min(values):.4f} to {max(values):.4f}"
            print(f"| {title} | `{metric}` | {values[0]:.4f} | {spread} |", flush=True)


if __name__ == "__main__":
    main()

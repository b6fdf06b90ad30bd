"""Train on more text than the memory allowed, beside Vowpal Wabbit and fastText, and on Dask.

python benchmarks/streaming.py DATA_FOLDER WORK_FOLDER [--jobs peers growth accuracy labels cluster]

The work folder needs about 10 GB. What is made in it is reused by later runs.
"""

import argparse
import json
import shutil
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import DEVNULL, Popen

import numpy as np
import polars as pl
from timing import measured, textsift

PARTS, ROWS_IN_PART, WORDS = 20, 250_000, 76
GRID = "--grid C=0.1,0.2,0.3,0.5,1,2,3,5,10,20,30,50 --grid ngrams=1,2"
GRIDS = {"`tune`, 24 settings": GRID, "`tune`, 120 settings": f"{GRID} --grid min_df=1,2,3,5,10"}
FASTTEXT = """
import fasttext, time
model = fasttext.train_supervised("train.ft", epoch=1, lr=0.5, dim=10, wordNgrams=2, thread=2,
                                  minCount=5, verbose=0)
print(time.time(), model.test("test.ft")[1])
"""
VOWPAL_WABBIT = """
import time, vowpalwabbit
vowpalwabbit.Workspace("-d train.vw -f vw.model --ngram 2 -b 24 --loss_function logistic --binary",
                       quiet=True).finish()
ended = time.time()
tested = vowpalwabbit.Workspace("-d test.vw -i vw.model -t --binary", quiet=True)
print(ended, 1 - tested.get_sum_loss() / tested.get_weighted_examples())
"""


def excerpts(reviews: pl.DataFrame, rows: int, seed: int) -> pl.DataFrame:
    """Runs of words from the reviews. One word in 40 gets an ending from an endless supply."""
    random = np.random.default_rng(seed)
    split = reviews["text"].str.extract_all(r"\S+")
    words, lengths = split.explode(), split.list.len().to_numpy().astype(np.int64)
    chosen = random.choice(np.flatnonzero(lengths >= WORDS), rows)
    starts = (np.cumsum(lengths) - lengths)[chosen] + random.integers(lengths[chosen] - WORDS + 1)

    def column(place: int) -> pl.Series:
        own = words.gather(starts + place)
        changed = np.flatnonzero(random.random(rows) < 1 / 40)
        endings = pl.Series(random.zipf(1.3, len(changed))).cast(pl.String)
        return own.scatter(changed, own.gather(changed) + endings).alias(str(place))

    text = pl.concat_str(list(map(column, range(WORDS))), separator=" ")
    return pl.select(text=text, label=reviews["label"].gather(chosen))


def write_for_peers(rows: pl.DataFrame, work: Path, split: str) -> None:
    """Lower-cased and split before their clocks start."""
    text = pl.col("text").str.to_lowercase().str.extract_all(r"\w+|[^\w\s:|]").list.join(" ")
    rows = rows.select(text, sign=2 * (pl.col("label") == rows["label"].max()).cast(pl.Int8) - 1)
    for suffix, layout in (("ft", "__label__{} {}"), ("vw", "{} | {}")):
        with open(work / f"{split}.{suffix}", "ab") as file:
            lines = rows.select(pl.format(layout, "sign", "text"))
            lines.write_csv(file, include_header=False, quote_style="never")


def make(data: Path, work: Path) -> None:
    if (work / "test.csv").exists():
        return
    (work / "train").mkdir(parents=True)
    reviews = pl.read_parquet(data / "imdb/train.parquet")
    for part in range(PARTS):
        rows = excerpts(reviews, ROWS_IN_PART, part)
        rows.write_csv(work / f"train/part-{part:02}.csv")
        write_for_peers(rows, work, "train")
    rows = excerpts(pl.read_parquet(data / "imdb/test.parquet"), 100_000, PARTS)
    write_for_peers(rows, work, "test")
    rows.write_csv(work / "test.csv")


def trained(work: Path, data: Path | str, test: Path | str, *options: str) -> tuple:
    """Seconds, peak megabytes, accuracy on the test rows, and what `train` printed."""
    run = textsift(work, "train", data, "-o", "model.sift", "--json", *options)
    tested = json.loads(textsift(work, "evaluate", "model.sift", test, "--json").output)
    return run.seconds, run.megabytes, tested["metrics"]["accuracy"], json.loads(run.output)


def peers(data: Path, work: Path) -> None:
    found = {"textsift": trained(work, "train", "test.csv", "--stream")[:3]}
    for name, script in (("Vowpal Wabbit", VOWPAL_WABBIT), ("fastText", FASTTEXT)):
        run = measured(work, sys.executable, "-c", script)
        ended, accuracy = map(float, run.output.split())
        found[name] = ended - run.started, run.megabytes, accuracy
    print("| | Seconds | Rows a second | Peak MB | Accuracy | Times slower |\n|---|" + "--:|" * 5)
    for name, (seconds, megabytes, accuracy) in found.items():
        print(
            f"| {name} | {seconds:.1f} | {PARTS * ROWS_IN_PART / seconds:,.0f} | {megabytes:,.0f} "
            f"| {100 * accuracy:.1f} | {seconds / found['textsift'][0]:.1f} |"
        )


def growth(data: Path, work: Path) -> None:
    print("| Command | Rows | Seconds | Peak MB |\n|---|--:|--:|--:|")
    for command in (
        "train DATA -o model.sift --stream",
        "train DATA -o small.sift --memory 800MB",
        "predict model.sift DATA -o scored.csv",
        "evaluate model.sift DATA",
        "shares model.sift DATA",
    ):
        for files, count in (
            ("train/part-0[0-4].csv", 5),
            ("train/part-0?.csv", 10),
            ("train", PARTS),
        ):
            run = textsift(work, *command.replace("DATA", files).split())
            rows = f"{count * ROWS_IN_PART:,}"
            print(f"| `{command}` | {rows} | {run.seconds:.1f} | {run.megabytes:,.0f} |")


def accuracy(data: Path, work: Path) -> None:
    ways = ("", "--stream", "--memory 1.2GB", "--memory 800MB", "--memory 800MB --cluster local")
    print(f"| | In memory | {' | '.join(f'`{way}`' for way in ways[1:])} |\n|---|" + "--:|" * 5)
    for corpus in ("imdb", "ko_nsmc"):
        rows, test = work / "sorted.parquet", data / corpus / "test.parquet"
        pl.read_parquet(data / corpus / "train.parquet").sort("label").write_parquet(rows)
        for model in ("auto", "nb", "logistic"):
            runs = (trained(work, rows, test, "--model", model, *way.split()) for way in ways)
            cells = (
                f"{100 * own:.1f}{'*' * ('sample_rows' in told)} ({peak:,.0f} MB)"
                for _, peak, own, told in runs
            )
            print(f"| {corpus}, `{model}` | {' | '.join(cells)} |", flush=True)


def labels(data: Path, work: Path) -> None:
    """The task is to tell which of 1,000 reviews an excerpt is from."""
    reviews = pl.read_parquet(data / "imdb/train.parquet").filter(
        pl.col("text").str.len_bytes() > 1500
    )
    reviews = reviews.head(1000).with_columns(label=pl.format("review {}", pl.row_index()))
    for seed, (name, rows) in enumerate((("labels.csv", 100_000), ("labels-test.csv", 5000))):
        excerpts(reviews, rows, seed).write_csv(work / name)
    for options in ([], ["--stream"]):
        seconds, peak, own, _ = trained(work, "labels.csv", "labels-test.csv", *options)
        print(f"1,000 labels {options}: {seconds:.0f} s, {peak:,.0f} MB, accuracy {100 * own:.1f}")


@contextmanager
def dask(workers: int):
    address, program = "tcp://127.0.0.1:8790", [sys.executable, "-m", "dask"]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["scheduler", "--port", "8790"],
        *[["worker", address, "--nthreads", "1"]] * workers,
    ]
    with ExitStack() as stack:
        for core, command in enumerate(commands, -1):
            # Pinned, or one worker's table library would use the core of the missing second.
            pinned = ["taskset", "-c", str(core)] if core >= 0 else []
            process = stack.enter_context(
                Popen([*pinned, *program, *command, *quiet], stderr=DEVNULL)
            )
            stack.callback(process.terminate)
        from distributed import Client

        with Client(address) as client:
            client.wait_for_workers(workers)
        yield address


def cluster(data: Path, work: Path) -> None:
    found = []
    for workers in (1, 2):
        with dask(workers) as address:
            on = "--cluster", address
            textsift(work, "train", "test.csv", "-o", "warm.sift", "--memory", "800MB", *on)
            seconds, _, own, _ = trained(work, "train", "test.csv", *on)
            shutil.rmtree(work / "scored.parquet", ignore_errors=True)
            scoring = textsift(work, "predict", "model.sift", "train", "-o", "scored.parquet", *on)
            tune = "tune", data / "imdb/train.parquet", "-o", "warm.sift", "--model", "logistic"
            searches = [
                textsift(work, *tune, *grid.split(), *on).seconds for grid in GRIDS.values()
            ]
        found.append((scoring.seconds, seconds, *searches))
        print(f"Accuracy with {workers}: {100 * own:.1f}")
    print("| | One worker | Two | Times faster |\n|---|--:|--:|--:|")
    for name, one, two in zip(("`predict`", "`train`", *GRIDS), *found, strict=True):
        print(f"| {name} | {one:.1f} | {two:.1f} | {one / two:.2f} |")


def main() -> None:
    jobs = {job.__name__: job for job in (peers, growth, accuracy, labels, cluster)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--jobs", nargs="*", choices=jobs, default=list(jobs))
    arguments = parser.parse_args()
    data, work = arguments.data.resolve(), arguments.work.resolve()
    make(data, work)
    for name in arguments.jobs:
        jobs[name](data, work)
        print(flush=True)


if __name__ == "__main__":
    main()

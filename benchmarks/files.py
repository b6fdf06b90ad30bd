"""Time reading a 500 MB CSV beside pandas, and starting the command line beside scikit-learn.

python benchmarks/files.py DATA_FOLDER
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import polars as pl

CSV_BYTES = 500_000_000
READERS = {
    "textsift": "textsift.read(FILE)",
    "labels": "textsift.read(FILE).labels",
    "pandas": "pandas.read_csv(FILE)",
}


def python(*arguments: object) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, check=True)
    return time.perf_counter() - started, done.stdout.decode()


def reading_seconds(reader: str, file: Path) -> float:
    """The second of two reads, since the first pays for imports and for memory never yet used."""
    read = READERS[reader]
    script = (
        f"import time, {read.partition('.')[0]}; FILE = {str(file)!r}; {read}\n"
        f"started = time.perf_counter(); {read}; print(time.perf_counter() - started)"
    )
    return float(python("-c", script)[1])


def report(job: str, pairs: list[tuple[float, float]]) -> None:
    ours, peer = map(median, zip(*pairs, strict=True))
    print(f"| {job} | {ours:.2f} | {peer:.2f} | {peer / ours:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    print("| Job | textsift, s | Peer, s | Times faster |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        file, model = Path(scratch, "big.csv"), Path(scratch, "imdb.sift")
        for corpus in ("imdb", "banking77", "ko_nsmc"):
            rows = pl.read_parquet(folder / corpus / "train.parquet")
            copies = round(CSV_BYTES / len(rows.write_csv().encode()))
            pl.concat([rows] * copies).write_csv(file)
            rounds = [{name: reading_seconds(name, file) for name in READERS} for _ in range(5)]
            for name, job in (
                ("textsift", f"`read` 500 MB of {corpus} ({copies * len(rows):,} rows)"),
                ("labels", "... and infer the task and count the labels"),
            ):
                report(job, [(times[name], times["pandas"]) for times in rounds])

        python("-m", "textsift", "train", folder / "imdb" / "train.parquet", "-o", model)
        ours = ("-m", "textsift", "predict", model, "--input", "I really hated this movie")
        pairs = [
            (python(*ours)[0], python("-c", "import sklearn.linear_model")[0]) for _ in range(9)
        ]
        report("`predict --input` on the imdb model", pairs)


if __name__ == "__main__":
    main()

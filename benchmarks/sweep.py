"""Time every command on odd shapes of data, at one size and at ten times that. Prints Markdown.

python benchmarks/sweep.py DATA_FOLDER WORK_FOLDER [--shapes NAME ...]
"""

import argparse
import json
import re
import sys
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from corpora import load_tagged
from serving import URL, running
from timing import Run, measured, textsift, timed

COMMANDS = {
    "explore": "explore DATA",
    "train": "train DATA -o model.sift",
    "train --report": "train DATA -o model.sift --report report.html",
    "tune": "tune DATA -o tuned.sift GRID",
    "evaluate": "evaluate model.sift DATA",
    "predict": "predict model.sift DATA -o scored.parquet",
    "explain": "explain model.sift TEXT",
    "audit": "audit DATA",
    "compare": "compare model.sift tuned.sift DATA",
    "shares": "shares model.sift DATA",
}
PYTHON = """
import json, time, polars, textsift
texts, labels = (column.to_list() for column in polars.read_parquet("rows.parquet"))
textsift.train(texts[:20], labels[:20])
started = time.perf_counter()
model = textsift.train(texts, labels)
trained = time.perf_counter()
model.predict(texts)
print(json.dumps([trained - started, time.perf_counter() - trained]))
"""
MOST_TEXTS, MOST_BYTES = 1000, 4_000_000


def drawn(data: Path, corpus: str, rows: int, joined: int, between: str = " ") -> pl.DataFrame:
    """Each text is some random ones of one label, end to end."""
    parts = pl.read_parquet(data / corpus / "train.parquet").partition_by("label")
    random, each = np.random.default_rng(0), rows // len(parts)

    def of_one_label(part: pl.DataFrame) -> pl.DataFrame:
        texts = part["text"].gather(random.integers(len(part), size=each * joined))
        runs = texts.reshape((each, joined)).arr.join(between)
        return pl.select(text=runs, label=pl.lit(part["label"][0]))

    return pl.concat(map(of_one_label, parts)).sample(fraction=1, shuffle=True, seed=0)


def many_labels(data: Path, rows: int) -> pl.DataFrame:
    """385 classes: each of 77 intents, followed by a sentence on one of five other topics."""
    first = drawn(data, "banking77", rows + 77, 1)
    second = drawn(data, "newsgroups20", rows, 1)
    topic = second["label"].rank("dense") % 5
    text = first["text"][:rows] + " " + second["text"].str.extract("Subject: (.*)").fill_null("")
    return pl.select(text=text, label=first["label"][:rows] + " " + topic.cast(pl.String))


def many_tags(data: Path, rows: int) -> pl.DataFrame:
    """Two queries a row, and so one or two of 77 labels."""
    pairs = drawn(data, "banking77", 2 * rows + 77, 1)[: 2 * rows]
    text, label = (pairs[name].reshape((rows, 2)) for name in ("text", "label"))
    return pl.select(text=text.arr.join(" "), label=label.arr.to_list().list.unique())


def one_word(data: Path, rows: int) -> pl.DataFrame:
    """Which corpus a word is from."""
    words = pl.col("text").str.extract_all(r"\w+").explode().drop_nulls()
    parts = (
        pl.read_parquet(data / corpus / "train.parquet").select(words, label=pl.lit(corpus))
        for corpus in ("imdb", "newsgroups20", "ko_nsmc", "jigsaw")
    )
    return pl.concat(part.sample(rows // 4, seed=0) for part in parts).sample(
        fraction=1, shuffle=True, seed=0
    )


def sentences(data: Path, rows: int) -> pl.DataFrame:
    """Each is the start of one sentence and the end of another."""
    tokens, tags = load_tagged(data, "en_ewt", "train")
    pairs = np.random.default_rng(0).integers(len(tokens), size=(rows, 2)).tolist()
    columns = ([own[a][:9] + own[b][-9:] for a, b in pairs] for own in (tokens, tags))
    return pl.DataFrame(dict(zip(("tokens", "tags"), columns, strict=True)))


SHAPES = {
    "tiny": (30, lambda data, rows: drawn(data, "sst2", rows, 1)),
    "labels": (10_000, many_labels),
    "multilabel": (10_000, many_tags),
    "books": (20, lambda data, rows: drawn(data, "polarity2", rows, 130)),
    "words": (100_000, one_word),
    "chinese": (20_000, lambda data, rows: drawn(data, "zh_waimai", rows, 2, "。")),
    "files": (10_000, lambda data, rows: drawn(data, "ko_nsmc", rows, 2)),
    "sentences": (10_000, sentences),
}


def saved(shape: str, rows: pl.DataFrame, work: Path) -> str:
    rows.write_parquet(work / "rows.parquet")
    if shape == "files":
        for number, (text, label) in enumerate(rows.iter_rows()):
            (folder := work / "files" / str(label)).mkdir(parents=True, exist_ok=True)
            (folder / f"{number}.txt").write_text(text)
        return "files"
    if pl.List in map(type, rows.dtypes):
        rows.write_ndjson(work / "rows.jsonl")
        return "rows.jsonl"
    rows.write_csv(work / "rows.csv")
    return "rows.csv"


def cell(run: Run) -> str:
    return f"{run.seconds:.1f} ({run.megabytes:,.0f})"


def over_http(work: Path, texts: pl.Series) -> str:
    step = min(MOST_TEXTS, MOST_BYTES // texts.str.len_bytes().max())
    bodies = [
        json.dumps({"texts": texts[at : at + step].to_list()}, ensure_ascii=False).encode()
        for at in range(0, len(texts), step)
    ]
    with (
        running(work, "textsift", "serve", "model.sift") as server,
        httpx.Client(headers={"Content-Type": "application/json"}, timeout=None) as client,
    ):
        seconds, _ = timed(
            lambda: [
                client.post(f"{URL}/predict", content=own).raise_for_status() for own in bodies
            ]
        )
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]
    return f"{seconds:.2f} ({int(peak) * 1024 / 1e6:,.0f})"


def sweep(shape: str, rows: pl.DataFrame, work: Path) -> list[str]:
    tagged, texts = shape == "sentences", rows.to_series()
    texts = texts.list.join(" ") if tagged else texts
    grid = "--model crf --grid dropout=0.1,0.3" if tagged else "--model linear --grid C=0.3,1"
    words = {"DATA": [saved(shape, rows, work)], "GRID": grid.split(), "TEXT": [texts[0][:1000]]}
    cells = []
    for name, command in COMMANDS.items():
        arguments = (part for word in command.split() for part in words.get(word, [word]))
        cells.append("" if tagged and name == "shares" else cell(textsift(work, *arguments)))
    run = measured(work, sys.executable, "-c", PYTHON)
    training, predicting = json.loads(run.output)
    in_python = f"{training:.2f} ({run.megabytes:,.0f})", f"{predicting:.2f}"
    return [*cells, *in_python, over_http(work, texts)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    names = [*map("`{}`".format, COMMANDS), "Python `train`", "Python `predict`", "HTTP"]
    print(f"| Shape | Rows | {' | '.join(names)} |\n|---|{'--:|' * (len(names) + 1)}")
    for shape in arguments.shapes:
        usual, make = SHAPES[shape]
        for count in (usual, 10 * usual):
            (work := arguments.work.resolve() / f"{shape}-{count}").mkdir(
                parents=True, exist_ok=True
            )
            cells = sweep(shape, make(arguments.data, count), work)
            print(f"| {shape} | {count:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

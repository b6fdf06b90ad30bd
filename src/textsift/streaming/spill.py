"""A shuffle of more rows than fit in memory.

Each shard is read once, and each chunk of it is written to a scratch file in random order. The
same slice of every file is then a random sample of the whole, however the data was sorted.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from textsift.data.chain import aligned, found_in_all
from textsift.data.destination import replacing
from textsift.data.shards import Shard
from textsift.data.table import FileOptions, Table, in_chunks, size_of, stacked
from textsift.errors import RowError, TextsiftError
from textsift.runtime.workers import Workers, read_ahead
from textsift.streaming.executors import Executor

Opener = Callable[[FileOptions], Table]
Bucket = Callable[[], pl.DataFrame]

ORIGIN = "textsift origin"
"""The column that holds each row's shard, above its place in that."""
_ROW_BITS = 40
_GOLDEN = 0.618034
_FILES_IN_A_BUCKET = 32


def write_rows(frame: pl.DataFrame, path: Path) -> None:
    # In Arrow's older layout a slice's strings lie together, and can be read alone.
    table = frame.rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
    with replacing(path, durable=False) as file, pa.ipc.new_file(file, table.schema) as writer:
        writer.write_table(table.combine_chunks())


def read_rows(
    path: Path,
    start: float = 0,
    stop: float = 1,
    columns: list[str] | None = None,
    offset: float = 0,
) -> pl.DataFrame:
    """The rows from one share of the way through the file to another.

    An `offset`, from 0 up to 1, decides which way those are rounded to a row.
    """
    with pa.memory_map(str(path)) as file:
        batch = pa.ipc.open_file(file).get_batch(0)
        part = batch[slice(*(math.floor(share * len(batch) + offset) for share in (start, stop)))]
        # A copy, or all the pages that were mapped on the way would stay in memory.
        return pl.DataFrame(pa.concat_batches([part.select(columns) if columns else part]))


@dataclass(frozen=True)
class Spill:
    heading: Table
    """All that is known of the table but its rows."""
    files: list[Path]
    rows: int
    size: int
    shards: list[tuple[str, int]]
    """The name of each, and the row of its file that it starts at."""

    def between(self, start: float, stop: float, files: slice = slice(None)) -> pl.DataFrame:
        # If all rounded alike, a small share of files with few rows would hold none.
        return stacked(
            read_rows(path, start, stop, offset=number * _GOLDEN % 1)
            for number, path in [*enumerate(self.files)][files]
        )

    def buckets(self, start: float, stop: float, size: int) -> list[Bucket]:
        """That share of the rows, in parts of at most about `size` bytes.

        If each drew on every file, the reads would grow with the square of the data.
        """
        groups = math.ceil(len(self.files) / _FILES_IN_A_BUCKET)
        count = math.ceil((stop - start) * self.size / size / groups)
        return [
            partial(self.between, *span, slice(group, None, groups))
            for span in pairwise(np.linspace(start, stop, count + 1).tolist())
            for group in range(groups)
        ]

    def table(self, frame: pl.DataFrame) -> Table:
        def place(row: int) -> str:
            shard, own = divmod(frame[ORIGIN][row], 1 << _ROW_BITS)
            name, first = self.shards[shard]
            return f"row {first + own + 1:,} of {name}"

        return replace(self.heading, batches=lambda: iter([frame.drop(ORIGIN)]), place=place)


@contextmanager
def placed(table: Table) -> Iterator[None]:
    """An error that names one of the table's rows names its place in the user's file instead."""
    try:
        yield
    except RowError as error:
        raise error.at(table.place(error.row)) from None


@dataclass(frozen=True)
class _Written:
    headings: list[Table]
    """Of each shard, with only the columns and what was detected."""
    files: list[Path]
    rows: int
    size: int


def _write(
    options: FileOptions,
    folder: Path,
    size: int,
    seed: int,
    shards: Sequence[tuple[int, Opener]],
    workers: Workers,
) -> _Written:
    headings: list[Table] = []

    def batches() -> Iterator[pl.DataFrame]:
        for number, open_shard in shards:
            if not (table := open_shard(options)).columns:
                continue
            headings.append(table.heading())
            done = number << _ROW_BITS
            for batch in aligned(table, headings[0].name, headings[0].columns).batches():
                step = max(size * len(batch) // max(size_of(batch), 1) // 2, 1)
                for frame in batch.iter_slices(step):
                    yield frame.with_columns(pl.Series(ORIGIN, done + np.arange(len(frame))))
                    done += len(frame)

    random = np.random.default_rng([seed, shards[0][0]])
    files = list[Path]()
    rows = 0
    total = 0
    for chunk in read_ahead(in_chunks(batches(), size)):
        workers.check()
        files.append(folder / f"rows-{shards[0][0]}-{len(files)}")
        write_rows(chunk[random.permutation(len(chunk))], files[-1])
        rows, total = rows + len(chunk), total + size_of(chunk) - 8 * len(chunk)
    return _Written(headings, files, rows, total)


def _agreeing(heading: Table, path: Path, _: Workers) -> None:
    frame = read_rows(path)
    own = frame.drop(ORIGIN)
    table = aligned(Table.of(heading.name, own), heading.name, heading.columns)
    write_rows(table.collect().with_columns(frame[ORIGIN]), path)


def shuffle(
    name: str,
    shards: Sequence[Opener],
    options: FileOptions,
    folder: Path,
    size: int,
    seed: int,
    executor: Executor,
) -> Spill:
    """`size` is that of each scratch file. Small shards share a task, and so a file."""
    tasks: list[list[tuple[int, Opener]]] = []
    total = size
    for number, shard in enumerate(shards):
        if total >= size:
            tasks, total = [*tasks, []], 0
        tasks[-1].append((number, shard))
        total += shard.size if isinstance(shard, Shard) else size
    parts = executor.map("Shuffling", partial(_write, options, folder, size, seed), tasks)
    headings = [heading for part in parts for heading in part.headings]
    if not (rows := sum(part.rows for part in parts)):
        raise TextsiftError(f"{name} has no rows. Give it some labelled texts.")
    first = headings[0]
    for heading in headings:
        aligned(heading, first.name, first.columns)
    if unlike := [
        path for part in parts for path in part.files if part.headings[0].columns != first.columns
    ]:
        executor.map("Shuffling", partial(_agreeing, first), unlike)
    found = found_in_all(list({heading.name: heading.found for heading in headings}.values()))
    return Spill(
        replace(first, name=name, found=found),
        [path for part in parts for path in part.files],
        rows,
        sum(part.size for part in parts),
        [
            (shard.name, shard.first_row) if isinstance(shard, Shard) else (name, 0)
            for shard in shards
        ],
    )

"""Writes a folder with one part for each shard, and knows which parts a rerun can keep."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from textsift.data.chain import aligned
from textsift.data.destination import WriteError, replacing
from textsift.data.output import Results, writer_for
from textsift.data.shards import Shard
from textsift.data.table import FileOptions, Table
from textsift.errors import RowError
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, once

_STAMPS, _FINISHED = ".textsift", "_SUCCESS"
_OURS = re.compile(r"part-\d{5,}\.\w+|\.textsift-\w+\.tmp|_SUCCESS")


@dataclass(frozen=True)
class Parts:
    rows: int
    parts: int
    kept: int
    """How many of the parts an earlier run had finished."""


@dataclass(frozen=True)
class _Part:
    shard: Shard
    path: Path
    recipe: bytes
    """Stands for the model and all the options."""

    @property
    def stamp(self) -> Path:
        return self.path.parent / _STAMPS / self.path.name

    def source(self) -> str:
        return hashlib.sha256(self.recipe + repr(self.shard.identity()).encode()).hexdigest()

    def finished_rows(self) -> int | None:
        """None unless it is there whole, from this recipe and the shard as that now is."""
        with suppress(OSError, ValueError):
            source, size, rows = self.stamp.read_text().split()
            if (source, int(size)) == (self.source(), self.path.stat().st_size):
                return int(rows)
        return None


def _clear(folder: Path, kept: set[str]) -> None:
    for path in folder.iterdir():
        if _OURS.fullmatch(path.name) and path.name not in kept:
            (folder / _STAMPS / path.name).unlink(missing_ok=True)
            path.unlink(missing_ok=True)


def _prepare(folder: Path, parts: Sequence[_Part], _: Workers) -> list[int | None]:
    """Stale parts go first, so that a run that is cut short never leaves two models' answers."""
    inputs = (path.resolve() for part in parts for path in part.shard.paths)
    if any(
        path.is_relative_to(folder.resolve()) or folder.resolve().is_relative_to(path)
        for path in inputs
    ):
        raise WriteError(str(folder), "it holds an input, or is inside one")
    try:
        if folder.exists() and not (folder / _STAMPS).is_dir() and any(folder.iterdir()):
            raise WriteError(str(folder), "it holds other files")
        folder.mkdir(exist_ok=True)
        (folder / _STAMPS).mkdir(exist_ok=True)
        rows = [part.finished_rows() for part in parts]
        _clear(
            folder,
            {part.path.name for part, own in zip(parts, rows, strict=True) if own is not None},
        )
    except NotADirectoryError:
        raise WriteError(str(folder), "it is a file, and a cluster writes a folder") from None
    except OSError as error:
        raise WriteError(str(folder), error.strerror) from None
    return rows


def _write(results: Callable[[Shard, Workers], Results], part: _Part, workers: Workers) -> int:
    source = part.source()
    try:
        rows = writer_for(part.path)(results(part.shard, workers))
    except RowError as error:
        raise error.at(
            f"row {part.shard.first_row + error.row + 1:,} of {part.shard.name}"
        ) from None
    with replacing(part.stamp) as file:
        file.write(f"{source} {part.path.stat().st_size} {rows}".encode())
    return rows


def _finish(folder: Path, parts: Sequence[_Part], _: Workers) -> None:
    _clear(folder, {part.path.name for part in parts})
    with replacing(folder / _FINISHED):
        pass


def write_parts(
    folder: Path,
    shards: Sequence[Shard],
    results: Callable[[Shard, Workers], Results],
    recipe: bytes,
    executor: Executor,
) -> Parts:
    """The parts have the folder's own extension, or else are CSV."""
    suffix, digits = folder.suffix.lower() or ".csv", max(len(str(len(shards))), 5)
    parts = [
        _Part(shard, folder / f"part-{number:0{digits}}{suffix}", recipe)
        for number, shard in enumerate(shards)
    ]
    before = once(executor, "Checking the parts", partial(_prepare, folder, parts))
    missing = [part for part, rows in zip(parts, before, strict=True) if rows is None]
    written = executor.map("Predicting", partial(_write, results), missing)
    once(executor, "Finishing", partial(_finish, folder, parts))
    return Parts(sum(written) + sum(filter(None, before)), len(parts), len(parts) - len(missing))


def _heading(options: FileOptions, shard: Shard, _: Workers) -> Table:
    return shard(options).heading()


def agreeing(shards: Sequence[Shard], options: FileOptions, executor: Executor) -> list[Shard]:
    """Those that are not empty, to be read with the same columns, as one machine would."""
    headings = executor.map("Checking the columns", partial(_heading, options), shards)
    first = next((heading for heading in headings if heading.columns), None)
    if first is None:
        return list(shards[:1])
    return [
        replace(shard, columns=tuple(aligned(heading, first.name, first.columns).columns))
        for shard, heading in zip(shards, headings, strict=True)
        if heading.columns
    ]

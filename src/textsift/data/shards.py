"""The parts of some data that can be read apart, each by its own worker."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from textsift.data.chain import aligned
from textsift.data.reader import explained, open_sources
from textsift.data.sources import Source, local
from textsift.data.table import FileOptions, Table

_SHARD_BYTES = 1 << 26


@dataclass(frozen=True)
class Shard:
    """A file, a folder of documents, or some row groups of a Parquet file."""

    paths: tuple[Path, ...]
    inside: PurePosixPath
    size: int
    """Roughly, in bytes."""
    row_groups: range | None = None
    first_row: int = 0
    columns: tuple[str, ...] = ()
    """If given, the order and spelling to read its columns in."""

    @property
    def name(self) -> str:
        return str(self.paths[0] / self.inside)

    def __call__(self, options: FileOptions) -> Table:
        with explained(self.name):
            sources = [local(path, self.inside) for path in self.paths]
        sources[0] = replace(sources[0], row_groups=self.row_groups)
        table = open_sources(self.name, sources, options)
        return aligned(table, self.name, list(self.columns)) if self.columns else table

    def identity(self) -> list[object]:
        """Differs once any of its files has been written to: no program can set a change time."""
        with explained(self.name):
            files = [file for path in self.paths for file in (path, *sorted(path.rglob("*")))]
            states = [os.stat(file) for file in files]
        return [self, [(own.st_size, own.st_mtime_ns, own.st_ctime_ns) for own in states]]


def _of_file(source: Source) -> list[Shard]:
    from textsift.data.formats.parquet import row_group_sizes

    assert source.path is not None
    whole = Shard((source.path,), source.inside, source.size())
    with explained(source.name):
        if source.path.is_dir() or source.head(4) != b"PAR1":
            return [whole]
    shards, first, first_row, rows, size = [], 0, 0, 0, 0
    sizes = row_group_sizes(source)
    for group, (own_rows, own_size) in enumerate(sizes, 1):
        rows, size = rows + own_rows, size + own_size
        if size >= _SHARD_BYTES or group == len(sizes):
            shards.append(
                replace(whole, size=size, row_groups=range(first, group), first_row=first_row)
            )
            first, first_row, size = group, rows, 0
    return shards or [whole]


def shards_of(sources: Sequence[Source]) -> list[Shard]:
    """None, unless all the sources are on disk."""
    paths = tuple(source.path for source in sources if source.path)
    if not paths or len(paths) < len(sources):
        return []
    if all(path.is_dir() for path in paths):
        return [Shard(paths, sources[0].inside, _SHARD_BYTES)]
    return [shard for source in sources for shard in _of_file(source)]

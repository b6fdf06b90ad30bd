"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from textsift.data.sources import Source
from textsift.data.table import Table
from textsift.errors import TextsiftError

_BATCH_ROWS, _BATCH_BYTES, _BUFFER_BYTES = 1 << 15, 1 << 24, 1 << 20


@contextmanager
def _opened(source: Source) -> Iterator[pq.ParquetFile]:
    try:
        with source.open() as file:
            readable = file if file.seekable() else pa.py_buffer(file.read())
            # Unbuffered, a row group is held whole, and one may hold all of a file's rows.
            yield pq.ParquetFile(readable, buffer_size=_BUFFER_BYTES, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise TextsiftError(f"{source.name} is not a whole Parquet file: {cause}") from None


def row_group_sizes(source: Source) -> list[tuple[int, int]]:
    """The rows and the unpacked bytes of each."""
    with _opened(source) as parquet:
        groups = map(parquet.metadata.row_group, range(parquet.num_row_groups))
        return [(group.num_rows, group.total_byte_size) for group in groups]


def read_parquet(source: Source) -> Table:
    with _opened(source) as parquet:
        schema = parquet.schema_arrow
    sizes = row_group_sizes(source)
    groups = [group for group in source.row_groups or range(len(sizes)) if sizes[group][0]]
    rows, size = (sum(sizes[group][part] for group in groups) for part in (0, 1))
    batch_rows = min(_BATCH_ROWS, _BATCH_BYTES * rows // max(size, 1) + 1)

    def batches() -> Iterator[pl.DataFrame]:
        if not rows:
            yield pl.DataFrame(schema.empty_table())
            return
        with _opened(source) as parquet:
            yield from map(pl.DataFrame, parquet.iter_batches(batch_rows, groups))

    return Table(source.name, schema.names, batches, {"format": "Parquet"})

"""Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from textsift.data.sources import Source
from textsift.data.table import Table
from textsift.errors import TextsiftError

_BATCH_ROWS = 1 << 15


@contextmanager
def _opened(source: Source) -> Iterator[pq.ParquetFile]:
    try:
        with source.open() as file:
            yield pq.ParquetFile(file if file.seekable() else pa.py_buffer(file.read()))
    except (pa.ArrowException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise TextsiftError(f"{source.name} is not a whole Parquet file: {cause}") from None


def read_parquet(source: Source) -> Table:
    with _opened(source) as parquet:
        schema, rows = parquet.schema_arrow, parquet.metadata.num_rows

    def batches() -> Iterator[pl.DataFrame]:
        if not rows:
            yield pl.DataFrame(schema.empty_table())
        with _opened(source) as parquet:
            yield from map(pl.DataFrame, parquet.iter_batches(_BATCH_ROWS))

    return Table(source.name, schema.names, batches, {"format": "Parquet"})

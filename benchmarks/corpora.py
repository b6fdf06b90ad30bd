"""The public corpora, as NAME/train.parquet and NAME/test.parquet under one folder."""

from pathlib import Path

import pyarrow.parquet as pq


def load(folder: Path, name: str, split: str) -> tuple[list[str], list]:
    """Texts, and for each a class, a number, or the names of its 0/1 columns that hold 1."""
    columns = pq.read_table(folder / name / f"{split}.parquet").to_pydict()
    texts = columns.pop("text")
    if len(columns) == 1:
        return texts, *columns.values()
    rows = zip(*columns.values(), strict=True)
    return texts, [[name for name, on in zip(columns, row, strict=True) if on] for row in rows]

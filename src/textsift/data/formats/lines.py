"""Text with a document a line: plain, or with fastText's `__label__` words."""

from collections.abc import Iterator

import polars as pl

from textsift.data.formats.decoding import TextFile
from textsift.data.table import Table

_LABEL = r"(?:^|\s+)__label__\S+"


def _lines(file: TextFile) -> Iterator[pl.DataFrame]:
    for lines in file.lines():
        yield pl.Series("text", lines, pl.Binary).cast(pl.String).to_frame()


def read_plain(file: TextFile) -> Table:
    found = {"format": "plain text", "encoding": file.encoding}
    return Table(file.name, ["text"], lambda: _lines(file), found)


def read_fasttext(file: TextFile) -> Table:
    line = pl.col("text")
    name = pl.element().str.strip_chars().str.strip_prefix("__label__").str.strip_suffix(",")
    labels = line.str.extract_all(_LABEL).list.eval(name)
    columns = {
        "text": line.str.replace_all(_LABEL, "").str.strip_chars(),
        "label": pl.when(labels.list.len() > 0).then(labels),
    }

    def batches() -> Iterator[pl.DataFrame]:
        return (frame.filter(line.str.contains(r"\S")).select(**columns) for frame in _lines(file))

    return Table(
        file.name, list(columns), batches, {"format": "fastText", "encoding": file.encoding}
    )

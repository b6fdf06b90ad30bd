"""Predictions, for a person to read."""

from collections.abc import Iterator

import polars as pl

from textsift.data.conll_output import TaggedColumns
from textsift.views.blocks import Block, Grid, cell

_ROWS_AT_ONCE = 200


def row_tables(frame: pl.DataFrame) -> Iterator[Block]:
    """One row is listed down the screen, so that any number of columns fits."""
    if len(frame) == 1:
        yield Grid.of(("", ""), zip(frame.columns, map(cell, frame.row(0)), strict=True), left=2)
        return
    for part in frame.iter_slices(_ROWS_AT_ONCE):
        yield Grid.of(
            frame.columns, (list(map(cell, row)) for row in part.rows()), left=frame.width
        )


def token_tables(frame: pl.DataFrame, tagged: TaggedColumns) -> Iterator[Block]:
    """A table for each sentence, with a line for each token."""
    added = frame.columns[frame.get_column_index(tagged.tags) :]
    names = [name for name in added if frame.schema[name].inner != pl.Struct]  # type: ignore[attr-defined]
    for tokens, row in zip(
        tagged.tokens_in(frame).to_list(), frame.select(names).rows(), strict=True
    ):
        lines = (list(map(cell, line)) for line in zip(tokens or (), *row, strict=True))
        yield Grid.of(("token", *names), lines, left=2)
        yield ""

"""Predictions, for a person to read."""

from collections.abc import Iterator

import polars as pl
from rich.console import RenderableType

from textsift.data.conll_output import TaggedColumns
from textsift.views.terminal import grid

_WIDEST_CELL = 200
_ROWS_AT_ONCE = 200


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4f}" if 1e-4 <= abs(value) < 1e6 else f"{value:.4g}"
    text = ", ".join(map(str, value)) or "(none)" if isinstance(value, list) else str(value)
    return (
        ""
        if value is None
        else text
        if len(text) <= _WIDEST_CELL
        else f"{text[: _WIDEST_CELL - 1]}…"
    )


def row_tables(frame: pl.DataFrame) -> Iterator[RenderableType]:
    """One row is listed down the screen, so that any number of columns fits."""
    if len(frame) == 1:
        yield grid(("", ""), zip(frame.columns, map(_cell, frame.row(0)), strict=True), left=2)
        return
    for part in frame.iter_slices(_ROWS_AT_ONCE):
        yield grid(frame.columns, (list(map(_cell, row)) for row in part.rows()), left=frame.width)


def token_tables(frame: pl.DataFrame, tagged: TaggedColumns) -> Iterator[RenderableType]:
    """A table for each sentence, with a line for each token."""
    added = frame.columns[frame.get_column_index(tagged.tags) :]
    names = [name for name in added if frame.schema[name].inner != pl.Struct]  # type: ignore[attr-defined]
    for tokens, row in zip(
        tagged.tokens_in(frame).to_list(), frame.select(names).rows(), strict=True
    ):
        lines = (list(map(_cell, line)) for line in zip(tokens or (), *row, strict=True))
        yield grid(("token", *names), lines, left=2)
        yield ""

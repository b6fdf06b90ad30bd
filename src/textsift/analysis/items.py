"""A dataset's items, as a person would look them up."""

from typing import Any

import numpy as np
import polars as pl

from textsift.arrays import Array, Integers
from textsift.data.dataset import Dataset
from textsift.data.frames import joined_text


def rows_of(dataset: Dataset, items: Integers) -> Integers:
    bounds = dataset.examples.inputs.bounds
    return items if bounds is None else np.searchsorted(bounds, items, side="right") - 1


def row_table(dataset: Dataset, rows: Integers) -> pl.DataFrame:
    """Each usable row's number in the data, from 1, its id if it has one, and its text."""
    frame = dataset.to_frame()[rows]
    inputs = dataset.examples.inputs
    layout = dataset.layout
    columns: dict[str, Any] = {"row": dataset.row_numbers[rows]}
    columns |= {"id": frame[layout.id]} if layout.id else {}
    if inputs.bounds is None:
        return pl.DataFrame({**columns, "text": joined_text(frame, layout.text or layout.features)})
    texts = [" ".join(inputs[row : row + 1].texts.strings()) for row in rows.tolist()]
    return pl.DataFrame({**columns, "text": pl.Series(texts, dtype=pl.String)})


def item_table(dataset: Dataset, items: Integers) -> pl.DataFrame:
    """That of their rows. A tagger's items also have the `token`, and its `place` from 1."""
    inputs, rows = dataset.examples.inputs, rows_of(dataset, items)
    table = row_table(dataset, rows)
    if inputs.bounds is None:
        return table
    tokens = pl.Series("token", inputs.texts[items].strings(), pl.String)
    return table.with_columns(tokens, place=items - inputs.bounds[rows] + 1)


def named(labels: tuple[Any, ...], answers: Array) -> list[Any]:
    """Answers or decisions, as classes, lists of labels or amounts."""
    if answers.ndim == 2:
        return [[labels[at] for at in np.flatnonzero(row == 1)] for row in answers]
    return [labels[at] for at in answers.tolist()] if labels else answers.tolist()

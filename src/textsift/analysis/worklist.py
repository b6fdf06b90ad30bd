"""Predictions for a person who is labelling: merged into their file, or sorted by doubt."""

import numpy as np
import polars as pl

from textsift.data.filling import fill_labels
from textsift.data.inputs import InputReader
from textsift.errors import TextsiftError, quoted
from textsift.model.model import Model

_SOURCES = pl.Series([None, "given", "model", "both"])


def filled(
    model: Model, reader: InputReader, frame: pl.DataFrame, labels: list[str], prefix: str
) -> pl.DataFrame:
    """`frame` has the input's columns and then the added ones, which rows with a label lose."""
    table, source, prediction = reader.table, f"{prefix}source", f"{prefix}prediction"
    if table.find(source):
        raise TextsiftError(
            f"{table.name} already has the column {quoted(source)}. Give the new columns a "
            "--prefix, such as --prefix label_."
        )
    found = fill_labels(
        frame.select(labels).get_columns(),
        frame[prediction],
        model.labels,
        reader.has_input(frame).to_numpy(),
        table.decimal_commas,
    )
    added = [name for name in frame.columns if name not in (*table.columns, prediction)]
    return frame.select(table.columns).with_columns(
        *found.columns,
        _SOURCES.gather(found.given + 2 * found.added).alias(source),
        *(pl.when(pl.Series(found.added)).then(frame[name]).alias(name) for name in added),
    )


def by_uncertainty(reader: InputReader, frame: pl.DataFrame, prefix: str) -> pl.DataFrame:
    """The least confident first. Rows that have a label, or nothing to label, come last."""
    confidence = frame[f"{prefix}confidence"]
    if confidence.dtype == pl.List:
        confidence = confidence.list.min()
    else:
        confidence = confidence.set(~reader.has_input(frame), None)
    return frame[np.argsort(confidence.fill_null(2).to_numpy(), kind="stable")]

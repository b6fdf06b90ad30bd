"""Numeric and categorical columns as inputs."""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from textsift.arrays import Floats, Keys
from textsift.data import values
from textsift.data.examples import Columns, Layout
from textsift.data.frames import as_strings
from textsift.data.table import likeness
from textsift.errors import TextsiftError, counted, notify, quoted

_MISSING = r"(?i)^\s*(nan|#?n/?a|null)\s*$"


def _numeric_cells(column: pl.Series) -> pl.Series:
    """With null for what R, pandas and Excel write in place of a number."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    cells = values.cleaned(as_strings(column))
    return cells.set(cells.str.contains(_MISSING).fill_null(False), None)


def holds_numbers(column: pl.Series) -> bool:
    """Whether most cells are numbers, so that the others are slips. 007 is a code."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    cells = _numeric_cells(column).drop_nulls()
    if not len(cells):
        raise TextsiftError(f"The feature column {quoted(column.name)} is blank. Leave it out.")
    padded = cells.str.contains(r"^\s*0\d+\s*$").any()
    return not padded and values.look_like_numbers(cells).sum() > len(cells) / 2


def _numbers(column: pl.Series, decimal_commas: bool, first_row: int) -> Floats:
    remedy = "Correct it or leave it blank. If the column holds categories, train with --category."
    return values.amounts(_numeric_cells(column), "feature", decimal_commas, remedy, first_row)


def _levels(column: pl.Series, name: str, place: int, names: dict[int, str]) -> Keys:
    """Categories that differ only in case, surrounding space or a final .0 are the same."""
    distinct, positions = values.encode(values.cleaned(as_strings(column)))
    keys = np.zeros(len(distinct) + 1, np.uint64)
    counts = np.bincount(positions + 1, minlength=len(keys))[1:]
    for number in np.argsort(counts, kind="stable"):
        identity = f"{place} {likeness(distinct[number])}".encode()
        key = keys[number] = int.from_bytes(hashlib.blake2b(identity, digest_size=8).digest()) | 2
        names[key] = " ".join(f"{name}={distinct[number].strip()}".splitlines())
    return keys[positions]


def read_columns(
    frame: pl.DataFrame,
    layout: Layout,
    found: Sequence[str],
    decimal_commas: bool,
    first_row: int = 0,
) -> Columns | None:
    """`found` are the frame's names for the layout's features."""
    if not found:
        return None
    count = len(layout.numbers)
    numbers = np.empty((len(frame), count))
    levels, names = np.empty((len(frame), len(layout.categories)), np.uint64), dict[int, str]()
    for place, name in enumerate(found[:count]):
        numbers[:, place] = _numbers(frame[name], decimal_commas, first_row)
    for place, name in enumerate(found[count:]):
        levels[:, place] = _levels(frame[name], layout.categories[place], place, names)
    return Columns(layout.numbers, numbers, levels, names)


def notify_blanks(columns: Columns | None) -> None:
    if columns is None:
        return
    for name, blanks in zip(
        columns.number_names, np.isnan(columns.numbers).sum(axis=0), strict=True
    ):
        if blanks:
            notify(
                f"{quoted(name)} is blank in {counted(int(blanks), 'row')}, "
                "where it is taken to have its mean in training (0 for naive Bayes)."
            )

"""Numeric and categorical columns as inputs."""

import hashlib
import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from textsift.arrays import Floats, Keys
from textsift.data import values
from textsift.data.examples import Columns, Layout
from textsift.data.frames import as_strings
from textsift.data.label_names import likeness
from textsift.errors import TextsiftError, counted, notify, quoted

_MISSING = r"(?i)^\s*(nan|#?n/?a|null|[-?.])\s*$"
_TRUTHS = {"true": "1", "false": "0"}
_CODES = 0.02
"""With this share of cells like 007, a column holds codes."""


def _numeric_cells(column: pl.Series) -> pl.Series:
    """With null for what people and programs write in place of a number."""
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column.cast(pl.Float64).fill_nan(None)
    cells = values.cleaned(as_strings(column))
    return cells.set(cells.str.contains(_MISSING).fill_null(False), None)


def holds_numbers(column: pl.Series) -> bool:
    """Whether most cells are numbers, so that the others are slips."""
    name, cells = quoted(column.name), _numeric_cells(column).drop_nulls()
    if not len(cells):
        raise TextsiftError(f"The feature column {name} is blank. Leave it out.")
    if cells.dtype != pl.String or column.dtype in (pl.Categorical, pl.Enum):
        return cells.dtype != pl.String and column.dtype != pl.Boolean
    numbers = values.look_like_numbers(cells).sum() > len(cells) / 2
    if numbers and cells.str.contains(r"^\s*0\d+\s*$").sum() <= _CODES * len(cells):
        return True
    with_digits = cells.filter(cells.str.contains(r"^\W*\d"))
    if len(with_digits) > len(cells) / 2 and cells.n_unique() > len(cells) / 5:
        raise TextsiftError(
            f"The feature column {name} holds values such as {quoted(with_digits[0])}, "
            "which are no plain numbers. Save them as numbers, or give --category to take each "
            "as a name."
        )
    if numbers:
        notify(f"Reading {name} as categories, since its numbers have leading zeros.")
    return False


def _numbers(column: pl.Series, decimal_commas: bool, first_row: int) -> Floats:
    remedy = "Correct it or leave it blank. If the column holds categories, train with --category."
    return values.amounts(_numeric_cells(column), "feature", decimal_commas, remedy, first_row)


def _levels(column: pl.Series, name: str, place: int, names: dict[int, str]) -> Keys:
    """Categories that differ only in case, space, leading zeros or a final .0 are the same."""
    distinct, positions = values.encode(values.cleaned(as_strings(column)))
    keys = np.zeros(len(distinct) + 1, np.uint64)
    counts = np.bincount(positions + 1, minlength=len(keys))[1:]
    for number in np.argsort(counts, kind="stable"):
        alike = re.sub(r"^0+(?=\d+$)", "", likeness(distinct[number]))
        identity = f"{place} {_TRUTHS.get(alike, alike)}".encode()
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
    levels = np.empty((len(frame), len(layout.categories)), np.uint64)
    names = dict[int, str]()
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

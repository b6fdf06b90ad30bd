"""What the cells of a label column can hold: yes or no, a number, a list, or a class."""

import ast
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from textsift.arrays import Array, Floats, Integers
from textsift.data.frames import as_strings
from textsift.data.table import plain
from textsift.errors import TextsiftError, quoted

YES, NO, BLANK = 1, 0, -1

_FLAGS = {
    **dict.fromkeys(("1.0", "true", "yes", "y", "x", "✓", "✔"), YES),
    **dict.fromkeys(("0.0", "false", "no", "n"), NO),
    "": BLANK,
}
_NUMBER = r"^[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?$"
_NOT_A_NUMBER = r"(?i)^([-+]?(nan|inf|infinity)|#?n/?a|null|none|[-?.])$"
_LIST_SEPARATORS = ";|\n,"


def cleaned(column: pl.Series) -> pl.Series:
    """A label column with blank strings as nulls, and with one of few types."""
    if column.dtype in (pl.List, pl.Array):
        return column.cast(pl.List(column.dtype.inner))  # type: ignore[attr-defined]
    if column.dtype.is_decimal():
        return column.cast(pl.Float64)
    if column.dtype.is_numeric() or column.dtype == pl.Boolean:
        return column
    strings = as_strings(column)
    blank = ~strings.str.contains(r"\S")
    return strings.set(blank, None) if blank.any() else strings


def encode(column: pl.Series) -> tuple[list[Any], Integers]:
    """The distinct values, sorted, and each row's position among them, or -1 for none."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    distinct = column.drop_nulls().unique().sort()
    if not len(distinct):
        return [], np.full(len(column), -1)
    if column.dtype == pl.String:
        positions = column.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    else:
        positions = column.replace_strict(distinct, pl.Series(np.arange(len(distinct))), default=-1)
    return distinct.to_list(), positions.to_numpy()


def _spelling(value: object) -> str:
    """One spelling for 1, 1.00, 1,0 and 1e0."""
    text = plain(value)
    return str(float(text.replace(",", "."))) if re.match(_NUMBER, text) else text


def flags(column: pl.Series) -> Array | None:
    """YES, NO or BLANK for each row, if that is all that the column holds."""
    if column.dtype == pl.List or column.head(1000).n_unique() > 3 * len(_FLAGS):
        return None
    values, positions = encode(column)
    meanings = [_FLAGS.get(_spelling(value)) for value in values]
    return None if None in meanings else np.array([*meanings, BLANK], np.int8)[positions]


def is_numeric(column: pl.Series) -> bool:
    """Whether it holds numbers, perhaps with a few placeholders or slips among them."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    strings = column.drop_nulls().unique().str.strip_chars()
    numbers = strings.filter(~strings.str.contains(_NOT_A_NUMBER)).str.contains(_NUMBER)
    fractions = strings.str.contains(r"^[-+]?\d*\.\d+$").any()
    return numbers.sum() > (0.5 if fractions else 0.9) * len(numbers)


def numbers(column: pl.Series) -> pl.Series:
    """Null where a cell is blank, and NaN where it is no number. A comma is a decimal point."""
    if column.dtype != pl.String:
        return column.cast(pl.Float64)
    strings = column.str.strip_chars().str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
    parsed = strings.cast(pl.Float64, strict=False)
    return parsed.set(parsed.is_null() & column.is_not_null(), float("nan"))


def amounts(column: pl.Series, role: str, decimal_commas: bool) -> Floats:
    """Finite numbers, with NaN for a blank."""
    if column.dtype == pl.List:
        raise TextsiftError(f"The {role} column {quoted(column.name)} holds lists, not numbers.")
    if column.dtype == pl.String and not decimal_commas:
        commas = column.filter(column.str.contains(",", literal=True)).str.strip_chars()
        if len(commas) and commas.str.contains(r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$").all():
            raise TextsiftError(
                f"In the column {quoted(column.name)}, the comma in {quoted(commas[0])} could mark "
                "thousands or decimals. Save the numbers without commas."
            )
    parsed = numbers(column)
    if (wrong := (parsed.is_nan() | (parsed.abs() > 1e150)).fill_null(False)).any():
        row = wrong.arg_true()[0]
        raise TextsiftError(
            f"The {role} column {quoted(column.name)} holds {quoted(column[row])} in row "
            f"{row + 1:,}, which is not a finite number. Correct it, or leave it blank to "
            "skip the row."
        )
    return parsed.to_numpy()


def _literal_list(cell: str) -> list[str] | None:
    """From "['a', 'b']", as pandas saves a list."""
    if re.fullmatch(r"\[[^\[\]]*\]", cell := cell.strip()) and len(cell) < 100_000:
        with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
            # NumPy leaves out the commas, and Python would join the neighbours.
            return [str(item) for item in ast.literal_eval(re.sub(r"'\s+'", "', '", cell))]
        return cell[1:-1].replace(",", " ").split() if re.fullmatch(r"[][\d\s]*", cell) else None
    return None


def split_cells(column: pl.Series) -> pl.Series:
    """Read each cell as a list, at the first of the usual separators that the column has."""
    cells, positions = encode(as_strings(column))
    lists = [_literal_list(cell) for cell in cells]
    if None in lists:
        separator = next(
            (mark for mark in _LIST_SEPARATORS if any(mark in cell for cell in cells)), ";"
        )
        lists = [[part.strip() for part in cell.split(separator) if part.strip()] for cell in cells]
    return pl.Series(column.name, [*lists, None], pl.List(pl.String)).gather(positions)


def holds_lists(column: pl.Series) -> bool | None:
    """Whether cells such as "a; b" list labels, or are classes that hold a separator.

    Labels turn up again in other company, and in other places. None if that does not settle it.
    """
    counts = column.drop_nulls().value_counts(name="\0count").sort(column.name)
    cells = counts[column.name]
    if len(cells) and all(_literal_list(cell) is not None for cell in cells):
        return True
    if not cells.str.contains(f"[{_LIST_SEPARATORS}]").any():
        return False
    lists = [tuple(map(plain, parts)) for parts in split_cells(cells).to_list()]
    company = Counter(part for parts in set(lists) for part in set(parts))
    several = [
        (parts, rows) for parts, rows in zip(lists, counts["\0count"], strict=True) if parts[1:]
    ]
    recurring = sum(rows * (company[part] > 1) for parts, rows in several for part in parts)
    if not recurring:
        return False
    places = {(part, place) for parts in lists for place, part in enumerate(parts)}
    moves = len(places) > len(company)
    return (moves and recurring >= 0.6 * sum(rows * len(parts) for parts, rows in several)) or None

"""What the cells of a label column can hold: yes or no, a number, or a class."""

import re
from typing import Any

import numpy as np
import polars as pl

from textsift.arrays import Array, Floats, Integers
from textsift.data.frames import as_strings
from textsift.data.label_names import plain
from textsift.errors import RowError, TextsiftError, quoted

YES, NO, BLANK = 1, 0, -1

_FLAGS = {
    **dict.fromkeys(("1.0", "true", "yes", "y", "x", "✓", "✔"), YES),
    **dict.fromkeys(("0.0", "false", "no", "n"), NO),
    # Excel translates TRUE and FALSE, and R writes a blank as NA.
    **dict.fromkeys(("wahr", "vrai", "verdadero", "ja", "oui", "sí", "да", "是"), YES),
    **dict.fromkeys(("falsch", "faux", "falso", "nein", "non", "нет", "否"), NO),
    **dict.fromkeys(("", "na", "n/a", "#n/a", "nan", "null"), BLANK),
}
_NUMBER = r"^[-+]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?$"
_THOUSANDS = (r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$", r"^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$")
_NOT_A_NUMBER = r"(?i)^([-+]?(nan|inf|infinity)|#?n/?a|null|none|[-?.])$"
_LARGEST_AMOUNT = 1e150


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


def _bare(strings: pl.Series) -> pl.Series:
    """Without the space, currency or percent sign that a spreadsheet may have saved."""
    strings = strings.str.replace("\N{MINUS SIGN}", "-")
    return strings.str.replace_all(r"^[\s$€£¥]+|[\s%€]+$|[\u00a0\u202f]", "")


def look_like_numbers(strings: pl.Series) -> pl.Series:
    return _bare(strings).str.contains("|".join([_NUMBER, *_THOUSANDS]))


def is_numeric(column: pl.Series) -> bool:
    """Whether it holds numbers, perhaps with a few placeholders or slips among them."""
    if column.dtype != pl.String:
        return column.dtype.is_numeric()
    strings = _bare(column.drop_nulls().unique())
    numbers = look_like_numbers(strings.filter(~strings.str.contains(_NOT_A_NUMBER)))
    fractions = strings.str.contains(r"^[-+]?\d*\.\d+$").any()
    return numbers.sum() > (0.5 if fractions else 0.9) * len(numbers)


def numbers(column: pl.Series) -> pl.Series:
    """Null where a cell is blank, and NaN where it is no number. A comma is a decimal point."""
    if column.dtype != pl.String:
        return column.cast(pl.Float64)
    parsed = _bare(column).str.replace(",", ".").cast(pl.Float64, strict=False)
    return parsed.set(parsed.is_null() & column.is_not_null(), float("nan"))


def first_wrong(
    column: pl.Series, role: str, wrong: pl.Series, remedy: str, first_row: int = 0
) -> RowError:
    row = wrong.arg_true()[0]
    cell = f"The {role} column {quoted(column.name)} holds {quoted(column[row])} in "
    return RowError(cell, first_row + row, remedy)


def _ungrouped(column: pl.Series, decimal_commas: bool) -> pl.Series:
    """Without marks for thousands. The column's other cells tell what 1,234 or 1.234 means."""
    cells = _bare(column)
    marked = cells.filter(cells.str.contains(r"[.,]"))
    by_commas, by_points = (marked.str.contains(pattern) for pattern in _THOUSANDS)
    unclear = marked.str.contains(r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$")
    commas = marked.str.contains(",", literal=True)
    point_decimals = (~unclear & (by_commas | ~commas & ~by_points)).any()
    comma_decimals = (~unclear & (by_points | commas & ~by_commas)).any()
    if point_decimals == comma_decimals:
        doubtful = marked.filter(unclear & (commas != (decimal_commas and not point_decimals)))
        if len(doubtful):
            raise TextsiftError(
                f"In the column {quoted(column.name)}, {quoted(doubtful[-1])} could "
                "have a mark for thousands or for decimals. "
                "Save the numbers with no mark for thousands, and with "
                + ("a decimal comma." if decimal_commas else "a decimal point.")
            )
        return column
    grouped = cells.str.contains(_THOUSANDS[comma_decimals]).fill_null(False)
    return cells.str.replace_all(",."[comma_decimals], "", literal=True).zip_with(grouped, column)


def amounts(
    column: pl.Series,
    role: str,
    decimal_commas: bool,
    remedy: str = "Correct it, or leave it blank to skip the row.",
    first_row: int = 0,
) -> Floats:
    """Finite numbers, with NaN for a blank."""
    if column.dtype == pl.List:
        raise TextsiftError(f"The {role} column {quoted(column.name)} holds lists, not numbers.")
    parsed = numbers(_ungrouped(column, decimal_commas) if column.dtype == pl.String else column)
    if (wrong := (parsed.is_nan() | (parsed.abs() > _LARGEST_AMOUNT)).fill_null(False)).any():
        remedy = f", which is not a usable number. {remedy}"
        raise first_wrong(column, role, wrong, remedy, first_row)
    return parsed.to_numpy()

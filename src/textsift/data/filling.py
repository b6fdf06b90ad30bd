"""Writes answers into the blank cells of a file's label columns, in the file's own manner."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from textsift.arrays import Mask
from textsift.data import values
from textsift.data.examples import Label
from textsift.data.label_names import plain
from textsift.data.lists import SEPARATORS


@dataclass(frozen=True)
class Filled:
    columns: list[pl.Series]
    given: Mask
    """The rows that had some label."""
    added: Mask
    """Those that got some."""


def _blank(column: pl.Series) -> Mask:
    cells = values.cleaned(column)
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null().to_numpy()


def _merged(column: pl.Series, new: pl.Series, blank: Mask) -> pl.Series:
    """In the column's own type, if the new values fit it."""
    kind = new.dtype if column.dtype == pl.Null else column.dtype
    fitted = new.cast(kind, strict=False)
    if (
        kind in (pl.Categorical, pl.Enum)
        or fitted.null_count() > new.null_count()
        or (kind.is_integer() and new.dtype.is_float())
    ):
        kind = pl.Float64() if kind.is_numeric() and new.dtype.is_numeric() else pl.String()
    return new.cast(kind).zip_with(pl.Series(blank), column.cast(kind)).alias(column.name)


def _one_column(column: pl.Series, answers: pl.Series, decimal_commas: bool) -> pl.Series:
    written = column.drop_nulls()
    if column.dtype == pl.List and answers.dtype != pl.List:
        return pl.select(pl.concat_list(answers)).to_series()
    if answers.dtype.is_float() and column.dtype == pl.String:
        digits = pl.Series(
            [None if value is None else f"{value:.6g}" for value in answers], dtype=pl.String
        )
        return (
            digits.str.replace(".", ",", literal=True)
            if decimal_commas or written.str.contains(r"^\d+,\d+$").any()
            else digits
        )
    if answers.dtype != pl.List or column.dtype in (pl.List, pl.Null):
        return answers
    written = written.cast(pl.String)
    if written.str.starts_with("[").any():
        return pl.Series([str(labels) for labels in answers.to_list()], dtype=pl.String)
    separator = next(
        (mark for mark in SEPARATORS if written.str.contains(mark, literal=True).any()), ";"
    )
    separator = next(iter(written.str.extract(rf"( ?[{separator}] ?)").drop_nulls()), separator)
    return answers.cast(pl.List(pl.String)).list.join(separator)


def _flags(
    columns: list[pl.Series], answers: pl.Series, labels: list[Label], has_text: Mask
) -> Filled:
    """A column that never says no is blank for no, in the rows that have been coded."""
    meanings = [values.flags(values.cleaned(column)) for column in columns]
    words: dict[int, Counter[Any]] = {values.YES: Counter(), values.NO: Counter()}
    for column, own in zip(columns, meanings, strict=True):
        for meaning, counts in words.items():
            counts.update(column.filter(own == meaning) if own is not None else ())
    yes, no = (next(iter(counts.most_common(1)), (None,))[0] for counts in words.values())
    yes, no = (
        (1, 0)
        if yes is None and no is None
        else (yes if yes is not None else True if no is False else 1, no)
    )
    blanks = [_blank(column) for column in columns]
    given = ~np.logical_and.reduce(blanks)
    added = np.zeros(len(has_text), np.bool_)
    filled = []
    by_name = {plain(label): label for label in labels}
    for column, own, blank in zip(columns, meanings, blanks, strict=True):
        blank = blank & has_text & (~given | (own is not None and bool((own == values.NO).any())))
        applies = answers.list.contains(by_name[plain(column.name)])
        filled.append(
            _merged(column, pl.Series([no, yes], strict=False).gather(applies.cast(pl.Int8)), blank)
        )
        added |= blank
    return Filled(filled, given, added)


def _codes(columns: list[pl.Series], answers: pl.Series, blank: Mask) -> list[pl.Series]:
    """A label in each of Code1, Code2 and so on, with more columns if a row needs them."""
    most = int(answers.filter(blank).list.len().to_numpy().max(initial=0))
    stem = columns[-1].name.rstrip("0123456789")
    more = [
        pl.Series(f"{stem}{number}", [None] * len(blank))
        for number in range(len(columns) + 1, most + 1)
    ]
    return [
        _merged(column, answers.list.get(at, null_on_oob=True), blank)
        for at, column in enumerate([*columns, *more])
    ]


def fill_labels(
    columns: list[pl.Series],
    answers: pl.Series,
    labels: list[Label],
    has_text: Mask,
    decimal_commas: bool,
) -> Filled:
    """A row with no text stays blank."""
    headings = {plain(column.name) for column in columns}
    if answers.dtype == pl.List and headings <= set(map(plain, labels)):
        return _flags(columns, answers, labels, has_text)
    given = ~np.logical_and.reduce([_blank(column) for column in columns])
    blank = ~given & has_text
    if len(columns) > 1:
        return Filled(_codes(columns, answers, blank), given, blank)
    written = _one_column(columns[0], answers, decimal_commas)
    return Filled([_merged(columns[0], written, blank)], given, blank)

"""Tells from the label columns what kind of answer is wanted."""

from collections.abc import Sequence

import polars as pl

from textsift.data import names, values
from textsift.data.lists import SEPARATORS, holds_lists, split_cells
from textsift.errors import TextsiftError, quoted

_LEVELS_THAT_ARE_CLASSES = 3
_SAMPLE_ROWS = 100_000


def _ambiguous(column: pl.Series, pattern: str, alternative: str, task: str) -> TextsiftError:
    example = column.filter(column.str.contains(pattern))[0]
    return TextsiftError(
        f"In the column {quoted(column.name)}, {quoted(example)} could be {alternative} or a list "
        f"of labels. Give --task {task} or --task multilabel."
    )


def _commas_could_join_codes(cells: pl.Series) -> bool:
    """Whether "3,12" could be two codes. Codes have no sign or leading zero, and recur."""
    commas = cells.str.contains(",", literal=True)
    if not commas.any() or names.is_named(cells.name, names.AMOUNTS):
        return False
    if names.is_named(cells.name, names.CLASSES) and names.words_in(cells.name)[-1] != "sentiment":
        return True
    return (
        not (commas.all() or cells.str.contains(r"^\s*-|,0|\.").any())
        and holds_lists(cells) is not False
    )


def _task_of_numbers(column: pl.Series) -> str:
    cells = column.drop_nulls()
    if cells.dtype == pl.String and _commas_could_join_codes(cells):
        raise _ambiguous(cells, ",", "a number", "regression")
    numbers = values.numbers(cells).drop_nans()
    if not len(numbers) or (numbers % 1 != 0).any():
        return "regression"
    most_classes: float = _LEVELS_THAT_ARE_CLASSES
    if names.is_named(column.name, names.CLASSES):
        most_classes = max(len(cells) / 3, 10)
    padded = cells.dtype == pl.String and cells.str.contains(r"^\s*0\d").any()
    if padded or numbers.n_unique() <= most_classes:
        return "multiclass"
    lowest, highest = numbers.sort()[[0, -1]]
    raise TextsiftError(
        f"The column {quoted(column.name)} holds whole numbers from {lowest:g} to {highest:g}, "
        "which could be classes or amounts. Give --task multiclass or --task regression."
    )


def infer_task(columns: Sequence[pl.Series], literal: bool) -> str:
    """With `literal`, values are what their types say. Two classes are "multiclass" as yet."""
    column = columns[0]
    if len(columns) > 1 or (literal and column.dtype == pl.List):
        return "multilabel"
    if literal:
        return "regression" if column.dtype.is_float() else "multiclass"
    if len(column) > _SAMPLE_ROWS:  # Every value once, and a sample for how common each is.
        column = column.sample(_SAMPLE_ROWS, seed=0).append(column.unique())
    listed = column.dtype == pl.String and column.str.contains(r"[;|]|,\d{0,2},").any()
    if values.is_numeric(column) and not listed:
        return _task_of_numbers(column)
    if column.dtype == pl.String:
        lists = holds_lists(column)
        if lists is None:
            raise _ambiguous(column, f"[{SEPARATORS}]", "one class", "multiclass")
        column = split_cells(column) if lists else column
    several = column.dtype == pl.List and (column.list.len() > 1).any()
    return "multilabel" if several else "multiclass"

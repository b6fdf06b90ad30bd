"""Label columns to labels and answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from textsift import limits
from textsift.arrays import Array, Integers, Mask
from textsift.data import values
from textsift.data.examples import Label
from textsift.data.label_names import likeness
from textsift.data.lists import all_bracketed, split_cells
from textsift.errors import RowError, TextsiftError, counted, listed, notify, quoted

_MOST_REPEATS = 0.15


@dataclass(frozen=True)
class Labelled:
    """The fields are as in `Examples`. `given` marks the rows that have an answer."""

    task: str
    labels: tuple[Label, ...]
    answers: Array
    given: Mask
    exhaustive: bool = True

    def counts(self) -> dict[Label, int]:
        if not self.labels:
            return {}
        if self.answers.ndim == 2:
            counts = (self.answers == values.YES).sum(axis=0)
        else:
            counts = np.bincount(self.answers, minlength=len(self.labels))
        return dict(zip(self.labels, counts.tolist(), strict=True))

    def only(self, rows: Mask, wanted: Mask) -> "Labelled":
        """These rows, with those of the wanted labels that they have or have a column for."""
        kept = (
            self
            if rows.all()
            else replace(self, answers=self.answers[rows], given=self.given[rows])
        )
        if self.exhaustive:
            wanted = wanted & np.array(list(kept.counts().values()), np.bool_)
        if wanted.all():
            return kept
        several = kept.answers.ndim == 2
        answers = kept.answers[:, wanted] if several else (np.cumsum(wanted) - 1)[kept.answers]
        return replace(kept, labels=tuple(compress(self.labels, wanted)), answers=answers)


def _classes(column: pl.Series, merge: bool) -> tuple[tuple[Label, ...], Integers]:
    """With `merge`, spellings that differ only in case or space become the commonest of them."""
    labels, positions = values.encode(column)
    if len(labels) > limits.LABELS:
        raise TextsiftError(
            f"The column {quoted(column.name)} has {len(labels):,} different labels, over the "
            f"limit of {limits.LABELS:,}. Check --label, or give --task regression for numbers."
        )
    if not merge or column.dtype != pl.String:
        return tuple(labels), positions
    spellings: dict[str, dict[str, int]] = {}
    for label, count in zip(labels, np.bincount(positions + 1)[1:], strict=True):
        counts = spellings.setdefault(likeness(label), {})
        counts[label.strip()] = counts.get(label.strip(), 0) + count
    chosen = {key: max(counts, key=counts.__getitem__) for key, counts in spellings.items()}
    merged = {label: chosen[likeness(label)] for label in labels}
    if changed := [f"{quoted(old)} as {quoted(new)}" for old, new in merged.items() if old != new]:
        more = f", and {len(changed) - 5:,} more" if changed[5:] else ""
        notify(f"Labels differ only in how they are written: read {', '.join(changed[:5])}{more}.")
    final = {label: position for position, label in enumerate(sorted(chosen.values()))}
    return tuple(final), np.array([*(final[merged[label]] for label in labels), -1])[positions]


def _single(columns: Sequence[pl.Series], task: str) -> pl.Series:
    column = columns[0]
    if len(columns) > 1:
        raise TextsiftError(
            f"The task {task} takes one label column, not {listed(part.name for part in columns)}. "
            "Choose one with --label."
        )
    if column.dtype == pl.String and all_bracketed(column):
        column = split_cells(column)
    if column.dtype != pl.List:
        return column
    if (several := (column.list.len() > 1).fill_null(False)).any():
        raise RowError(
            "There are several labels in ",
            several.arg_true()[0],
            f", but the task is {task}. Leave one label a row, or train with --task multilabel.",
        )
    return values.cleaned(column.list.first())


def check_size(rows: int, labels: int) -> None:
    if rows * labels > limits.ROWS_TIMES_LABELS:
        raise TextsiftError(
            f"{rows:,} rows times {labels:,} labels is over the limit of "
            f"{limits.ROWS_TIMES_LABELS:,}. Give --stream, or fewer labels with --keep-label."
        )


def _from_flags(columns: Sequence[pl.Series], flags: list[Any]) -> Labelled:
    order = sorted(range(len(columns)), key=lambda position: columns[position].name)
    answers = np.stack([flags[position] for position in order], axis=1)
    given = (answers != values.BLANK).any(axis=1)
    says_no = (answers == values.NO).any(axis=0)
    answers[:, ~says_no] = np.maximum(answers[:, ~says_no], values.NO)
    labels = tuple(columns[position].name for position in order)
    return Labelled("multilabel", labels, answers, given, exhaustive=False)


def _from_lists(columns: Sequence[pl.Series], merge: bool) -> Labelled:
    rows, names_in_rows = [], []
    for column in columns:
        if column.dtype.is_float() and (column.drop_nans() % 1 == 0).all():
            column = column.fill_nan(None).cast(pl.Int64)  # Whole codes that a blank made floats.
        if column.dtype != pl.List and len(columns) == 1:
            column = split_cells(column)
        elif column.dtype == pl.String and column is not columns[0] and (column == "NA").any():
            notify(f"Read 'NA' in the column {quoted(column.name)} as blank, as R writes it.")
            column = column.set(column.eq_missing("NA"), None)
        is_list = column.dtype == pl.List
        lengths = column.list.len().fill_null(0).to_numpy() if is_list else 1
        rows.append(np.repeat(np.arange(len(column)), lengths))
        names_in_rows.append(
            values.cleaned(column.filter(column.list.len() > 0).explode() if is_list else column)
        )
    frames = [part.to_frame(columns[0].name) for part in names_in_rows]
    labels, positions = _classes(pl.concat(frames, how="vertical_relaxed").to_series(), merge)
    check_size(len(columns[0]), len(labels))
    answers = np.zeros((len(columns[0]), len(labels)), np.int8)
    answers[np.concatenate(rows)[positions >= 0], positions[positions >= 0]] = values.YES
    if len(columns) > 1 and answers.sum() < (1 - _MOST_REPEATS) * np.count_nonzero(positions >= 0):
        raise TextsiftError(
            f"The columns {listed((column.name for column in columns), most=4)} often hold the "
            f"same value in one row, so {listed(labels, most=4)} look like answers, not lists of "
            "labels. Write 1 and 0 in them, or choose one column with --label."
        )
    written = [
        (column.fill_nan(None) if column.dtype.is_float() else column).is_not_null()
        for column in columns
    ]
    return Labelled(
        "multilabel", labels, answers, np.logical_or.reduce([part.to_numpy() for part in written])
    )


def _several(
    columns: Sequence[pl.Series], merge: bool, has_text: Mask, blank_rows: str | None
) -> Labelled:
    flags = [values.flags(column) for column in columns]
    flagged = [part for part in flags if part is not None and (part != values.BLANK).any()]
    if all(part is not None for part in flags) and (flagged or columns[1:]):
        labelled = _from_flags(columns, flags)
        if any((part == values.NO).any() for part in flagged):
            return labelled
    elif len(flagged) > len(columns) / 2:
        odd = next(column for column, part in zip(columns, flags, strict=True) if part is None)
        cell = next(
            cell for cell in odd.drop_nulls().unique() if values.flags(pl.Series([cell])) is None
        )
        raise TextsiftError(
            f"The label column {quoted(odd.name)} holds {quoted(cell)}, but the others hold only "
            "yes or no. Write 1, 0, yes, no, true, false or x, or leave the cell blank."
        )
    else:
        labelled = _from_lists(columns, merge)
    blank = np.flatnonzero(has_text & ~labelled.given)
    if len(blank) and blank_rows is None:
        raise RowError(
            f"Every label cell is blank in {counted(len(blank), 'row')}, first in ",
            int(blank[0]),
            ". Give --blank-rows skip if they are not labelled yet, or --blank-rows none if no "
            "label applies.",
        )
    return replace(labelled, given=labelled.given | (blank_rows == "none"))


def read_labels(
    columns: Sequence[pl.Series],
    task: str,
    has_text: Mask,
    *,
    merge: bool,
    decimal_commas: bool,
    blank_rows: str | None,
) -> Labelled:
    if task == "multilabel":
        return _several(columns, merge, has_text, blank_rows)
    column = _single(columns, task)
    if task == "regression":
        amounts = values.amounts(column, "label", decimal_commas)
        return Labelled(task, (), amounts, ~np.isnan(amounts))
    labels, positions = _classes(column, merge)
    return Labelled(task, labels, positions, positions >= 0)

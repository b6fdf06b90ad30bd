"""A table, with the role of each column settled."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data import values
from textsift.data.dates import read_dates
from textsift.data.examples import Examples, Inputs, Label, Layout
from textsift.data.frames import joined_text
from textsift.data.labels import Labelled
from textsift.data.table import Table
from textsift.errors import RowError, TextsiftError, counted, listed, notify, quoted

TASK_NAMES = ("binary", "multiclass", "multilabel", "regression", "tagging")


def _reasons(skipped: Mapping[str, int], noun: str) -> str:
    return ", ".join(f"{counted(count, noun)} with {why}" for why, count in skipped.items())


def notify_skipped(name: str, skipped: Mapping[str, int], noun: str = "row") -> None:
    if skipped:
        notify(f"{name}: skipped {_reasons(skipped, noun)}.")


class NoUsableRowsError(TextsiftError):
    def __init__(self, name: str, skipped: dict[str, int], noun: str) -> None:
        super().__init__(name, skipped, noun)
        self.skipped = skipped

    def __str__(self) -> str:
        name, skipped, noun = self.args
        return f"{name} has no usable rows: {_reasons(skipped, noun)}. Check --text and --label."


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns and labels. The rest is inferred."""

    text: Sequence[str] = ()
    label: Sequence[str] = ()
    feature: Sequence[str] = ()
    category: Sequence[str] = ()
    id: str | None = None
    task: str | None = None
    keep_label: Sequence[Label] = ()
    drop_label: Sequence[Label] = ()
    weight: str | None = None
    group: str | None = None
    date: str | None = None
    blank_rows: str | None = None

    def __post_init__(self) -> None:
        for option, value, choices in (
            ("--task", self.task, TASK_NAMES),
            ("--blank-rows", self.blank_rows, ("skip", "none")),
        ):
            if value is not None and value not in choices:
                raise TextsiftError(
                    f"{option} cannot be {quoted(value)}. Give one of {listed(choices)}."
                )


class Dataset(ABC):
    """Labelled rows and how to read them. Make one with `textsift.read`."""

    _row = "row"

    def __init__(
        self, table: Table, roles: Roles, literal: bool = False, trained: Layout | None = None
    ) -> None:
        """`literal` labels are never parsed. A test set has the layout that a model was `trained`
        on: it need not have a label to drop it, each `feature` holds numbers, and it has no text
        unless named.
        """
        self.table = table.in_memory()
        self.roles = roles
        self.literal = literal
        self._trained = trained
        self._frame = self.table.collect()
        if not len(self._frame):
            raise TextsiftError(f"{table.name} has no rows. Give it some labelled texts.")
        named = {
            "--id": roles.id,
            "--weight": roles.weight,
            "--group": roles.group,
            "--date": roles.date,
        }
        self._special = {
            option: table.require(name, option) for option, name in named.items() if name
        }
        self.layout = self._settle()

    @abstractmethod
    def _settle(self) -> Layout: ...

    @abstractmethod
    def _conditions(self) -> dict[str, Mask]:
        """The rows that pass each test, by the reason for skipping the others."""

    @property
    @abstractmethod
    def _inputs(self) -> Inputs:
        """Of the usable rows."""

    @property
    @abstractmethod
    def _kept(self) -> Labelled:
        """Of the usable rows."""

    def __len__(self) -> int:
        return int(np.count_nonzero(self._usable[0]))

    def __repr__(self) -> str:
        roles = f"text {listed(self.layout.text)}, label {listed(self.layout.label)}"
        return f"<textsift.Dataset of {len(self._frame):,} rows: {roles}>"

    @property
    def task(self) -> str:
        return self._kept.task

    @property
    def labels(self) -> dict[Label, int]:
        """The number of usable rows with each label, or of tokens with each tag."""
        return self._kept.counts()

    @property
    def skipped(self) -> dict[str, int]:
        """The number of rows left out, by reason."""
        return self._usable[1]

    @cached_property
    def examples(self) -> Examples:
        usable, kept, inputs = self._usable[0], self._kept, self._inputs
        inputs.texts.check_lengths()
        extras: list[Array | None] = [self._weights, self._groups(), self._dates]
        weights, groups, dates = (None if part is None else part[usable] for part in extras)
        return Examples(kept.labels, inputs, kept.answers, weights, groups, dates, kept.exhaustive)

    @cached_property
    def row_numbers(self) -> Integers:
        """Of the usable rows, counting from 1 after any header."""
        return np.flatnonzero(self._usable[0]) + 1

    def to_frame(self) -> pl.DataFrame:
        """The usable rows, with all their columns."""
        return self._frame.filter(self._usable[0])

    def notify_skipped(self) -> None:
        notify_skipped(self.table.name, self.skipped, self._row)

    def description(self) -> dict[str, Any]:
        """What was read and how, for a summary."""
        layout = self.layout
        roles = {"text": list(layout.text), "label": list(layout.label), "id": layout.id}
        if layout.features:
            roles |= {"numbers": list(layout.numbers), "categories": list(layout.categories)}
        return {
            "source": self.table.name,
            "file": self.table.found,
            "columns": roles,
            "skipped": self.skipped,
        }

    @cached_property
    def _weights(self) -> Floats | None:
        if "--weight" not in self._special:
            return None
        column = values.cleaned(self._frame[self._special["--weight"]])
        weights = values.amounts(column, "weight", self.table.decimal_commas)
        if (weights < 0).any():
            row = int(np.argmax(weights < 0))
            raise RowError("The weight in ", row, f" is {weights[row]:g}. Give 0 or more.")
        return weights

    def _groups(self) -> Integers | None:
        if "--group" not in self._special:
            return None
        column = joined_text(self._frame, [self._special["--group"]])
        return values.encode(values.cleaned(column.str.strip_chars()))[1]

    @cached_property
    def _dates(self) -> Floats | None:
        return read_dates(self._frame[self._special["--date"]]) if self.roles.date else None

    @cached_property
    def _usable(self) -> tuple[Mask, dict[str, int]]:
        """Which rows can be used, and why the others cannot."""
        conditions = self._conditions()
        if self._weights is not None:
            conditions["a blank or zero weight"] = self._weights > 0
        if self._dates is not None:
            conditions["no date"] = ~np.isnan(self._dates)
        usable, skipped = np.ones(len(self._frame), np.bool_), {}
        for reason, condition in conditions.items():
            if count := int(np.count_nonzero(usable & ~condition)):
                skipped[reason] = count
            usable &= condition
        if not usable.any():
            raise NoUsableRowsError(self.table.name, skipped, self._row)
        return usable, skipped

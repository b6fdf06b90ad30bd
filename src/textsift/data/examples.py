"""Labelled rows in memory, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys, Mask, bounds_of, runs
from textsift.text.splitting import Splitting
from textsift.text.texts import Texts

Label = str | int | float | bool


@dataclass(frozen=True)
class Layout:
    """The columns that a model was trained on, so that it can find them in other files."""

    text: tuple[str, ...]
    label: tuple[str, ...]
    id: str | None
    blank_rows: str | None
    numbers: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    splitting: Splitting | None = None
    """For tagging, how to split raw text as the training sentences were."""

    @property
    def features(self) -> tuple[str, ...]:
        return self.numbers + self.categories


@dataclass(frozen=True)
class Columns:
    """The inputs other than text."""

    number_names: tuple[str, ...]
    numbers: Floats
    """[rows, columns], with NaN for a blank."""
    levels: Keys
    """[rows, columns]: a hash of each category and its column's place, or 0 for a blank."""
    level_names: Mapping[int, str]

    def given(self) -> Mask:
        return np.logical_or(~np.isnan(self.numbers).all(axis=1), self.levels.any(axis=1))

    def __getitem__(self, rows: slice | Array) -> "Columns":
        return replace(self, numbers=self.numbers[rows], levels=self.levels[rows])


@dataclass(slots=True)
class Inputs:
    """All that a model sees of some rows. It gives an answer for each *item*: a row, or a token."""

    texts: Texts
    """One for each item."""
    columns: Columns | None = None
    bounds: Integers | None = None
    """For tagging, row r is the tokens texts[bounds[r] : bounds[r + 1]]."""

    def __len__(self) -> int:
        return len(self.texts) if self.bounds is None else len(self.bounds) - 1

    def __getitem__(self, rows: slice | Array) -> "Inputs":
        bounds = None if self.bounds is None else bounds_of(np.diff(self.bounds)[rows])
        return Inputs(self.texts[self.items(rows)], self.columns and self.columns[rows], bounds)

    def items(self, rows: slice | Array) -> slice | Array:
        """Those of these rows."""
        if self.bounds is None:
            return rows
        if isinstance(rows, slice):
            start, stop, _ = rows.indices(len(self))
            return slice(self.bounds[start], self.bounds[stop])
        return runs(self.bounds[:-1][rows], np.diff(self.bounds)[rows])

    def spread(self, values: Array) -> Array:
        """From a value for each row to one for each item."""
        return values if self.bounds is None else np.repeat(values, np.diff(self.bounds), axis=0)


@dataclass(frozen=True)
class Examples:
    labels: tuple[Label, ...]
    inputs: Inputs
    answers: Array
    """For each item. Classes and tags: positions in `labels`. Several labels: [rows, labels] of 1,
    0, or -1 for unknown. Regression: the amounts.
    """
    weights: Floats | None = None
    groups: Integers | None = None
    """A number for each row's group, or -1 for none."""
    dates: Array | None = None
    """Numbers that sort as the rows' dates do."""
    exhaustive: bool = True
    """Whether a label missing from `labels` applies to no row, as opposed to being unknown."""

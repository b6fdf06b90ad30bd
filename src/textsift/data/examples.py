"""Labelled rows in memory, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys, Mask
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
    """All that a model sees of some rows."""

    texts: Texts
    columns: Columns | None = None

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: slice | Array) -> "Inputs":
        return Inputs(self.texts[rows], self.columns and self.columns[rows])


@dataclass(frozen=True)
class Examples:
    labels: tuple[Label, ...]
    inputs: Inputs
    answers: Array
    """Classes: positions in `labels`. Several labels: [rows, labels] of 1, 0, or -1 for unknown.
    Regression: the amounts."""
    weights: Floats | None = None
    groups: Integers | None = None
    """A number for each row's group, or -1 for none."""
    dates: Array | None = None
    """Numbers that sort as the rows' dates do."""
    exhaustive: bool = True
    """Whether a label missing from `labels` applies to no row, as opposed to being unknown."""

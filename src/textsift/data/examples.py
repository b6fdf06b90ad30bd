"""Labelled rows in memory, as arrays."""

from dataclasses import dataclass

from textsift.arrays import Array, Floats, Integers
from textsift.text.texts import Texts

Label = str | int | float | bool


@dataclass(frozen=True)
class Layout:
    """The columns that a model was trained on, so that it can find them in other files."""

    text: tuple[str, ...]
    label: tuple[str, ...]
    id: str | None
    blank_rows: str | None


@dataclass(frozen=True)
class Examples:
    labels: tuple[Label, ...]
    texts: Texts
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

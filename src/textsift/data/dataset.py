"""A table, with the role of each column settled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data import columns, features, values
from textsift.data.dates import read_dates
from textsift.data.examples import Columns, Examples, Inputs, Label, Layout
from textsift.data.frames import joined_text
from textsift.data.labels import Labelled, read_labels
from textsift.data.table import Table, plain
from textsift.data.task_inference import infer_task
from textsift.errors import TextsiftError, counted, listed, notify, quoted
from textsift.text.texts import Texts

TASK_NAMES = ("binary", "multiclass", "multilabel", "regression")
NO_TEXT = "none"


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


def _reasons(skipped: dict[str, int]) -> str:
    return ", ".join(f"{counted(count, 'row')} with {reason}" for reason, count in skipped.items())


class Dataset:
    """Labelled rows and how to read them. Make one with `textsift.read`."""

    def __init__(
        self, table: Table, roles: Roles, *, literal: bool = False, test: bool = False
    ) -> None:
        """`literal` labels are never parsed. A `test` set need not have a label to drop it, and
        its roles are a model's: each `feature` holds numbers, and it has no text unless named.
        """
        self.table, self.roles, self._literal, self._test = table.in_memory(), roles, literal, test
        self._frame = frame = self.table.collect()
        if not len(frame):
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
        label = columns.select(table, roles.label, "--label")
        categories = columns.select(table, roles.category, "--category")
        others = columns.select(table, roles.feature, "--feature")
        spoken_for = {*label, *self._special.values(), *roles.text} - set(roles.feature)
        others = [name for name in others if name not in {*categories, *spoken_for}]
        numbers = [name for name in others if test or features.holds_numbers(frame[name])]
        categories = [*(name for name in others if name not in numbers), *categories]
        taken = [*label, *self._special.values(), *numbers, *categories]
        text = self._text_columns(bool(numbers or categories), taken)
        for option, inputs in (("--text", text), ("--feature", numbers + categories)):
            if both := set(inputs) & set(label):
                raise TextsiftError(
                    f"The column {listed(both)} cannot be both {option} and --label."
                )
        self._strings = joined_text(frame, text)
        label = label or columns.find_labels(table, frame, text, taken)
        identifier = self._special.get("--id") or columns.find_id(
            frame, [*text, *label, *numbers, *categories]
        )
        self.layout = Layout(
            tuple(text),
            tuple(label),
            identifier,
            roles.blank_rows,
            tuple(numbers),
            tuple(categories),
        )

    def _text_columns(self, optional: bool, taken: list[str]) -> list[str]:
        table, named = self.table, list(self.roles.text)
        if optional and named == [NO_TEXT] and not table.find(NO_TEXT):
            return []
        if named or (optional and self._test):
            return columns.select(table, named, "--text")
        find = columns.find_text_beside_features if optional else columns.find_text
        return find(table, self._frame, taken)

    def __len__(self) -> int:
        return len(self._kept.answers)

    def __repr__(self) -> str:
        roles = f"text {listed(self.layout.text)}, label {listed(self.layout.label)}"
        return f"<textsift.Dataset of {len(self._frame):,} rows: {roles}>"

    @property
    def task(self) -> str:
        return self._kept.task

    @property
    def labels(self) -> dict[Label, int]:
        """The number of usable rows with each label."""
        return self._kept.counts()

    @property
    def skipped(self) -> dict[str, int]:
        """The number of rows left out, by reason."""
        return self._usable[1]

    @cached_property
    def examples(self) -> Examples:
        usable, kept = self._usable[0], self._kept
        inputs = Inputs(Texts.from_series(self._strings), self._columns)[usable]
        inputs.texts.check_lengths()
        features.notify_blanks(inputs.columns)
        extras: list[Array | None] = [self._weights, self._groups(), self._dates]
        weights, groups, dates = (None if part is None else part[usable] for part in extras)
        return Examples(kept.labels, inputs, kept.answers, weights, groups, dates, kept.exhaustive)

    def to_frame(self) -> pl.DataFrame:
        """The usable rows, with all their columns."""
        return self._frame.filter(self._usable[0])

    def with_roles(self, roles: Roles, *, test: bool = False) -> "Dataset":
        return Dataset(self.table, roles, literal=self._literal, test=test)

    def notify_skipped(self) -> None:
        if self.skipped:
            notify(f"{self.table.name}: skipped {_reasons(self.skipped)}.")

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
    def _columns(self) -> Columns | None:
        layout = self.layout
        return features.read_columns(
            self._frame, layout, layout.features, self.table.decimal_commas
        )

    @cached_property
    def _has_input(self) -> pl.Series:
        has_text = self._strings.str.contains(r"\S")
        return has_text if self._columns is None else has_text | pl.Series(self._columns.given())

    @cached_property
    def _labelled(self) -> Labelled:
        # A row with no text, such as one of totals, says nothing of what the labels are.
        blanked = (pl.when(self._has_input).then(self._frame[name]) for name in self.layout.label)
        cells = [values.cleaned(column) for column in pl.select(blanked)]
        return read_labels(
            cells,
            self.roles.task or infer_task(cells, self._literal),
            self._has_input.to_numpy(),
            merge=bool(self.table.found),
            decimal_commas=self.table.decimal_commas,
            blank_rows=self.roles.blank_rows,
        )

    @cached_property
    def _wanted(self) -> Mask:
        """For each label, whether --keep-label and --drop-label leave it in."""
        labelled = self._labelled
        wanted = np.full(len(labelled.labels), not self.roles.keep_label)
        for option, given, keep in (
            ("--keep-label", self.roles.keep_label, True),
            ("--drop-label", self.roles.drop_label, False),
        ):
            for name in given:
                matches = [label == name for label in labelled.labels]
                if not any(matches):
                    matches = [plain(label) == plain(name) for label in labelled.labels]
                if not any(matches) and not self._test:
                    known = f"The labels are {listed(labelled.labels)}." if matches else ""
                    raise TextsiftError(
                        f"{option} names {quoted(name)}, which is not a label. {known}"
                    )
                wanted[np.flatnonzero(matches)] = keep
        return wanted

    @cached_property
    def _weights(self) -> Floats | None:
        if "--weight" not in self._special:
            return None
        column = values.cleaned(self._frame[self._special["--weight"]])
        weights = values.amounts(column, "weight", self.table.decimal_commas)
        if (weights < 0).any():
            row = int(np.argmax(weights < 0))
            raise TextsiftError(
                f"The weight in row {row + 1:,} is {weights[row]:g}. Give 0 or more."
            )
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
        labelled, wanted = self._labelled, self._wanted
        missing = "no input" if self.layout.features else "no text"
        conditions = {missing: self._has_input.to_numpy(), "no label": labelled.given}
        if labelled.answers.ndim == 2:
            conditions["no label"] = labelled.given & (labelled.answers[:, wanted] >= 0).any(axis=1)
        elif not wanted.all():
            conditions["a dropped label"] = wanted[labelled.answers]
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
            raise TextsiftError(
                f"{self.table.name} has no usable rows: {_reasons(skipped)}. "
                "Check --text and --label."
            )
        return usable, skipped

    @cached_property
    def _kept(self) -> Labelled:
        kept = self._labelled.only(self._usable[0], self._wanted)
        two_classes = (
            self.roles.task is None and kept.task == "multiclass" and len(kept.labels) == 2
        )
        return replace(kept, task="binary") if two_classes else kept

"""A table, with the role of each column settled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data import columns, values
from textsift.data.dates import read_dates
from textsift.data.examples import Examples, Label, Layout
from textsift.data.frames import joined_text, to_texts
from textsift.data.labels import Labelled, read_labels
from textsift.data.table import Table, plain
from textsift.data.task_inference import infer_task
from textsift.errors import TextsiftError, counted, listed, notify, quoted

TASK_NAMES = ("binary", "multiclass", "multilabel", "regression")


@dataclass(frozen=True)
class Roles:
    """What the user said about the columns and labels. The rest is inferred."""

    text: Sequence[str] = ()
    label: Sequence[str] = ()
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
        """`literal` labels are never parsed. A `test` set need not have a label to drop it."""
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
        taken = [*label, *self._special.values()]
        text = columns.select(table, roles.text, "--text") or columns.find_text(table, frame, taken)
        if both := set(text) & set(label):
            raise TextsiftError(f"The column {listed(both)} cannot be both --text and --label.")
        self._strings = joined_text(frame, text)
        label = label or columns.find_labels(table, frame, text, taken)
        identifier = self._special.get("--id") or columns.find_id(frame, [*text, *label])
        self.layout = Layout(tuple(text), tuple(label), identifier, roles.blank_rows)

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
        texts = to_texts(self._strings)[usable]
        texts.check_lengths()
        extras: list[Array | None] = [self._weights, self._groups(), self._dates]
        weights, groups, dates = (None if part is None else part[usable] for part in extras)
        return Examples(kept.labels, texts, kept.answers, weights, groups, dates, kept.exhaustive)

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
        return {
            "source": self.table.name,
            "file": self.table.found,
            "columns": roles,
            "skipped": self.skipped,
        }

    @property
    def _decimal_commas(self) -> bool:
        return self.table.found.get("separator") == "semicolon"

    @cached_property
    def _has_text(self) -> pl.Series:
        return self._strings.str.contains(r"\S")

    @cached_property
    def _labelled(self) -> Labelled:
        # A row with no text, such as one of totals, says nothing of what the labels are.
        blanked = (pl.when(self._has_text).then(self._frame[name]) for name in self.layout.label)
        cells = [values.cleaned(column) for column in pl.select(blanked)]
        return read_labels(
            cells,
            self.roles.task or infer_task(cells, self._literal),
            self._has_text.to_numpy(),
            merge=bool(self.table.found),
            decimal_commas=self._decimal_commas,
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
        weights = values.amounts(column, "weight", self._decimal_commas)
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
        conditions = {"no text": self._has_text.to_numpy(), "no label": labelled.given}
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

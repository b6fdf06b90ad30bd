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
        self._has_text = self._strings.str.contains(r"\S")
        with_text = frame.filter(self._has_text) if self._has_text.any() else frame
        label = label or columns.find_labels(table, with_text, [*text, *taken])
        identifier = self._special.get("--id") or columns.find_id(frame, [*text, *label])
        self.layout = Layout(tuple(text), tuple(label), identifier, roles.blank_rows)

    def __len__(self) -> int:
        return len(self.examples.texts)

    def __repr__(self) -> str:
        roles = f"text {listed(self.layout.text)}, label {listed(self.layout.label)}"
        return f"<textsift.Dataset of {len(self._frame):,} rows: {roles}>"

    @property
    def task(self) -> str:
        return self.examples.task

    @property
    def labels(self) -> dict[Label, int]:
        """The number of usable rows with each label."""
        return self.examples.label_counts()

    @property
    def skipped(self) -> dict[str, int]:
        """The number of rows left out, by reason."""
        return self._usable[2]

    @property
    def examples(self) -> Examples:
        return self._usable[0]

    def to_frame(self) -> pl.DataFrame:
        """The usable rows, with all their columns."""
        return self._frame.filter(self._usable[1])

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

    def _labelled(self, has_text: Mask) -> Labelled:
        # A row with no text, such as one of totals, says nothing of what the labels are.
        blanked = (pl.when(self._has_text).then(self._frame[name]) for name in self.layout.label)
        cells = [values.cleaned(column) for column in pl.select(blanked)]
        return read_labels(
            cells,
            self.roles.task or infer_task(cells, self._literal),
            has_text,
            merge=bool(self.table.found),
            decimal_commas=self.table.found.get("separator") == "semicolon",
            blank_rows=self.roles.blank_rows,
        )

    def _wanted(self, labelled: Labelled) -> Mask:
        """For each label, whether --keep-label and --drop-label leave it in."""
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

    def _weights(self) -> Floats | None:
        if "--weight" not in self._special:
            return None
        column = values.cleaned(self._frame[self._special["--weight"]])
        weights = values.amounts(column, "weight", self.table.found.get("separator") == "semicolon")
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
    def _usable(self) -> tuple[Examples, Mask, dict[str, int]]:
        strings, has_text = self._strings, self._has_text.to_numpy()
        labelled = self._labelled(has_text)
        wanted, weights = self._wanted(labelled), self._weights()
        dates = (
            read_dates(self._frame[self._special["--date"]]) if "--date" in self._special else None
        )

        conditions: dict[str, Array] = {"no text": has_text, "no label": labelled.given}
        several = labelled.answers.ndim == 2
        if several:
            conditions["no label"] = labelled.given & (labelled.answers[:, wanted] >= 0).any(axis=1)
        elif not wanted.all():
            conditions["a dropped label"] = wanted[labelled.answers]
        if weights is not None:
            conditions["no weight"] = weights > 0
        if dates is not None:
            conditions["no date"] = ~np.isnan(dates)
        usable, skipped = np.ones(len(strings), np.bool_), {}
        for reason, condition in conditions.items():
            if count := int(np.count_nonzero(usable & ~condition)):
                skipped[reason] = count
            usable &= condition
        if not usable.any():
            raise TextsiftError(
                f"{self.table.name} has no usable rows: {_reasons(skipped)}. "
                "Check --text and --label."
            )

        answers, groups = labelled.answers[usable], self._groups()
        if several:
            wanted &= (answers == values.YES).any(axis=0) | (not labelled.exhaustive)
            answers = answers[:, wanted]
        elif labelled.labels:
            wanted = np.bincount(answers, minlength=len(wanted)) > 0
            answers = (np.cumsum(wanted) - 1)[answers]
        examples = Examples(
            task=labelled.task,
            labels=tuple(
                label for label, keep in zip(labelled.labels, wanted, strict=True) if keep
            ),
            texts=to_texts(strings)[usable],
            answers=answers,
            weights=None if weights is None else weights[usable],
            groups=None if groups is None else groups[usable],
            dates=None if dates is None else dates[usable],
            exhaustive=labelled.exhaustive,
        )
        examples.texts.check_lengths()
        if self.roles.task is None and not several and len(examples.labels) == 2:
            examples = replace(examples, task="binary")
        return examples, usable, skipped

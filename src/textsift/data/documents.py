"""A dataset with one answer for each text: a class, several labels or a number."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from textsift.arrays import Mask
from textsift.data import columns, features, values
from textsift.data.dataset import Dataset
from textsift.data.examples import Columns, Inputs, Layout
from textsift.data.frames import joined_text
from textsift.data.label_names import plain
from textsift.data.labels import Labelled, read_labels
from textsift.data.task_inference import infer_task
from textsift.errors import TextsiftError, listed, quoted
from textsift.text.texts import Texts

NO_TEXT = "none"


class DocumentDataset(Dataset):
    def _settle(self) -> Layout:
        table, frame, roles = self.table, self._frame, self.roles
        label = columns.select(table, roles.label, "--label")
        categories = columns.select(table, roles.category, "--category")
        others = columns.select(table, roles.feature, "--feature")
        spoken_for = {*label, *self._special.values(), *roles.text} - set(roles.feature)
        others = [name for name in others if name not in {*categories, *spoken_for}]
        numbers = [name for name in others if self._trained or features.holds_numbers(frame[name])]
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
        return Layout(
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
        if named or (optional and self._trained):
            return columns.select(table, named, "--text")
        find = columns.find_text_beside_features if optional else columns.find_text
        return find(table, self._frame, taken)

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
            self.roles.task or infer_task(cells, self.literal),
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
                if not any(matches) and not self._trained:
                    known = f"The labels are {listed(labelled.labels)}." if matches else ""
                    raise TextsiftError(
                        f"{option} names {quoted(name)}, which is not a label. {known}"
                    )
                wanted[np.flatnonzero(matches)] = keep
        return wanted

    def _conditions(self) -> dict[str, Mask]:
        labelled, wanted = self._labelled, self._wanted
        missing = "no input" if self.layout.features else "no text"
        conditions = {missing: self._has_input.to_numpy(), "no label": labelled.given}
        if not labelled.exhaustive:
            conditions["no label"] = labelled.given & (labelled.answers[:, wanted] >= 0).any(axis=1)
        elif labelled.answers.ndim == 1 and not wanted.all():
            conditions["a dropped label"] = wanted[labelled.answers]
        return conditions

    @cached_property
    def _inputs(self) -> Inputs:
        inputs = Inputs(Texts.from_series(self._strings), self._columns)[self._usable[0]]
        features.notify_blanks(inputs.columns)
        return inputs

    @cached_property
    def _kept(self) -> Labelled:
        kept = self._labelled.only(self._usable[0], self._wanted)
        two_classes = (
            self.roles.task is None and kept.task == "multiclass" and len(kept.labels) == 2
        )
        return replace(kept, task="binary") if two_classes else kept

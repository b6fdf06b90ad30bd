"""A random sample of shuffled rows, with some rows of every label that the whole has."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from textsift.data import values
from textsift.data.dataset import Dataset, Roles
from textsift.data.examples import Layout
from textsift.data.label_names import likeness
from textsift.data.labels import read_labels
from textsift.data.settling import settled
from textsift.data.table import stacked
from textsift.errors import holding_notices
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, once
from textsift.streaming.spill import ORIGIN, Spill, placed, read_rows, write_rows
from textsift.training.footprint import Budget

_FIRST_LOOK, _FEWEST_LOOKED_AT = 8_000_000, 10
_COST_OF_A_SKIPPED_ROW = 0.15
"""In memory, against one that is trained on."""
_ROWS_OF_A_RARE_LABEL = 10


@dataclass(frozen=True)
class Sample:
    spill: Spill
    roles: Roles
    literal: bool
    share: float
    rare: tuple[Path, ...] = ()
    """Files of rows that have labels which a random sample could miss."""
    usable: float = 1
    """About what share of the rows have a text and a label."""

    @property
    def whole(self) -> bool:
        return self.share >= 1

    def dataset(self) -> Dataset:
        """In the order of the user's rows."""
        frame = stacked([self.spill.between(0, self.share), *map(read_rows, self.rare)])
        table = self.spill.table(frame.unique(ORIGIN).sort(ORIGIN))
        with placed(table):
            dataset = settled(table, self.roles, self.literal)
            _ = dataset.examples
        return dataset


@dataclass(frozen=True)
class _Look:
    layout: Layout
    task: str
    outputs: int
    common: frozenset[str]
    usable: float


def outputs_of(dataset: Dataset) -> int:
    return 1 if dataset.task in ("binary", "regression") else len(dataset.labels)


def _look(sample: Sample, _: Workers) -> _Look:
    with holding_notices():
        dataset = sample.dataset()
    counts, task = dataset.labels, dataset.task
    common = [likeness(label) for label in counts if counts[label] >= 3 * _ROWS_OF_A_RARE_LABEL]
    usable = len(dataset) / (len(dataset) + sum(dataset.skipped.values()))
    return _Look(dataset.layout, task, outputs_of(dataset), frozenset(common), usable)


def _rare_rows(spill: Spill, look: _Look, path: Path, _: Workers) -> dict[str, list[int]]:
    """Some places in the file of each label that is not common."""
    frame = read_rows(path, columns=[*look.layout.label, ORIGIN])
    with holding_notices(), placed(spill.table(frame)):
        found = read_labels(
            [values.cleaned(frame[name]) for name in look.layout.label],
            look.task,
            np.zeros(len(frame), np.bool_),
            merge=bool(spill.heading.found),
            decimal_commas=False,
            blank_rows=None,
        )
    several = found.answers.ndim == 2
    return {
        likeness(label): np.flatnonzero(
            found.answers[:, at] > 0 if several else found.answers == at
        )[:_ROWS_OF_A_RARE_LABEL].tolist()
        for at, label in enumerate(found.labels)
        if likeness(label) not in look.common
    }


def _copy_rows(chosen: tuple[Path, list[int]], _: Workers) -> Path:
    path, rows = chosen
    write_rows(read_rows(path)[pl.Series(rows)], copy := path.with_suffix(".rare"))
    return copy


def take_sample(
    spill: Spill, roles: Roles, literal: bool, budget: Budget, executor: Executor
) -> Sample:
    """All the rows, if they can be trained on in memory."""
    share = min(max(_FIRST_LOOK / spill.size, _FEWEST_LOOKED_AT / spill.rows), 1)
    # A label to keep or drop may be too rare for this look to have it.
    first = Sample(spill, replace(roles, keep_label=(), drop_label=()), literal, share)
    look = once(executor, "Sampling", partial(_look, first))
    size = int(spill.size * max(look.usable, _COST_OF_A_SKIPPED_ROW))
    rows = int(spill.rows * look.usable)
    if budget.share_that_fits(size, rows, len(roles.keep_label) or look.outputs) >= 1:
        return Sample(spill, roles, literal, 1)
    found = []
    if look.task not in ("regression", "tagging"):
        found = executor.map("Counting labels", partial(_rare_rows, spill, look), spill.files)
    wanted, chosen = dict[str, int](), []
    for path, places in zip(spill.files, found, strict=False):
        taken = []
        for label, own in places.items():
            taken += own[: wanted.setdefault(label, _ROWS_OF_A_RARE_LABEL)]
            wanted[label] = max(wanted[label] - len(own), 0)
        chosen += [(path, taken)] if taken else []
    rare = tuple(executor.map("Sampling", _copy_rows, chosen))
    outputs = max(look.outputs, len(look.common) + len(wanted) - 1)
    share = min(budget.sample_share(size, rows, len(roles.keep_label) or outputs), 0.5)
    layout = look.layout
    task = roles.task if look.task in ("binary", "multiclass") else look.task
    return Sample(
        spill,
        replace(roles, text=layout.text, label=layout.label, task=task),
        literal,
        share,
        rare,
        look.usable,
    )

"""A model's quality on labelled data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from textsift.arrays import Integers
from textsift.data import values
from textsift.data.dataset import Dataset
from textsift.data.examples import Label
from textsift.data.frames import joined_text
from textsift.data.table import likeness
from textsift.model.model import Model
from textsift.tasks.quality import Quality


@dataclass(frozen=True, repr=False, kw_only=True)
class Evaluation(Quality):
    task: str
    baseline: dict[str, float]
    """The metrics of a model that ignores the text."""
    unseen_labels: dict[Label, int]
    """The labels that the model never saw, which count as wrong, and their rows."""
    groups: dict[str, Quality]
    """With `by`, for each value of that column. Blank values are the group ""."""
    data: dict[str, Any]

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in self.metrics.items())
        return f"<Evaluation of {self.rows:,} rows: {figures}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "rows": self.rows,
            **self.data,
            **super().to_dict(),
            "baseline": self.baseline,
            "unseen_labels": self.unseen_labels,
            "groups": {
                name: {"rows": part.rows, **part.to_dict()} for name, part in self.groups.items()
            },
        }


def _places(known: Sequence[Label], labels: Sequence[Label]) -> tuple[Integers, list[Label]]:
    """Where each label stands among the known ones and then the unseen ones, and those."""
    exact = {str(label): place for place, label in enumerate(known)}
    alike = {likeness(label): place for place, label in enumerate(known)}
    for truth, digit in (("true", "1"), ("false", "0")):
        if len(known) == 2 and (place := alike.get(truth, alike.get(digit))) is not None:
            alike = {truth: place, digit: place, **alike}
    places: list[int] = []
    unseen: list[Label] = []
    for label in labels:
        place = exact.get(str(label), alike.get(likeness(label)))
        if place is None:
            place = len(known) + len(unseen)
            unseen.append(label)
        places.append(place)
    return np.array(places, np.intp), unseen


def _rows_by_group(dataset: Dataset, by: str) -> dict[str, Integers]:
    column = joined_text(dataset.to_frame(), [dataset.table.require(by, "--by")])
    names, positions = values.encode(column.str.strip_chars())
    rows = np.split(np.argsort(positions, kind="stable"), np.cumsum(np.bincount(positions))[:-1])
    return dict(sorted(zip(names, rows, strict=True), key=lambda group: -len(group[1])))


def evaluate_model(
    model: Model, dataset: Dataset, by: str | None, threads: int | None
) -> Evaluation:
    examples, rules = dataset.examples, model.rules
    groups = _rows_by_group(dataset, by) if by else {}
    places, unseen = _places(rules.labels, examples.labels)
    answers = rules.align(examples, places)
    calibrated = model.values(examples.inputs, threads)
    decisions = model.decide(calibrated)

    def measure(rows: Integers | slice) -> Quality:
        return rules.measure(calibrated[rows], decisions[rows], answers[rows], unseen)

    counts = dataset.labels
    return Evaluation(
        **vars(measure(slice(None))),
        task=model.task,
        baseline=rules.baseline(model.head.prior, answers, unseen),
        unseen_labels={label: counts[label] for label in unseen},
        groups={name: measure(rows) for name, rows in groups.items()},
        data=dataset.description(),
    )

"""A model's quality on labelled data."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from textsift.analysis.diagnosis import diagnose
from textsift.analysis.groups import rows_by_value
from textsift.analysis.overview import TOP, overview
from textsift.analysis.result import Result
from textsift.arrays import Integers
from textsift.data.dataset import Dataset
from textsift.data.examples import Label
from textsift.data.frames import joined_text
from textsift.data.label_names import places_among
from textsift.model.model import Model
from textsift.tasks.curve import Curve
from textsift.tasks.quality import Quality
from textsift.training.certify import outcome
from textsift.training.heads import Answered, Judged


@dataclass(frozen=True, repr=False, kw_only=True)
class Evaluation(Quality, Result):
    kind: ClassVar[str] = "evaluation"

    task: str
    baseline: dict[str, float]
    """The metrics of a model that ignores the text."""
    unseen_labels: dict[Label, int]
    """The labels that the model never saw, which count as wrong, and their rows."""
    groups: dict[str, Quality]
    """With `by`, for each value of that column. Blank values are the group ""."""
    data: dict[str, Any]
    promise: dict[str, Any] | None
    """For a model with one, the share of these rows that it keeps, and how right it is on them."""
    answered: Answered = field(compare=False)
    closer_look: Callable[[], dict[str, Any]] | None = field(compare=False)

    def __repr__(self) -> str:
        figures = ", ".join(f"{name} {value:.4f}" for name, value in self.metrics.items())
        return f"<Evaluation of {self.rows:,} rows: {figures}>"

    def to_dict(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "rows": self.rows,
            **self.data,
            **super().to_dict(),
            **({"promise": self.promise} if self.promise else {}),
            "baseline": self.baseline,
            "unseen_labels": self.unseen_labels,
            "groups": {
                name: {"rows": part.rows, **part.to_dict()} for name, part in self.groups.items()
            },
        }

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the model and the data."""
        return vars(self) | {"closer_look": None}

    def for_page(self) -> dict[str, Any]:
        return self.to_dict() | (self.closer_look() if self.closer_look else {})


def _closer_look(
    model: Model, dataset: Dataset, answered: Answered, threads: int | None
) -> dict[str, Any]:
    plain = replace(model.head, curve=Curve.identity(model.rules.outputs), squash=None)
    before = partial(
        Answered.by_model, model, dataset.examples.inputs, answered.truth, threads, plain
    )
    # A network would take as long again to score the rows.
    cheap = model.training["calibrated"] and not model.scorer.layers()
    judged = Judged(np.arange(len(answered.truth)), answered, before if cheap else None)
    return diagnose(model, dataset, judged, threads) | {
        "trained": model.training,
        "learned": overview(model, TOP, threads).to_dict(),
    }


def rows_by_group(dataset: Dataset, by: str) -> dict[str, Integers]:
    column = joined_text(dataset.to_frame(), [dataset.table.require(by, "--by")])
    return dict(sorted(rows_by_value(column).items(), key=lambda group: -len(group[1])))


def evaluate_model(
    model: Model, dataset: Dataset, by: str | None, threads: int | None
) -> Evaluation:
    examples, rules = dataset.examples, model.rules
    groups = rows_by_group(dataset, by) if by else {}
    places, unseen = places_among(rules.labels, examples.labels)
    answers, inputs = rules.align(examples, places), examples.inputs

    answered = Answered.by_model(model, inputs, answers, threads)

    def measure(rows: Integers | slice) -> Quality:
        return answered[inputs.items(rows)].measure(rules, unseen)

    counts = dataset.labels
    return Evaluation(
        **vars(measure(slice(None))),
        task=model.task,
        baseline=rules.baseline(model.head.prior, answers, unseen),
        unseen_labels={label: counts[label] for label in unseen},
        groups={name: measure(rows) for name, rows in groups.items()},
        data=dataset.description(),
        promise=outcome(model, answered) if model.promise else None,
        answered=answered,
        closer_look=partial(_closer_look, model, dataset, answered, threads),
    )

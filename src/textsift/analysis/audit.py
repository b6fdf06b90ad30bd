"""Likely wrong labels, duplicates and leaks."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from textsift.analysis.duplicates import copies_of, duplicates, overlap
from textsift.analysis.items import item_table, named
from textsift.analysis.result import Result
from textsift.analysis.words import WordCounts, giveaways, label_matrix
from textsift.data.dataset import Dataset
from textsift.errors import counted, quoted
from textsift.runtime.workers import Workers
from textsift.tasks.base import Task
from textsift.text.forms import byte_keys
from textsift.text.likeness import firsts
from textsift.training.heads import Judged

_LISTED = 100
_AUDITED_SHARE, _SURE_SHARE = 0.3, 0.9
"""Of a label's rows, for a token to be listed as giving it away, and to be warned of."""
_SAMPLE_BYTES = 500_000
_MANY_CONFLICTS, _MUCH_OVERLAP = 0.01, 0.01


@dataclass(frozen=True, repr=False)
class Audit(Result):
    kind: ClassVar[str] = "audit"

    suspects: pl.DataFrame
    """Every row whose label the model contradicts out of fold, the most suspect first."""
    duplicates: dict[str, Any]
    overlap: dict[str, Any] | None
    giveaways: list[dict[str, Any]]
    data: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Audit of {self.data['rows']:,} rows: {counted(len(self.suspects), 'suspect')}>"

    def to_dict(self) -> dict[str, Any]:
        found = {name: getattr(self, name) for name in ("duplicates", "overlap", "giveaways")}
        return {
            **self.data,
            "suspect_count": len(self.suspects),
            "suspects": self.suspects.to_dicts(),
            **found,
        }

    def for_page(self) -> dict[str, Any]:
        listed = replace(self, suspects=self.suspects.head(_LISTED))
        return listed.to_dict() | {"suspect_count": len(self.suspects)}


def _suspects(dataset: Dataset, task: Task, judged: Judged) -> pl.DataFrame:
    answered, examples = judged.answered, dataset.examples
    doubts = task.doubts(answered.values, answered.decisions, answered.truth)
    order = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts > 0)]
    items, values = judged.items[order], answered.values[order]
    suggested = values > 0 if answered.decisions.ndim == 2 else answered.decisions[order]
    answers = {"label": examples.answers[items], "suggested": suggested}
    table = item_table(dataset, items)
    table = table.with_columns(
        *(pl.Series(name, named(examples.labels, own)) for name, own in answers.items()),
        suspicion=doubts[order],
    )
    return table.select(pl.exclude("text"), "text")


def _giveaways(
    dataset: Dataset, rows: Any, least_share: float, workers: Workers
) -> list[dict[str, Any]]:
    examples = dataset.examples
    if not examples.labels or examples.inputs.bounds is not None:
        return []
    return giveaways(
        WordCounts.of(examples.inputs[rows], workers, punctuation=True),
        *label_matrix(examples, rows),
        least_share,
    )


def audit_dataset(
    dataset: Dataset, test: Dataset | None, task: Task, judged: Judged, workers: Workers
) -> Audit:
    workers.begin("Finding duplicates")
    exact, near = copies_of([dataset] if test is None else [dataset, test], workers)
    own = slice(len(dataset))
    return Audit(
        _suspects(dataset, task, judged),
        duplicates(dataset, exact[own], near[own]),
        None if test is None else overlap(dataset, test, exact, near),
        _giveaways(dataset, own, _AUDITED_SHARE, workers),
        {
            **dataset.description(),
            "task": dataset.task,
            "rows": len(dataset),
            "labels": dataset.labels,
        },
    )


def quick_findings(dataset: Dataset, test: Dataset | None, workers: Workers) -> list[str]:
    """What the checks that cost next to nothing find."""
    examples, inputs, found = dataset.examples, dataset.examples.inputs, []
    if inputs.bounds is not None or inputs.columns is not None:
        return []
    keys = byte_keys(inputs.texts)
    first = firsts(keys)
    differs = (examples.answers != examples.answers[first]).reshape(len(first), -1).any(axis=1)
    clashing = np.isin(first, first[differs])
    if examples.labels and clashing.mean() >= _MANY_CONFLICTS:
        found.append(f"{counted(int(clashing.sum()), 'row')} share a text but not a label")
    if test is not None:
        together = np.concatenate([keys, byte_keys(test.examples.inputs.texts)])
        repeated = firsts(together)[len(keys) :] < len(keys)
        if repeated.mean() >= _MUCH_OVERLAP:
            found.append(f"{repeated.mean():.0%} of the test texts are also training texts")
    sample = np.arange(0, len(keys), int(inputs.texts.lengths.sum()) // _SAMPLE_BYTES | 1)
    if tokens := _giveaways(dataset, sample, _SURE_SHARE, workers.alone()):
        found.append(
            f"the token {quoted(tokens[0]['token'])} gives away the label "
            f"{quoted(tokens[0]['label'])}"
        )
    return found

"""Whether one model is really better than another, on the same rows."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import polars as pl

from textsift.analysis.evaluation import Evaluation
from textsift.analysis.items import item_table, named
from textsift.analysis.result import Result
from textsift.arrays import Array, Mask
from textsift.data.dataset import Dataset
from textsift.data.label_names import places_among
from textsift.errors import TextsiftError, listed, notify, quoted
from textsift.model.model import Model
from textsift.tasks.metrics import Z_95
from textsift.tasks.quality import Estimate, merit

_USUAL_METRICS = ("entity_f1", "rmse", "accuracy")
_MOST_LISTED = 100
_VERDICTS = {1: "B is better", -1: "A is better", 0: "no clear difference"}


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    kind: ClassVar[str] = "comparison"

    names: dict[str, str]
    rows: int
    metrics: dict[str, dict[str, Any]]
    """For each: `a`, `b`, the `difference` b - a, its 95% `interval` and a `verdict`."""
    metric: str
    counts: dict[str, int]
    """The answers that B `fixed`, that it `broke`, and that `changed` in all."""
    changed: pl.DataFrame
    data: dict[str, Any]

    @property
    def verdict(self) -> str:
        return self.metrics[self.metric]["verdict"]

    def __repr__(self) -> str:
        return f"<Comparison by {self.metric}: {self.verdict}>"

    def to_dict(self) -> dict[str, Any]:
        fields = {
            name: getattr(self, name)
            for name in ("names", "rows", "metrics", "metric", "verdict", "counts")
        }
        listing = self.changed.filter(pl.int_range(pl.len()).over("change") < _MOST_LISTED)
        return {**self.data, **fields, "changed": listing.to_dicts()}


def _difference(name: str, a: Estimate, b: Estimate, rows: int) -> dict[str, Any]:
    """A row that both get right, or both wrong, adds nothing to the interval."""
    difference = b.value - a.value
    margin = float(np.hypot(a.high - a.low, b.high - b.low)) / 2
    if (
        a.influence is not None
        and b.influence is not None
        and a.influence.shape == b.influence.shape
    ):
        margin = Z_95 * float(np.linalg.norm(b.influence - a.influence))
    margin += (name.startswith("accuracy") or name.endswith("f1")) / rows  # Counts move in steps.
    side = int(np.sign(merit(name, difference))) if abs(difference) > margin else 0
    return {
        "a": a.value,
        "b": b.value,
        "difference": difference,
        "interval": [difference - margin, difference + margin],
        "verdict": _VERDICTS[side],
    }


def _errors(result: Evaluation) -> Any:
    decisions, truth = result.answered.decisions, result.answered.truth
    if decisions.ndim == 2:
        decisions = np.pad(decisions, ((0, 0), (0, truth.shape[1] - decisions.shape[1])))
        return ((decisions != truth) & (truth >= 0)).sum(axis=1)
    return (
        np.abs(decisions - truth)
        if result.task == "regression"
        else (decisions != truth).astype(np.int8)
    )


def _differs(models: list[Model], first: Array, second: Array) -> Mask:
    """Labels may be spelled differently, or be known to only one of the models."""
    if not models[0].labels:
        return first != second
    places, more = places_among(models[0].labels, models[1].labels)
    if more or len(places) != len(models[0].labels):
        notify(
            "The models know different labels, so means over labels, such as macro_f1, do "
            "not compare."
        )
    if first.ndim == 1:
        return first != places[second]
    wide = np.pad(first, ((0, 0), (0, len(more))))
    wide[:, places] ^= second
    return wide.sum(axis=1) > 0


def _changes(models: list[Model], results: list[Evaluation], dataset: Dataset) -> pl.DataFrame:
    first, second = (
        named(model.rules.labels, result.answered.decisions)
        for model, result in zip(models, results, strict=True)
    )
    differs = _differs(models, *(result.answered.decisions for result in results))
    gains = _errors(results[0]) - _errors(results[1])
    items = np.flatnonzero(differs)
    items = items[np.argsort(-np.abs(gains[items]), kind="stable")]
    examples = dataset.examples
    answers = {
        "label": named(examples.labels, examples.answers[items]),
        "a": [first[at] for at in items],
        "b": [second[at] for at in items],
    }
    change = pl.Series(
        "change",
        np.array(["broke", "other", "fixed"])[np.sign(gains[items]).astype(np.intp) + 1],
        pl.String,
    )
    return item_table(dataset, items).with_columns(
        *(pl.Series(name, own) for name, own in answers.items()), change
    )


def compare_models(
    models: list[Model],
    names: list[str],
    results: list[Evaluation],
    dataset: Dataset,
    metric: str | None,
) -> Comparison:
    a, b = (result.estimates for result in results)
    items = len(results[0].answered.truth)
    metrics = {
        name: _difference(name, a[name], b[name], items)
        for name in a
        if name in b and name != "log_likelihood"
    }
    usual = (
        "macro_f1"
        if results[0].task == "multilabel"
        else next(name for name in _USUAL_METRICS if name in metrics)
    )
    if metric not in (None, *metrics):
        raise TextsiftError(
            f"--metric cannot be {quoted(metric)} here. Choose from {listed(metrics)}."
        )
    changed = _changes(models, results, dataset)
    counts = {name: int((changed["change"] == name).sum()) for name in ("fixed", "broke")}
    counts["changed"] = len(changed)
    data = {**dataset.description(), "task": results[0].task}
    return Comparison(
        dict(zip("ab", names, strict=True)),
        len(dataset),
        metrics,
        metric or usual,
        counts,
        changed,
        data,
    )

"""Sets rows aside from all fitting, and makes a model's promise from its answers to them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data.examples import Examples, Label
from textsift.data.label_names import places_among
from textsift.errors import TextsiftError, listed, notify, quoted
from textsift.model.model import Model
from textsift.model.promise import BANDS, Promise, probability
from textsift.runtime.workers import Workers
from textsift.tasks.base import Task
from textsift.tasks.calibration import logit
from textsift.training.bounds import complete_from, fewest_rows, precise_above
from textsift.training.folds import make_folds
from textsift.training.heads import Answered
from textsift.training.models import Candidate
from textsift.training.rows import Rows

PARTS, _MOST_PARTS, _ENOUGH_ROWS = 6, 50, 50_000
_NEVER, _POINTS = 1e6, 100


@dataclass(frozen=True)
class Wish:
    precision: float | None
    recall: float | None
    positive: Label | None

    @classmethod
    def of(cls, precision: Any, recall: Any, positive: Label | None) -> "Wish | None":
        targets = {"--precision": precision, "--recall": recall}
        found = [
            None if value is None else probability(name, value) for name, value in targets.items()
        ]
        if 0 in found or 1 in found:
            raise TextsiftError("No number of rows can certify 0 or 1. Give a share such as 0.95.")
        if not any(found) and positive is not None:
            raise TextsiftError("--positive goes with --precision or --recall.")
        return cls(found[0], found[1], positive) if any(found) else None

    def watched(self, task: Task) -> list[int]:
        """The labels that it is about, or none if it is about all the answers."""
        if task.name in ("regression", "tagging"):
            raise TextsiftError(
                f"--precision and --recall are for classes and labels, not {task.name}."
            )
        if self.positive is not None:
            places, unseen = places_among(task.labels, [self.positive])
            if unseen:
                raise TextsiftError(
                    f"--positive cannot be {quoted(self.positive)}. Give one of "
                    f"{listed(task.labels)}."
                )
            return places.tolist()
        if self.recall and task.name != "multilabel":
            raise TextsiftError(
                "--recall bounds the misses of one class. Give --positive one of "
                f"{listed(task.labels)}."
            )
        return list(range(len(task.labels))) if task.name == "multilabel" else []


def set_aside(
    rows: Rows, candidate: Candidate, parts: int | None, workers: Workers
) -> tuple[Integers, Integers]:
    """Places in the data: of the rows to learn from, and of one for each text and group of the
    rest.
    """
    keys = rows.own_keys(rows.common_fingerprints([candidate], workers))
    everyone = np.zeros(len(rows), np.intp)
    parts = parts or int(np.clip(len(rows) // _ENOUGH_ROWS, PARTS, _MOST_PARTS))
    parts = parts if rows.dates is None else 2
    folds = make_folds(parts, everyone, keys, rows.groups, rows.dates)
    fold = len(folds) - 1 if rows.dates is not None else next(iter(folds.choosing), 0)
    aside = np.flatnonzero(folds.fold_of == fold)
    aside = aside[np.sort(np.unique(keys[aside], return_index=True)[1])]
    if rows.groups is not None:
        groups = np.where(rows.groups[aside] < 0, -1 - aside, rows.groups[aside])
        aside = aside[np.unique(groups, return_index=True)[1]]
    return np.sort(rows.order[folds.training[fold]]), rows.order[aside]


def _curve(name: object, scores: Floats, right: Mask, rows: int) -> dict[str, Any]:
    hits = np.cumsum(right[np.argsort(-scores, kind="stable")])
    counts = (
        np.unique(np.linspace(min(20, len(hits)), len(hits), _POINTS).astype(np.intp))
        if len(hits)
        else hits
    )
    return {
        "label": name,
        "coverage": (counts / rows).tolist(),
        "precision": (hits[counts - 1] / counts).tolist(),
    }


def _for_all(wish: Wish, shares: Floats, answered: Answered) -> tuple[Promise, dict[str, Any]]:
    assert wish.precision is not None
    sureness = shares[np.arange(len(shares)), answered.decisions][answered.known]
    right = (answered.decisions == answered.truth)[answered.known]
    threshold = precise_above(sureness, right, wish.precision)
    told = {
        "met": threshold is not None,
        "threshold": threshold and max(threshold, 0.0),
        "curves": [_curve(None, sureness, right, len(shares))],
    }
    return Promise(sure_above=1.0 if threshold is None else threshold), told


def _has_label(answers: Array, label: int) -> Mask:
    """`answers` are classes, or have a column for each label."""
    return answers[:, label] == 1 if answers.ndim == 2 else answers == label


def _for_each(
    wish: Wish, model: Model, watched: list[int], shares: Floats, answered: Answered
) -> tuple[Promise, dict[str, Any]]:
    """A label whose misses cannot be bounded sends no row to review, unless it is the only one."""
    blocks, allows, labels, curves, several = [], [], {}, [], answered.truth.ndim == 2
    for label in watched:
        rows = answered.truth[:, label] >= 0 if several else np.ones(len(shares), np.bool_)
        true, given = _has_label(answered.truth, label), _has_label(answered.decisions, label)
        claimed, scores = rows & given & answered.known, shares[:, label]
        block = (
            precise_above(scores[claimed], true[claimed], wish.precision)
            if wish.precision
            else None
        )
        allow = complete_from(scores[true], wish.recall) if wish.recall else None
        usual = (
            float(model.rules.probabilities(model.head.cutoff[None])[0, label]) if several else 1.0
        )
        blocks.append(1.0 if block is None else block)
        if allow is not None:
            allows.append(min(allow, usual))
        elif wish.recall and len(watched) == 1:
            allows.append(0.0)
        else:
            allows.append(usual)
        met = {"precision": block, "recall": allow}
        failed = [name for name, found in met.items() if getattr(wish, name) and found is None]
        labels[model.labels[label]] = {
            "block_above": block and max(block, 0.0),
            "allow_below": allow,
            "positives": int(true.sum()),
            "not_met": failed,
        }
        curves.append(
            _curve(model.labels[label], scores[claimed], true[claimed], max(int(true.sum()), 1))
        )
    promise = Promise(
        None, tuple(watched), tuple(blocks), tuple(allows), banded=wish.recall is not None
    )
    return promise, {
        "met": not any(own["not_met"] for own in labels.values()),
        "labels": labels,
        "curves": curves,
    }


_COUNTED = {"precision": "confident answers", "recall": "rows of the label"}


def _notify_unmet(wish: Wish, told: dict[str, Any], rows: int) -> None:
    for name in ("precision", "recall"):
        target = getattr(wish, name)
        labels = [label for label, own in told.get("labels", {}).items() if name in own["not_met"]]
        if target and (labels or not (told["met"] or "labels" in told)):
            notify(
                f"--{name} {target:g} cannot be met{' for ' + listed(labels) if labels else ''} on "
                f"the {rows:,} rows set aside: "
                f"it takes at least {fewest_rows(target):,} {_COUNTED[name]} with no mistake. "
                "Lower it, or label more."
            )


def outcome(model: Model, answered: Answered) -> dict[str, Any]:
    """How a model's promise fares on these rows."""
    assert model.promise is not None
    decisions, truth, watched = answered.decisions, answered.truth, model.promise.watched
    review = model.promise.review(
        model.rules.probabilities(answered.values), decisions, answered.known
    )
    kept = ~review.needed
    found: dict[str, Any] = {"coverage": float(kept.mean())}
    if review.doubtful is None:
        return found | {
            "kept_precision": float((decisions == truth)[kept].mean()) if kept.any() else None
        }
    found["per_label"] = {}
    for label, doubtful in zip(watched, review.doubtful.T, strict=True):
        true, given = _has_label(truth, label), _has_label(decisions, label)
        sure = given & ~doubtful & answered.known
        if truth.ndim == 2:
            sure &= truth[:, label] >= 0
        rates = {"precision": true[sure], "recall": (given | doubtful | ~answered.known)[true]}
        found["per_label"][model.labels[label]] = {
            name: float(own.mean()) if len(own) else None for name, own in rates.items()
        }
    if review.bands is not None:
        shares = np.bincount(review.bands, minlength=len(BANDS)) / len(kept)
        found["bands"] = dict(zip(BANDS.tolist(), shares.tolist(), strict=True))
    return found


def certify(
    model: Model, examples: Examples, aside: Integers, wish: Wish, threads: int | None
) -> None:
    """Gives the model its promise."""
    answered = Answered.by_model(model, examples.inputs[aside], examples.answers[aside], threads)
    shares = model.rules.probabilities(answered.values)
    watched = wish.watched(model.rules)
    model.promise, told = (
        _for_each(wish, model, watched, shares, answered)
        if watched
        else _for_all(wish, shares, answered)
    )
    if wish.precision and model.task == "multilabel":
        # The promise is about positive predictions, so a doubtful label is no longer one.
        blocks = np.array(model.promise.block_above)
        cutoff = model.head.cutoff.copy()
        cutoff[watched] = np.where(
            blocks < 1, np.maximum(cutoff[watched], logit(blocks) + 1e-9), _NEVER
        )
        model.head = replace(model.head, cutoff=cutoff)
        answered = replace(
            answered, decisions=model.rules.decisions(model.head, answered.values, None)
        )
    _notify_unmet(wish, told, len(aside))
    model.training["promise"] = {
        **vars(wish),
        "rows": len(aside),
        **told,
        **outcome(model, answered),
    }

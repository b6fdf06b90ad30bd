"""A closer look at a model's answers: curves, calibration, residuals and mistakes."""

import hashlib
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from textsift.analysis.histograms import histogram, some_points
from textsift.analysis.mistakes import worst_mistakes
from textsift.arrays import Array, Floats, Mask
from textsift.data.dataset import Dataset
from textsift.data.examples import Examples
from textsift.model.model import Model
from textsift.tasks.base import Scores
from textsift.tasks.metrics import Z_95, calibration_error
from textsift.text.forms import byte_keys
from textsift.training.heads import Answered, Judged

_BINS, _MOST_CURVES, _POINTS = 20, 8, 200
_TOLERATED = 0.1
"""How far the mistakes made may differ from those that the probabilities promise."""
_TRAINING_ROWS, _TRAINING_ROWS_OF_A_NETWORK = 5000, 1000


def reliability(forecasts: Floats, outcomes: Mask, top_label: bool) -> dict[str, Any]:
    places = np.minimum((forecasts * _BINS).astype(np.intp), _BINS - 1)
    counts, said, true = (np.bincount(places, part, _BINS) for part in (None, forecasts, outcomes))
    sureness = forecasts if top_label else np.maximum(forecasts, 1 - forecasts)
    right = outcomes if top_label else outcomes == (forecasts > 0.5)
    promised, made = float((1 - sureness).sum()), int(np.count_nonzero(~right))
    slack = max(Z_95 * np.sqrt((sureness * (1 - sureness)).sum()), _TOLERATED * promised, 1)
    if abs(made - promised) <= slack:
        verdict = "calibrated"
    else:
        verdict = "over-confident" if made > promised else "under-confident"
    bins = [
        {
            "from": at / _BINS,
            "rows": count,
            "probability": said[at] / count,
            "share": (share := true[at] / count),
            "error": np.sqrt(share * (1 - share) / count),
        }
        for at, count in enumerate(counts.tolist())
        if count
    ]
    ece = calibration_error(sureness, right).value
    return {
        "bins": bins,
        "verdict": verdict,
        "ece": ece,
        "promised_mistakes": promised,
        "mistakes": made,
    }


def _curves(model: Model, answered: Answered) -> list[dict[str, Any]]:
    from_commonest = np.argsort(
        [-count for count in model.training["labels"].values()], kind="stable"
    )
    curves = []
    two = len(model.labels) == 2 and model.task != "multilabel"
    labels = [1] if two else from_commonest[:_MOST_CURVES].tolist()
    columns = model.rules.label_scores(answered.values, answered.truth, labels)
    for label, (shares, true) in zip(labels, columns, strict=False):
        if true.all() or not true.any():
            continue
        order = np.argsort(-shares, kind="stable")
        hits = np.cumsum(true[order])
        ends = np.flatnonzero(np.diff(shares[order], append=-1))
        recall = hits[ends] / hits[-1]
        alarms = (ends + 1 - hits[ends]) / (len(hits) - hits[-1])
        kept = np.unique(np.searchsorted(recall + alarms, np.linspace(0, 2 - 1e-9, _POINTS)))
        lines = {"recall": recall, "false_alarms": alarms, "precision": hits[ends] / (ends + 1)}
        curves.append(
            {
                "label": model.labels[label],
                **{name: line[kept].tolist() for name, line in lines.items()},
            }
        )
    return curves


def _one_input(model: Model, examples: Examples) -> dict[str, Any] | None:
    """The fitted line or curve over the points, for a model of one number."""
    layout, columns = model.layout, examples.inputs.columns
    if (
        columns is None
        or layout.text
        or len(layout.features) > 1
        or not layout.numbers
        or model.task not in ("binary", "regression")
    ):
        return None
    x = columns.numbers[:, 0]
    grid = np.linspace(x.min(), x.max(), 100)
    rows = examples.inputs[np.zeros(len(grid), np.intp)]
    rows.columns = replace(columns[np.zeros(len(grid), np.intp)], numbers=grid[:, None])

    def height(scores: Scores, _: slice) -> Array:
        return model.probabilities(scores)[:, 1] if model.labels else model.decide(scores)

    line = np.concatenate(model.in_pieces(height, rows, threads=1))
    names = {
        "input": layout.numbers[0],
        "output": f"probability of {model.labels[1]}" if model.labels else layout.label[0],
    }
    return {
        **names,
        "points": some_points(x, examples.answers),
        "line": {"x": grid.tolist(), "y": line.tolist()},
    }


def fingerprint(examples: Examples) -> str:
    digest = hashlib.sha256(
        byte_keys(examples.inputs.texts).tobytes() + repr(examples.labels).encode()
    )
    columns = examples.inputs.columns
    for part in (examples.answers, *([columns.numbers, columns.levels] if columns else [])):
        digest.update(np.ascontiguousarray(part).tobytes())
    return digest.hexdigest()[:16]


def training_metrics(model: Model, examples: Examples, threads: int | None) -> dict[str, float]:
    """On a sample of the rows that it learned from."""
    most = _TRAINING_ROWS_OF_A_NETWORK if model.scorer.layers() else _TRAINING_ROWS
    rows = np.random.default_rng(0).permutation(len(examples.inputs))[:most]
    answers = examples.answers[examples.inputs.items(rows)]
    answered = Answered.by_model(model, examples.inputs[rows], answers, threads)
    return answered.measure(model.rules).metrics


def diagnose(
    model: Model, dataset: Dataset, judged: Judged | None, threads: int | None
) -> dict[str, Any]:
    examples, rules = dataset.examples, model.rules
    found = {
        "fingerprint": fingerprint(examples),
        "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "one_input": _one_input(model, examples),
    }
    if judged is None:
        return found
    answered = judged.answered
    if not model.labels:
        errors = answered.truth - answered.decisions
        residuals = {
            "points": some_points(answered.decisions, errors),
            "histogram": histogram(errors),
        }
        return found | {
            "residuals": residuals,
            "mistakes": worst_mistakes(model, dataset, judged, threads),
        }
    top_label = model.task == "tagging" or (model.task == "multiclass" and len(model.labels) > 2)
    stages = {"before": judged.uncalibrated and judged.uncalibrated(), "after": answered}
    calibration = {
        stage: reliability(*forecasts, top_label)
        for stage, own in stages.items()
        if own and (forecasts := rules.forecasts(own.values, own.truth))
    }
    subject: object
    if top_label:
        subject = "the likeliest label"
    else:
        subject = "each label" if model.task == "multilabel" else model.labels[1]
    mistakes = worst_mistakes(model, dataset, judged, threads)
    return found | {
        "calibration": calibration,
        "forecasts_of": subject,
        "curves": _curves(model, answered),
        "mistakes": mistakes,
    }

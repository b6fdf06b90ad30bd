"""From a dataset to a model, with the record of how it was made."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from textsift.data.dataset import Dataset
from textsift.errors import TextsiftError, listed, quoted
from textsift.model.coefficients import coefficients
from textsift.model.correction import MOST_CLASSES, Correction, as_questions
from textsift.model.familiar import Familiar
from textsift.model.loading import model_class
from textsift.model.model import Model
from textsift.runtime.workers import Workers
from textsift.tasks import TASKS
from textsift.tasks.base import Task
from textsift.training.blending import blend
from textsift.training.checks import check_trainable
from textsift.training.fit import Fitted, calibrated, calibrates, learn
from textsift.training.heads import Judged
from textsift.training.models import Candidate
from textsift.training.rows import Rows
from textsift.training.settings import Settings
from textsift.version import __version__

_FIXED_BYTES, _BYTES_PER_OUTPUT = 4700, 210
_MOST_CLASSES_WHEN_SHRUNK = 5
_FEWEST_FEATURES, _BYTES_PER_FEATURE = 50, 8


def _room_for_scorer(
    max_bytes: int | None, task: Task, dataset: Dataset, candidates: Sequence[Candidate]
) -> int | None:
    """What is left of the file once its JSON and calibration are in."""
    if max_bytes is None:
        return None
    stop_words = max((one.options.cleaning.stop_words for one in candidates), key=len)
    names = json.dumps(json.dumps([task.labels, asdict(dataset.layout), stop_words]))
    overhead = _FIXED_BYTES + _BYTES_PER_OUTPUT * task.outputs + len(names)
    least = overhead + _FEWEST_FEATURES * (_BYTES_PER_FEATURE + task.outputs)
    if max_bytes < least:
        raise TextsiftError(
            f"No useful model for these labels fits in {max_bytes:,} bytes. "
            f"Give a --max-size of at least {least // 1000 + 1}KB."
        )
    return max_bytes - overhead


def prepare(
    dataset: Dataset, dev: Dataset | None, candidates: Sequence[Candidate], settings: Settings
) -> tuple[Rows, int | None]:
    """The rows, and the bytes that a scorer may take."""
    check_trainable(dataset)
    task = TASKS[dataset.task](dataset.examples.labels)
    if settings.metric not in (None, *task.objectives):
        raise TextsiftError(
            f"--metric cannot be {quoted(settings.metric)} for the task {task.name}. "
            f"Choose from {listed(task.objectives)}."
        )
    for candidate in candidates:
        candidate.check(task.name, bool(dataset.layout.features), settings.max_bytes is not None)
    if dev is not None and not any(one.family.stops_early for one in candidates):
        raise TextsiftError(
            f"--dev tells a model when to stop, but {candidates[0].model!r} has no epochs. "
            "To measure it on that file, give --test."
        )
    room = _room_for_scorer(settings.max_bytes, task, dataset, candidates)
    return Rows.shuffled(
        dataset.examples, task, settings, None if dev is None else dev.examples
    ), room


def fit_candidate(
    rows: Rows, candidate: Candidate, room: int | None, time_limit: float | None, workers: Workers
) -> Fitted:
    if candidate.family.blends:
        return blend(rows, candidate, time_limit, workers)
    return calibrated(rows, candidate, learn(rows, candidate, None, room, workers), workers)


def _correction(rows: Rows, judged: Judged | None) -> Correction | None:
    task, most = (
        rows.task,
        MOST_CLASSES if rows.settings.max_bytes is None else _MOST_CLASSES_WHEN_SHRUNK,
    )
    if (
        judged is None
        or task.name in ("regression", "tagging")
        or (task.name == "multiclass" and task.outputs > most)
    ):
        return None
    answered = judged.answered
    return Correction.learn(
        as_questions(task, task.probabilities(answered.values)),
        answered.truth.reshape(len(answered.truth), -1),
    )


def assemble(dataset: Dataset, rows: Rows, fitted: Fitted) -> Model:
    task, settings, roles = rows.task, rows.settings, dataset.roles
    quality, folds = fitted.validation.quality, fitted.validation.folds
    cleaning = fitted.candidate.options.cleaning
    validation = (
        "date"
        if roles.date
        else "group"
        if roles.group
        else "random"
        if dataset.layout.splitting
        else "stratified"
    )
    record: dict[str, Any] = {
        "version": __version__,
        "task": task.name,
        "rows": len(dataset),
        "labels": dataset.labels,
        **dataset.description(),
        "model": fitted.candidate.model,
        "recipes": [recipe | cleaning.describe() for recipe in fitted.recipes],
        "recipes_compared": fitted.recipes_compared,
        "seed": settings.seed,
        "folds": folds,
        "validation": validation if folds else None,
        "calibrated": calibrates(rows, fitted.candidate),
        "metric": settings.metric,
        "balanced": settings.balance,
        "max_bytes": settings.max_bytes,
        "validated_rows": quality.rows,
        **quality.to_dict(),
        "baseline": fitted.validation.baseline,
        "train_metrics": fitted.train_metrics,
        **fitted.record,
        **coefficients(task, fitted.scorer, fitted.head, dataset.layout),
    }
    model = model_class(task)(task, cleaning, fitted.scorer, fitted.head, dataset.layout, record)
    model.correction = _correction(rows, fitted.validation.judged)
    if model.correction is not None and settings.max_bytes is None:
        model.familiar = Familiar.learn(rows.inputs.texts)
    return model

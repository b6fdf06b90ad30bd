"""From a dataset to a model, with the record of how it was made."""

import json
from typing import Any

from textsift.data.dataset import Dataset
from textsift.errors import TextsiftError, notify
from textsift.model.model import Model
from textsift.runtime.workers import Workers
from textsift.tasks import TASKS
from textsift.tasks.base import Task
from textsift.tasks.quality import Quality
from textsift.training.checks import check_trainable
from textsift.training.fit import fit
from textsift.training.settings import Settings
from textsift.version import __version__

_FIXED_BYTES, _BYTES_PER_OUTPUT = 3500, 160
_FEWEST_FEATURES, _BYTES_PER_FEATURE = 50, 8


def _room_for_scorer(max_bytes: int, task: Task, dataset: Dataset) -> int:
    """What is left of the file once its JSON and calibration are in."""
    names = json.dumps(json.dumps([task.labels, vars(dataset.layout)]))
    overhead = _FIXED_BYTES + _BYTES_PER_OUTPUT * task.outputs + len(names)
    least = overhead + _FEWEST_FEATURES * (_BYTES_PER_FEATURE + task.outputs)
    if max_bytes < least:
        raise TextsiftError(
            f"No useful model for these labels fits in {max_bytes:,} bytes. "
            f"Give a --max-size of at least {least // 1000 + 1}KB."
        )
    return max_bytes - overhead


def train_model(dataset: Dataset, settings: Settings, workers: Workers) -> Model:
    check_trainable(dataset)
    examples = dataset.examples
    task = TASKS[dataset.task](examples.labels)
    room = (
        None if settings.max_bytes is None else _room_for_scorer(settings.max_bytes, task, dataset)
    )
    if not settings.folds:
        notify("With --folds 0 the model has no validation or calibration.")
    fitted = fit(examples, task, settings, room, workers)
    quality, roles = fitted.quality or Quality(0, {}), dataset.roles
    validation = "date" if roles.date else "group" if roles.group else "stratified"
    record: dict[str, Any] = {
        "version": __version__,
        "task": task.name,
        "rows": len(dataset),
        "labels": dataset.labels,
        **dataset.description(),
        "model": settings.model,
        "recipes": fitted.recipes,
        "recipes_compared": fitted.recipes_compared,
        "seed": settings.seed,
        "folds": fitted.folds,
        "validation": validation if fitted.folds else None,
        "calibrated": settings.calibrate,
        "balanced": settings.balance,
        "max_bytes": settings.max_bytes,
        "validated_rows": quality.rows,
        **quality.to_dict(),
        "baseline": fitted.baseline,
    }
    return Model(task, fitted.scorer, fitted.head, dataset.layout, record)

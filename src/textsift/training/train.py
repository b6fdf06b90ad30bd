"""From a dataset to a model, with the record of how it was made."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textsift.arrays import Integers
from textsift.data.dataset import Dataset
from textsift.errors import TextsiftError, listed, notify, quoted
from textsift.model.coefficients import coefficients
from textsift.model.correction import MOST_CLASSES, Correction, as_questions
from textsift.model.familiar import Familiar
from textsift.model.loading import model_class
from textsift.model.model import Model
from textsift.runtime.workers import Workers
from textsift.tasks import TASKS
from textsift.tasks.base import Task
from textsift.training.blending import blend
from textsift.training.certify import Wish, certify, set_aside
from textsift.training.checks import check_trainable
from textsift.training.fit import Fitted, calibrated, calibrates, learn
from textsift.training.heads import Judged
from textsift.training.models import Candidate, model_for
from textsift.training.rows import Rows
from textsift.training.settings import Settings
from textsift.version import __version__

_FIXED_BYTES, _BYTES_PER_OUTPUT = 4730, 210
_MOST_CLASSES_WHEN_SHRUNK = 5
_FEWEST_FEATURES, _BYTES_PER_FEATURE = 50, 8
_BYTES_FOR_A_PROMISE = 350


@dataclass(frozen=True)
class Order:
    """What the user asked to have trained."""

    model: Any
    options: Mapping[str, object] | None
    settings: Settings
    wish: Wish | None = None
    time_limit: float | None = None
    parts_to_certify: int | None = None
    """If given, one row in so many is set aside for the wish."""

    def candidate(self, task: str | None) -> Candidate:
        return Candidate.of(model_for(self.model, task), self.options)


@dataclass(frozen=True)
class Trained:
    dataset: Dataset
    model: Model
    fitted: Fitted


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
    stopping = None if dev is None else dev.examples
    return Rows.shuffled(dataset.examples, task, settings, stopping), room


def training_rows(
    dataset: Dataset, dev: Dataset | None, order: Order, workers: Workers
) -> tuple[Rows, int | None, Integers]:
    """As `prepare`, and the places of the rows that are left out to certify a promise."""
    candidate, settings = order.candidate(dataset.task), order.settings
    if not settings.folds and candidate.family.searches:
        raise TextsiftError(
            f"The model {order.model!r} chooses its settings on folds, so it cannot have "
            "--folds 0. Give more, or one that does not, such as --model linear."
        )
    rows, room = prepare(dataset, dev, [candidate], settings)
    if not settings.folds:
        notify("With --folds 0 the model has no validation or calibration.")
    if order.wish is None:
        return rows, room, np.empty(0, np.intp)
    room = room and room - _BYTES_FOR_A_PROMISE * (2 + len(order.wish.watched(rows.task)))
    kept, aside = set_aside(rows, candidate, order.parts_to_certify, workers)
    stopping = None if dev is None else dev.examples
    return Rows.shuffled(dataset.examples, rows.task, settings, stopping, kept), room, aside


def train_in_memory(
    dataset: Dataset, dev: Dataset | None, order: Order, workers: Workers
) -> Trained:
    candidate = order.candidate(dataset.task)
    rows, room, aside = training_rows(dataset, dev, order, workers)
    if candidate.family.blends:
        fitted = blend(rows, candidate, order.time_limit, workers)
    else:
        fitted = calibrated(rows, candidate, learn(rows, candidate, None, room, workers), workers)
    model = assemble(dataset, rows, fitted)
    if order.wish is not None:
        workers.begin("Certifying")
        certify(model, dataset.examples, aside, order.wish, workers.limit)
    return Trained(dataset, model, fitted)


def _correction(rows: Rows, judged: Judged | None) -> Correction | None:
    task = rows.task
    most = MOST_CLASSES if rows.settings.max_bytes is None else _MOST_CLASSES_WHEN_SHRUNK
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


def _kind_of_folds(dataset: Dataset) -> str:
    if dataset.roles.date:
        return "date"
    if dataset.roles.group:
        return "group"
    return "random" if dataset.layout.splitting else "stratified"


def assemble(dataset: Dataset, rows: Rows, fitted: Fitted) -> Model:
    task, settings = rows.task, rows.settings
    quality, folds = fitted.validation.quality, fitted.validation.folds
    cleaning = fitted.candidate.options.cleaning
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
        "validation": _kind_of_folds(dataset) if folds else None,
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

"""`textsift.train`."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Unpack

from textsift.api.job import Job
from textsift.api.read import DataArguments
from textsift.data.destination import Location
from textsift.data.examples import Label
from textsift.errors import TextsiftError, notify
from textsift.model.model import Model
from textsift.runtime.workers import Progress, Workers
from textsift.training.certify import Wish, certify, set_aside
from textsift.training.models import Candidate, model_for
from textsift.training.rows import Rows
from textsift.training.settings import check_settings, deadline_after
from textsift.training.train import assemble, fit_candidate, prepare

_BYTES_FOR_A_PROMISE = 350


def train(
    data: Any,
    labels: Any = None,
    *,
    output: Location | None = None,
    report: Location | None = None,
    model: str | Callable[[int, int], Any] = "auto",
    options: Mapping[str, object] | None = None,
    folds: int | None = None,
    balance: bool = False,
    calibrate: bool = True,
    metric: str | None = None,
    precision: float | None = None,
    recall: float | None = None,
    positive: Label | None = None,
    max_size: int | str | None = None,
    test: Any = None,
    dev: Any = None,
    time_limit: float | None = None,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **arguments: Unpack[DataArguments],
) -> Model:
    """Choose settings by cross-validation, fit and calibrate a model, and save it to `output`.

    `data`, `labels` and the other `arguments` are as for `read`. `model` is a name, or the class of
    a PyTorch module. `options` are the model's own, as given to `--set`. `test` is data, or (texts,
    labels), that is only measured, and `dev` is such data that tells a model with epochs when to
    stop. The out-of-fold quality is in the model's `metrics`, and all else that was found is in its
    `training`.
    """
    if model != "auto" or not isinstance(options, Mapping):  # The task decides what auto takes.
        Candidate.of(model, options)
    settings = check_settings(folds, balance, calibrate, metric, max_size, seed, device)
    if deadline_after(time_limit) < math.inf and model != "best":
        raise TextsiftError("--time-limit is for --model best, and for tune.")
    wish = Wish.of(precision, recall, positive)
    job = Job(output, report, Workers(threads, progress), (options or {}).values())
    dataset = job.read(data, labels, test, dev, arguments)
    candidate = Candidate.of(model_for(model, dataset.task), options)
    if not settings.folds and candidate.family.searches:
        raise TextsiftError(
            f"The model {model!r} chooses its settings on folds, so it cannot have --folds 0. "
            "Give more, or a model that does not, such as linear."
        )
    rows, room = prepare(dataset, job.dev, [candidate], settings)
    job.warn(dataset)
    if not settings.folds:
        notify("With --folds 0 the model has no validation or calibration.")
    if wish is not None:
        wish.watched(rows.task)
        kept, aside = set_aside(rows, candidate, job.workers)
        rows = Rows.shuffled(
            dataset.examples,
            rows.task,
            settings,
            None if job.dev is None else job.dev.examples,
            kept,
        )
        room = room and room - _BYTES_FOR_A_PROMISE * (2 + len(wish.watched(rows.task)))
    fitted = fit_candidate(rows, candidate, room, time_limit, job.workers)
    trained = assemble(dataset, rows, fitted)
    if wish is not None:
        job.workers.begin("Certifying")
        certify(trained, dataset.examples, aside, wish, threads)
    return job.finish(dataset, trained, fitted, {})

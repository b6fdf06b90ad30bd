"""`textsift.train`."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Unpack

from textsift.api.job import Job, Made, wrap_up
from textsift.api.placing import Scale
from textsift.api.read import DataArguments
from textsift.data.dataset import Dataset
from textsift.data.destination import Location
from textsift.data.examples import Label
from textsift.errors import TextsiftError
from textsift.model.model import Model
from textsift.runtime.workers import Progress, Workers
from textsift.streaming.executors import once
from textsift.streaming.training import Wrap, train_streamed
from textsift.training.certify import Wish
from textsift.training.models import Candidate
from textsift.training.settings import check_settings, deadline_after
from textsift.training.train import Order, train_in_memory


def _train(
    dataset: Callable[[], Dataset],
    dev: Dataset | None,
    order: Order,
    wrap: Wrap[Made],
    workers: Workers,
) -> Made:
    return wrap(train_in_memory(dataset(), dev, order, workers), workers)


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
    stream: bool = False,
    memory: int | str | None = None,
    cluster: Any = None,
    scratch: Location | None = None,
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

    With `stream`, `memory` or `cluster`, and when the data would not fit, the rows are shuffled on
    disk in `scratch`. `cluster` is "local", a Dask scheduler's address or a `distributed.Client`.
    """
    if model != "auto" or not isinstance(options, Mapping):  # The task decides what auto takes.
        Candidate.of(model, options)
    settings = check_settings(folds, balance, calibrate, metric, max_size, seed, device)
    if deadline_after(time_limit) < math.inf and model != "best":
        raise TextsiftError("--time-limit is for --model best, and for tune.")
    order = Order(model, options, settings, Wish.of(precision, recall, positive), time_limit)
    job = Job(output, report, Workers(threads, progress), (options or {}).values())
    scale = Scale(stream, memory, cluster, scratch)
    wrap = partial(wrap_up, report is not None)
    with job.reading((data, labels, arguments), test, dev, [model], scale, seed) as place:
        if place.streamed is None:
            made = once(
                place.executor, "Fitting", partial(_train, place.dataset, job.dev, order, wrap)
            )
        else:
            made = train_streamed(place.streamed, order, wrap, place.executor)
    return job.finish(made, {})

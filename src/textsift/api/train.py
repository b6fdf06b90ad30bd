"""`textsift.train`."""

import os
from collections.abc import Mapping
from typing import Any, Unpack

from textsift.api.evaluate import evaluate_dataset
from textsift.api.read import DataArguments, read, read_for_model
from textsift.data.dataset import Dataset
from textsift.data.destination import Location, check_destination
from textsift.model.model import Model
from textsift.runtime.workers import Progress, Workers
from textsift.training.settings import check_settings
from textsift.training.train import train_model

_SHARED_WITH_TEST = ("keep_label", "drop_label", "encoding", "separator", "header")


def train(
    data: Any,
    labels: Any = None,
    *,
    output: Location | None = None,
    model: str = "auto",
    options: Mapping[str, object] | None = None,
    folds: int | None = None,
    balance: bool = False,
    calibrate: bool = True,
    max_size: int | str | None = None,
    test: Any = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    **arguments: Unpack[DataArguments],
) -> Model:
    """Choose settings by cross-validation, fit and calibrate a model, and save it to `output`.

    `data`, `labels` and the other `arguments` are as for `read`. `options` are the model's own,
    as given to `--set`. `test` is data, or (texts, labels), that is only measured. The out-of-fold
    quality is in the model's `metrics`, and all else that was found is in its `training`.
    """
    settings = check_settings(model, options, folds, balance, calibrate, max_size, seed)
    workers = Workers(threads, progress)
    if output is not None:
        check_destination(
            output, [part for part in (data, test) if isinstance(part, str | os.PathLike)]
        )

    workers.begin("Reading")
    dataset = read(data, labels, **arguments)
    dataset.notify_skipped()
    held_out: Dataset | None = None
    if test is not None:
        shared = {name: value for name, value in arguments.items() if name in _SHARED_WITH_TEST}
        shared = {} if isinstance(test, Dataset) else shared
        texts, answers = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        held_out = read_for_model(
            texts, answers, dataset.layout, dataset.task, list(dataset.labels), shared
        )
        held_out.notify_skipped()
    if output is not None:
        check_destination(
            output, [*dataset.table.paths, *(held_out.table.paths if held_out else ())]
        )

    trained = train_model(dataset, settings, workers)
    trained.predict([""])  # So that the first run compiles all that later ones need.
    if held_out is not None:
        workers.begin("Testing")
        result = evaluate_dataset(trained, held_out, None, threads)
        trained.training.update(test_metrics=result.metrics, test=result.to_dict())
    if output is not None:
        workers.begin("Saving")
        trained.save(output)
    return trained

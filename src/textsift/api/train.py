"""`textsift.train`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from textsift.api.evaluate import evaluate_dataset
from textsift.api.read import DataArguments, read, read_for_model
from textsift.data.dataset import Dataset
from textsift.data.destination import Location, check_destination
from textsift.data.examples import Inputs
from textsift.errors import TextsiftError
from textsift.model.model import Model
from textsift.runtime.workers import Progress, Workers
from textsift.text.texts import Texts
from textsift.training.models import Candidate
from textsift.training.settings import check_settings
from textsift.training.train import train_model

_SHARED_WITH_TEST = ("keep_label", "drop_label", "encoding", "separator", "header")


class Job:
    """What comes before and after the fitting, for `train` and `tune` alike."""

    def __init__(self, output: Location | None, workers: Workers, values: Iterable[object]) -> None:
        """`values` are those of the model's options, some of which may name files."""
        self.workers, self._output = workers, output
        self._test: Dataset | None = None
        self._spare(values)

    def _spare(self, inputs: Iterable[object]) -> None:
        if self._output is not None:
            paths = [part for part in inputs if isinstance(part, str | os.PathLike)]
            check_destination(self._output, paths)

    def read(self, data: Any, labels: Any, test: Any, arguments: DataArguments) -> Dataset:
        self._spare([data, test])
        self.workers.begin("Reading")
        dataset = read(data, labels, **arguments)
        dataset.notify_skipped()
        self._spare(dataset.table.paths)
        if test is not None:
            shared = {name: value for name, value in arguments.items() if name in _SHARED_WITH_TEST}
            shared = {} if isinstance(test, Dataset) else shared
            texts, answers = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
            self._test = read_for_model(
                texts, answers, dataset.layout, dataset.task, list(dataset.labels), shared
            )
            self._test.notify_skipped()
            self._spare(self._test.table.paths)
        return dataset

    def finish(self, model: Model, threads: int | None) -> Model:
        # So that the first run compiles all that later ones need.
        model.values(Inputs(Texts.from_strings([""])), threads)
        if self._test is not None:
            self.workers.begin("Testing")
            result = evaluate_dataset(model, self._test, None, threads)
            model.training.update(test_metrics=result.metrics, test=result.to_dict())
        if self._output is not None:
            self.workers.begin("Saving")
            model.save(self._output)
        return model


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
    metric: str | None = None,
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
    candidate = Candidate.of(model, options)
    settings = check_settings(folds, balance, calibrate, metric, max_size, seed)
    if not settings.folds and candidate.family.searches:
        raise TextsiftError(
            f"The model {model!r} chooses its settings on folds, so it cannot have --folds 0. "
            "Add --model linear."
        )
    job = Job(output, Workers(threads, progress), (options or {}).values())
    dataset = job.read(data, labels, test, arguments)
    return job.finish(train_model(dataset, candidate, settings, job.workers), threads)

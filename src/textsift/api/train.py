"""`textsift.train`."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Unpack

from textsift.api.evaluate import evaluate_dataset
from textsift.api.read import DataArguments, read, read_for_model
from textsift.data.dataset import Dataset
from textsift.data.destination import Location, check_destination
from textsift.errors import TextsiftError
from textsift.model.model import Model
from textsift.runtime.workers import Progress, Workers
from textsift.training.models import Candidate, model_for
from textsift.training.settings import check_settings, deadline_after
from textsift.training.train import train_model

_SHARED_WITH_TEST = ("keep_label", "drop_label", "encoding", "separator", "header")


class Job:
    """What comes before and after the fitting, for `train` and `tune` alike."""

    def __init__(self, output: Location | None, workers: Workers, values: Iterable[object]) -> None:
        """`values` are those of the model's options, some of which may name files."""
        self.workers, self._output = workers, output
        self._test: Dataset | None = None
        self.dev: Dataset | None = None
        self._spare(values)

    def _spare(self, inputs: Iterable[object]) -> None:
        if self._output is not None:
            paths = [part for part in inputs if isinstance(part, str | os.PathLike)]
            check_destination(self._output, paths)

    def read(
        self, data: Any, labels: Any, test: Any, dev: Any, arguments: DataArguments
    ) -> Dataset:
        self._spare([data, test, dev])
        self.workers.begin("Reading")
        dataset = self._accepted(read(data, labels, **arguments))

        def read_like(other: Any) -> Dataset:
            shared = {name: value for name, value in arguments.items() if name in _SHARED_WITH_TEST}
            shared = {} if isinstance(other, Dataset) else shared
            texts, answers = (
                other if isinstance(other, tuple) and len(other) == 2 else (other, None)
            )
            known = list(dataset.labels)
            return self._accepted(
                read_for_model(texts, answers, dataset.layout, dataset.task, known, shared)
            )

        self._test, self.dev = (
            None if other is None else read_like(other) for other in (test, dev)
        )
        return dataset

    def _accepted(self, dataset: Dataset) -> Dataset:
        dataset.notify_skipped()
        self._spare(dataset.table.paths)
        return dataset

    def finish(self, model: Model, threads: int | None) -> Model:
        # So that the first run compiles all that later ones need.
        model.in_pieces(lambda scores, _: model.decide(scores), model.blank(), threads)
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
    model: str | Callable[[int, int], Any] = "auto",
    options: Mapping[str, object] | None = None,
    folds: int | None = None,
    balance: bool = False,
    calibrate: bool = True,
    metric: str | None = None,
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
    job = Job(output, Workers(threads, progress), (options or {}).values())
    dataset = job.read(data, labels, test, dev, arguments)
    candidate = Candidate.of(model_for(model, dataset.task), options)
    if not settings.folds and candidate.family.searches:
        raise TextsiftError(
            f"The model {model!r} chooses its settings on folds, so it cannot have --folds 0. "
            "Add --model linear."
        )
    return job.finish(
        train_model(dataset, job.dev, candidate, settings, time_limit, job.workers), threads
    )

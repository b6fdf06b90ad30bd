"""`textsift.evaluate`."""

from functools import partial
from typing import Any, Unpack

from textsift.analysis.evaluation import Evaluation, evaluate_model
from textsift.api.display import check_report, save_report
from textsift.api.load import opened
from textsift.api.read import DataArguments, read_for_model, table_for_model
from textsift.data.dataset import Dataset
from textsift.data.destination import Location
from textsift.errors import TextsiftError, counted, listed, notify
from textsift.model.model import Model
from textsift.streaming.evaluation import evaluate_streamed, within_memory

_FOR_TRAINING = ("weight", "group", "date", "feature", "category")


def _check_arguments(model: Model, arguments: DataArguments) -> None:
    if unused := [name for name in _FOR_TRAINING if arguments.get(name) is not None]:
        raise TextsiftError(f"{listed(unused)} is for training. For quality by group, give by=.")
    if arguments.get("task") not in (None, model.task):
        raise TextsiftError(f"The model's task is {model.task}. Leave out --task.")


def test_set(model: Model, data: Any, labels: Any, arguments: DataArguments) -> Dataset:
    _check_arguments(model, arguments)
    dataset = read_for_model(data, labels, model.layout, model.task, model.labels, arguments)
    dataset.notify_skipped()
    return dataset


def _told(model: Model, result: Evaluation) -> Evaluation:
    if unseen := result.unseen_labels:
        rows = counted(sum(unseen.values()), "token" if model.layout.splitting else "row")
        notify(f"The model never saw the label {listed(unseen)} ({rows}), which counts as wrong.")
    return result


def evaluate_dataset(
    model: Model, dataset: Dataset, by: str | None, threads: int | None
) -> Evaluation:
    return _told(model, evaluate_model(model, dataset, by, threads))


def evaluate(
    model: Model | Location,
    data: Any,
    labels: Any = None,
    *,
    by: str | None = None,
    report: Location | None = None,
    device: str | None = None,
    threads: int | None = None,
    **arguments: Unpack[DataArguments],
) -> Evaluation:
    """Measure a model on labelled data: overall, for each label, and for each value of `by`.

    `data`, `labels` and the other `arguments` are as for `read`, except that the columns
    default to those that the model was trained on.
    """
    check_report(report, [model, data])
    model = opened(model, device)
    _check_arguments(model, arguments)
    read = partial(test_set, model, labels=labels, arguments=arguments)
    if labels is not None or isinstance(data, Dataset):
        result = evaluate_dataset(model, read(data), by, threads)
    else:
        table = table_for_model(data, model.layout, model.task, arguments)
        check_report(report, table.paths)
        if loaded := within_memory(table, model.rules.outputs):
            result = evaluate_dataset(model, read(loaded), by, threads)
        else:
            result = _told(model, evaluate_streamed(model, table, read, by, threads))
    save_report(result, report)
    return result

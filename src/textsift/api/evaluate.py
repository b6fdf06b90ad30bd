"""`textsift.evaluate`."""

from typing import Any, Unpack

from textsift.analysis.evaluation import Evaluation, evaluate_model
from textsift.api.display import check_report, save_report
from textsift.api.load import opened
from textsift.api.read import DataArguments, read_for_model
from textsift.data.dataset import Dataset
from textsift.data.destination import Location
from textsift.errors import TextsiftError, counted, listed, notify
from textsift.model.model import Model

_FOR_TRAINING = ("weight", "group", "date", "feature", "category")


def test_set(model: Model, data: Any, labels: Any, arguments: DataArguments) -> Dataset:
    if unused := [name for name in _FOR_TRAINING if arguments.get(name) is not None]:
        raise TextsiftError(f"{listed(unused)} is for training. For quality by group, give by=.")
    if arguments.get("task") not in (None, model.task):
        raise TextsiftError(f"The model's task is {model.task}. Leave out --task.")
    dataset = read_for_model(data, labels, model.layout, model.task, model.labels, arguments)
    dataset.notify_skipped()
    return dataset


def evaluate_dataset(
    model: Model, dataset: Dataset, by: str | None, threads: int | None
) -> Evaluation:
    result = evaluate_model(model, dataset, by, threads)
    if unseen := result.unseen_labels:
        rows = counted(sum(unseen.values()), "token" if model.layout.splitting else "row")
        notify(f"The model never saw the label {listed(unseen)} ({rows}), which counts as wrong.")
    return result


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
    dataset = test_set(model, data, labels, arguments)
    check_report(report, dataset.table.paths)
    save_report(result := evaluate_dataset(model, dataset, by, threads), report)
    return result

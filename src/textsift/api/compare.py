"""`textsift.compare`."""

import os
from typing import Any, Unpack

import numpy as np

from textsift.analysis.comparison import Comparison, compare_models
from textsift.api.display import check_report, save_report
from textsift.api.evaluate import evaluate_dataset, test_set
from textsift.api.load import opened
from textsift.api.read import DataArguments
from textsift.data.destination import Location, check_destination
from textsift.data.output import Results, writer_for
from textsift.errors import TextsiftError
from textsift.model.model import Model


def compare(
    a: Model | Location,
    b: Model | Location,
    data: Any,
    labels: Any = None,
    *,
    metric: str | None = None,
    output: Location | None = None,
    report: Location | None = None,
    device: str | None = None,
    threads: int | None = None,
    **arguments: Unpack[DataArguments],
) -> Comparison:
    """Measure two models on the same rows, with a paired interval for each difference.

    `metric` decides the verdict. The rows whose answers differ are written to `output`.
    """
    write = None if output is None else writer_for(output)
    models = [opened(a, device), opened(b, device)]
    files = [part for part in (a, b) if not isinstance(part, Model)]
    if len({"multiclass" if model.task == "binary" else model.task for model in models}) > 1:
        raise TextsiftError(
            f"The models have different tasks: {models[0].task} and {models[1].task}."
        )
    first = test_set(models[0], data, labels, arguments)
    second = test_set(models[1], first.table if labels is None else data, labels, arguments)
    if set(first.layout.label) != set(second.layout.label) or not np.array_equal(
        first.row_numbers, second.row_numbers
    ):
        raise TextsiftError(
            "The models would be measured on different rows or labels. Give --text and --label."
        )
    check_report(report, [*files, *first.table.paths, output])
    if output is not None:
        check_destination(output, [*files, *first.table.paths])
    results = [
        evaluate_dataset(*pair, None, threads) for pair in zip(models, (first, second), strict=True)
    ]
    names = [
        part.training["model"] if isinstance(part, Model) else os.fspath(part) for part in (a, b)
    ]
    result = compare_models(models, names, results, first, metric)
    if write is not None:
        write(Results([result.changed]))
    save_report(result, report)
    return result

"""`textsift.shares`."""

from collections.abc import Sequence
from typing import Any, Unpack

from textsift.analysis.shares import Shares, estimate_shares
from textsift.api.display import check_report, save_report
from textsift.api.load import opened
from textsift.api.predict import given_labels, input_reader
from textsift.api.read import FileArguments, normalised
from textsift.data.destination import Location
from textsift.errors import TextsiftError
from textsift.model.correction import MOST_CLASSES
from textsift.model.model import Model


def shares(
    model: Model | Location,
    data: Any,
    *,
    by: str | None = None,
    label: str | Sequence[str] | None = None,
    report: Location | None = None,
    device: str | None = None,
    threads: int | None = None,
    **arguments: Unpack[FileArguments],
) -> Shares:
    """Estimate each label's share of `data`, overall and for each value of `by`.

    Rows with a label, in the model's column or in `label`, count as known.
    """
    check_report(report, [model, data])
    model = opened(model, device)
    if model.task in ("regression", "tagging"):
        raise TextsiftError(
            f"shares counts classes and labels, but the model's task is {model.task}."
        )
    if model.correction is None:
        raise TextsiftError(
            "This model has no record of its errors to correct for. Train it with folds and at "
            f"most {MOST_CLASSES} classes, or five with --max-size."
        )
    given = normalised(arguments, FileArguments)
    reader = input_reader(model, data, given, labelled=label is not None or by is not None)
    check_report(report, reader.table.paths)
    columns = given_labels(reader, [label] if isinstance(label, str) else label or ())
    result = estimate_shares(
        model, reader, columns, by and reader.table.require(by, "--by"), threads
    )
    save_report(result, report)
    return result

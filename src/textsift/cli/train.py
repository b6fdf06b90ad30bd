"""`textsift train`."""

import os
import time
from typing import Annotated

import textsift
from textsift.cli import options as shared
from textsift.cli.feedback import progress_bar, show, show_json
from textsift.cli.options import output as output_option
from textsift.cli.options import training
from textsift.errors import TextsiftError, quoted
from textsift.views.summary import training_summary

_DEFAULT_OUTPUT = "model.sift"


def _pairs(settings: list[str]) -> dict[str, str]:
    for setting in settings:
        if "=" not in setting:
            raise TextsiftError(f"--set takes KEY=VALUE, such as C=0.5, not {quoted(setting)}.")
    return dict(setting.split("=", 1) for setting in settings)


def _refuse_to_replace_default() -> None:
    if os.path.lexists(_DEFAULT_OUTPUT):
        raise TextsiftError(
            f"{_DEFAULT_OUTPUT} exists already. "
            f"Give -o another name, or -o {_DEFAULT_OUTPUT} to replace it."
        )


def train(
    data: shared.Data,
    output: Annotated[
        str | None,
        output_option(
            "--output", "-o", metavar="FILE", help="Save here instead of a new model.sift."
        ),
    ] = None,
    max_size: Annotated[
        str | None,
        output_option("--max-size", metavar="SIZE", help="Shrink the model to fit, as in 1MB."),
    ] = None,
    as_json: shared.Json = False,
    text: shared.Text = None,
    label: shared.Label = None,
    id: shared.Id = None,
    task: shared.Task = None,
    keep_label: shared.KeepLabel = None,
    drop_label: shared.DropLabel = None,
    blank_rows: shared.BlankRows = None,
    model: Annotated[
        str,
        training(
            "--model", metavar="NAME", help="auto (the default) searches; linear fits one recipe."
        ),
    ] = "auto",
    settings: Annotated[
        list[str] | None,
        training(
            "--set",
            metavar="KEY=VALUE",
            help="One of the model's own options. An unknown KEY lists them.",
        ),
    ] = None,
    folds: Annotated[
        int | None,
        training("--folds", metavar="K", help="Cross-validation folds: 7 by default, 0 for none."),
    ] = None,
    group: Annotated[
        str | None,
        training("--group", metavar="COL", help="Keep rows that share this value in one fold."),
    ] = None,
    date: Annotated[
        str | None, training("--date", metavar="COL", help="Validate on the newest rows.")
    ] = None,
    weight: Annotated[
        str | None, training("--weight", metavar="COL", help="How much each row counts.")
    ] = None,
    balance: Annotated[
        bool, training("--balance", help="Decide as if all classes were equally common.")
    ] = False,
    no_calibrate: Annotated[
        bool, training("--no-calibrate", help="Keep the model's own probabilities.")
    ] = False,
    test: Annotated[
        str | None, training("--test", metavar="FILE", help="Also measure the model on this data.")
    ] = None,
    seed: Annotated[
        int, training("--seed", metavar="N", help="Decides the folds and the order of rows.")
    ] = 0,
    encoding: shared.Encoding = None,
    separator: shared.Separator = None,
    header: shared.Header = None,
    sheet: shared.Sheet = None,
    threads: shared.Threads = None,
) -> None:
    """Train a model on labelled text, save it, and print its out-of-fold quality."""
    started = time.perf_counter()
    if output is None:
        _refuse_to_replace_default()
        output = _DEFAULT_OUTPUT
    with progress_bar("Starting") as progress:
        trained = textsift.train(
            data,
            output=output,
            model=model,
            options=_pairs(settings or []),
            folds=folds,
            balance=balance,
            calibrate=not no_calibrate,
            max_size=max_size,
            test=test,
            seed=seed,
            threads=threads,
            progress=progress,
            text=text,
            label=label,
            id=id,
            task=task,
            keep_label=keep_label,
            drop_label=drop_label,
            blank_rows=blank_rows,
            weight=weight,
            group=group,
            date=date,
            encoding=encoding,
            separator=separator,
            header=header,
            sheet=sheet,
        )
    size, seconds = os.path.getsize(os.path.expanduser(output)), time.perf_counter() - started
    report = {**trained.training, "output": output, "bytes": size, "seconds": round(seconds, 2)}
    if as_json:
        show_json(report)
    else:
        show(training_summary(report))

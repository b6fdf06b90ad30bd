"""`textsift train`."""

import os
import time
from typing import Annotated, Any

import textsift
from textsift.cli.feedback import progress_bar, show, show_json
from textsift.cli.options import (
    COMMON,
    LABELS,
    Data,
    Json,
    Many,
    One,
    passing_on,
    training,
    writing,
)
from textsift.errors import TextsiftError, quoted
from textsift.views.summary import training_summary

_DEFAULT_OUTPUT = "model.sift"
_VALIDATION = {
    "folds": Annotated[int | None, training("--folds K", "7 by default; 0 for no validation.")],
    "group": Annotated[One, training("--group COL", "Keep rows with the same value in one fold.")],
    "date": Annotated[One, training("--date COL", "Validate on the newest rows.")],
    "weight": Annotated[One, training("--weight COL", "How much each row counts.")],
    "test": Annotated[One, training("--test FILE", "Also measure the model on this data.")],
}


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


@passing_on(_VALIDATION | COMMON | LABELS)
def train(
    data: Data,
    output: Annotated[
        One, writing("--output FILE", "Save here, not to a new model.sift.", "-o")
    ] = None,
    max_size: Annotated[One, writing("--max-size SIZE", "Shrink the model to fit: 1MB.")] = None,
    as_json: Json = False,
    model: Annotated[str, training("--model NAME", "auto (the default) or linear.")] = "auto",
    settings: Annotated[
        Many, training("--set KEY=VALUE", "An option of the model. An unknown KEY lists them.")
    ] = None,
    balance: Annotated[
        bool, training("--balance", "Decide as if classes were equally common.")
    ] = False,
    no_calibrate: Annotated[
        bool, training("--no-calibrate", "Keep the model's own probabilities.")
    ] = False,
    seed: Annotated[int, training("--seed N", "Decides the folds and the order of rows.")] = 0,
    **arguments: Any,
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
            balance=balance,
            calibrate=not no_calibrate,
            max_size=max_size,
            seed=seed,
            progress=progress,
            **arguments,
        )
    size, seconds = os.path.getsize(os.path.expanduser(output)), time.perf_counter() - started
    report = {**trained.training, "output": output, "bytes": size, "seconds": round(seconds, 2)}
    if as_json:
        show_json(report)
    else:
        show(training_summary(report))

"""`textsift train`."""

import os
import time
from collections.abc import Callable
from typing import Annotated, Any

import textsift
from textsift.cli.feedback import progress_bar, show_result
from textsift.cli.options import (
    COMMON,
    FEATURES,
    LABELS,
    Cluster,
    Data,
    Device,
    Json,
    Many,
    One,
    ReportFile,
    large,
    passing_on,
    set_options,
    training,
    writing,
)
from textsift.errors import TextsiftError

_DEFAULT_OUTPUT = "model.sift"
_TRAINING = {
    "output": Annotated[One, writing("--output FILE", "Save here, not to a new model.sift.", "-o")],
    "max_size": Annotated[One, writing("--max-size SIZE", "Shrink the model to fit: 1MB.")],
    "report": ReportFile,
    "as_json": Json,
    "settings": Annotated[
        Many, training("--set KEY=VALUE", "An option of the model. An unknown KEY lists them.")
    ],
    "metric": Annotated[One, training("--metric NAME", "What to aim for, such as macro_f1.")],
    "balance": Annotated[bool, training("--balance", "Decide as if classes were equally common.")],
    "no_calibrate": Annotated[
        bool, training("--no-calibrate", "Keep the model's own probabilities.")
    ],
    "device": Device,
    "stream": Annotated[
        bool, large("--stream", "Train in bounded memory, however large the data.")
    ],
    "memory": Annotated[One, large("--memory SIZE", "That bound: 2GB by default.")],
    "cluster": Cluster,
    "scratch": Annotated[One, large("--scratch FOLDER", "Where to shuffle the rows.")],
    "seed": Annotated[int | None, training("--seed N", "Decides the folds and the order of rows.")],
    "folds": Annotated[int | None, training("--folds K", "7 by default; 0 for no validation.")],
    "group": Annotated[One, training("--group COL", "Keep rows with the same value in one fold.")],
    "date": Annotated[One, training("--date COL", "Validate on the newest rows.")],
    "weight": Annotated[One, training("--weight COL", "How much each row counts.")],
    "test": Annotated[One, training("--test FILE", "Also measure the model on this data.")],
    "dev": Annotated[One, training("--dev FILE", "Stop the epochs by the quality on this data.")],
}
OPTIONS = _TRAINING | COMMON | LABELS | FEATURES
SOME_FOLDS = Annotated[int | None, training("--folds K", "7 by default.")]


def run_training(
    function: Callable[..., dict[str, Any]],
    *,
    output: str | None,
    as_json: bool,
    settings: list[str] | None,
    balance: bool,
    no_calibrate: bool,
    stream: bool,
    seed: int | None,
    **arguments: Any,
) -> None:
    started = time.perf_counter()
    if output is None and os.path.lexists(_DEFAULT_OUTPUT):
        raise TextsiftError(
            f"{_DEFAULT_OUTPUT} exists already. "
            f"Give -o another name, or -o {_DEFAULT_OUTPUT} to replace it."
        )
    output = _DEFAULT_OUTPUT if output is None else output
    with progress_bar("Starting") as progress:
        report = function(
            output=output,
            options=set_options(settings),
            balance=bool(balance),
            calibrate=not no_calibrate,
            stream=bool(stream),
            seed=seed or 0,
            progress=progress,
            **arguments,
        )
    size = os.path.getsize(os.path.expanduser(output))
    seconds = time.perf_counter() - started
    report = {**report, "output": output, "bytes": size, "seconds": round(seconds, 2)}
    show_result("training", report, as_json, arguments["report"])


@passing_on(OPTIONS)
def train(
    data: Data,
    model: Annotated[
        str,
        training(
            "--model NAME",
            "auto (the default), linear, nb, logistic, ridge, crf, mlp, cnn, gru, hybrid, affix, "
            "embed, finetune or best.",
        ),
    ] = "auto",
    precision: Annotated[
        float | None, training("--precision P", "Promise that the answers kept are this right.")
    ] = None,
    recall: Annotated[
        float | None, training("--recall P", "Promise that this share is not missed.")
    ] = None,
    positive: Annotated[
        One, training("--positive LABEL", "The class that the promise is about.")
    ] = None,
    time_limit: Annotated[
        float | None, training("--time-limit SECONDS", "For --model best: 900 by default.")
    ] = None,
    **arguments: Any,
) -> None:
    """Train a model on labelled text, save it, and print its out-of-fold quality."""

    def fit(**shared: Any) -> dict[str, Any]:
        wish: dict[str, Any] = {"precision": precision, "recall": recall, "positive": positive}
        return textsift.train(data, model=model, **wish, time_limit=time_limit, **shared).training

    run_training(fit, **arguments)

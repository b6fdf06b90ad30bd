"""`textsift tune`."""

from typing import Annotated, Any

import textsift
from textsift.cli.options import Data, Many, One, pairs, passing_on, training
from textsift.cli.train import OPTIONS, SOME_FOLDS, run_training

_METRIC = Annotated[One, training("--metric NAME", "What to rank by. Default: log_loss or rmse.")]


@passing_on(OPTIONS | {"metric": _METRIC, "folds": SOME_FOLDS})
def tune(
    data: Data,
    model: Annotated[
        Many, training("--model NAME", "Repeat to rank several. Default: the core models.")
    ] = None,
    grid: Annotated[
        Many, training("--grid KEY=A,B,C", "The values to try for an option. Repeatable.")
    ] = None,
    time_limit: Annotated[
        float | None, training("--time-limit SECONDS", "Then stop trying, and fit the best so far.")
    ] = None,
    **arguments: Any,
) -> None:
    """Cross-validate every combination of models and options, and save the best."""
    values: dict[str, list[str]] = {}
    for name, given in pairs(grid, "--grid"):
        values.setdefault(name, []).extend(
            value.strip() for value in given.split(",") if value.strip()
        )

    def search(**shared: Any) -> dict[str, Any]:
        found = textsift.tune(data, model=model, grid=values, time_limit=time_limit, **shared)
        return found.to_dict()

    run_training(search, **arguments)

"""`textsift.tune`."""

import math
import time
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, Unpack

import numpy as np

from textsift.analysis.tuning import Tuning
from textsift.api.job import Job, wrap_up
from textsift.api.placing import Scale
from textsift.api.read import DataArguments
from textsift.data.destination import Location
from textsift.errors import TextsiftError, counted, notify
from textsift.runtime.workers import Progress, Workers
from textsift.streaming.tuning import Search, run_search
from textsift.training import tune as tuning
from textsift.training.grid import combinations, several
from textsift.training.settings import check_settings, deadline_after


def _result(tried: tuning.Tried, model: str, options: dict[str, Any]) -> dict[str, Any]:
    named = {"model": model, "options": options}
    if tried.error:
        return {**named, "mean": math.nan, "error": str(tried.error)}
    defined = tried.by_fold[~np.isnan(tried.by_fold)]
    return {
        **named,
        "mean": tried.mean(),
        "spread": float(defined.std()) if len(defined) else math.nan,
        "train": tried.on_training,
        "seconds": round(tried.seconds, 3),
        "folds": tried.by_fold.tolist(),
    }


def tune(
    data: Any,
    labels: Any = None,
    *,
    output: Location | None = None,
    report: Location | None = None,
    model: str | Sequence[str] | None = None,
    grid: Mapping[str, Any] | None = None,
    options: Mapping[str, object] | None = None,
    metric: str | None = None,
    time_limit: float | None = None,
    folds: int | None = None,
    balance: bool = False,
    calibrate: bool = True,
    max_size: int | str | None = None,
    test: Any = None,
    dev: Any = None,
    stream: bool = False,
    memory: int | str | None = None,
    cluster: Any = None,
    scratch: Location | None = None,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **arguments: Unpack[DataArguments],
) -> Tuning:
    """Cross-validate each `model` with every combination in `grid`, and refit the best.

    `grid` maps an option to its values, and `options` hold for all. The rest is as for `train`.
    """
    end = time.time() + deadline_after(time_limit) - time.monotonic()
    settings = check_settings(folds, balance, calibrate, metric, max_size, seed, device)
    if not settings.folds:
        raise TextsiftError("tune compares models on folds, so it cannot have --folds 0.")
    if not all(isinstance(part, Mapping | None) for part in (grid, options)):
        raise TextsiftError("grid and options are dictionaries, such as grid={'C': [0.1, 1, 10]}.")
    grid = {name: several(name, given) for name, given in (grid or {}).items()}
    options = options or {}
    models = [] if model is None else several("model", model)
    if models and "auto" not in models:  # So that a mistake shows before the data is read.
        combinations(models, grid, options)

    job = Job(
        output, report, Workers(threads, progress), [*options.values(), *chain(*grid.values())]
    )
    scale = Scale(stream, memory, cluster, scratch)
    wrap = partial(wrap_up, report is not None)
    with job.reading((data, labels, arguments), test, dev, models, scale, seed) as place:
        search = Search(place.dataset, job.dev, models, grid, options, settings, end)
        found = run_search(search, place.streamed, wrap, place.executor)
    metric, entries = found.metric, found.entries
    results = [
        {"rank": rank, **_result(tried, *entries[tried.number])}
        for rank, tried in enumerate(found.tried, 1)
    ]
    if untried := len(entries) - len(results):
        notify(f"The time limit left {counted(untried, 'candidate')} of {len(entries):,} untried.")
    if unmeasured := int(np.isnan(found.tried[0].by_fold).sum()):
        notify(
            f"The means leave out {counted(unmeasured, 'fold')} with too few rows to "
            f"measure {metric}."
        )
    trained = job.finish(found.made, {"results": results, "metric": metric})
    return Tuning(trained, metric, results, untried, found.fold_of)

"""`textsift.audit`."""

from typing import Any, Unpack

from textsift.analysis.audit import Audit, audit_dataset
from textsift.api.display import save_report
from textsift.api.job import Job, read_beside
from textsift.api.read import DataArguments, read
from textsift.data.destination import Location
from textsift.data.output import Results, writer_for
from textsift.errors import TextsiftError
from textsift.runtime.workers import Progress, Workers
from textsift.training.models import Candidate, model_for
from textsift.training.second_opinion import second_opinion
from textsift.training.settings import DEFAULT_FOLDS, check_settings
from textsift.training.train import prepare


def audit(
    data: Any,
    labels: Any = None,
    *,
    output: Location | None = None,
    test: Any = None,
    folds: int = DEFAULT_FOLDS,
    report: Location | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
    **arguments: Unpack[DataArguments],
) -> Audit:
    """Find likely wrong labels, duplicates, overlap with `test`, and tokens that give labels away.

    The suspects are written to `output`. The rest is as for `train`.
    """
    settings = check_settings(folds, False, True, None, None, seed, None)
    if not settings.folds or arguments.get("date") is not None:
        raise TextsiftError(
            "audit judges every row by a model of the others, so it takes no --date or --folds 0."
        )
    write = None if output is None else writer_for(output)
    job = Job(output, report, Workers(threads, progress), ())
    job.spare([data, test])
    dataset = read(data, labels, **arguments)
    dataset.notify_skipped()
    tested = None if test is None else read_beside(test, dataset, arguments)
    job.spare(path for own in (dataset, tested) if own for path in own.table.paths)
    candidate = Candidate.of(model_for("auto", dataset.task), None)
    rows, _ = prepare(dataset, None, [candidate], settings)
    result = audit_dataset(
        dataset, tested, rows.task, second_opinion(rows, candidate, job.workers), job.workers
    )
    if write is not None:
        write(Results([result.suspects]))
    save_report(result, report)
    return result

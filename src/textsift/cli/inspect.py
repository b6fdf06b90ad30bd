"""`textsift explore` and `textsift audit`."""

from typing import Annotated, Any

import textsift
from textsift.cli.feedback import progress_bar, show_result
from textsift.cli.options import (
    COMMON,
    FEATURES,
    LABELS,
    Data,
    Json,
    Many,
    One,
    ReportFile,
    general,
    passing_on,
    set_options,
    writing,
)
from textsift.cli.train import OPTIONS, SOME_FOLDS


@passing_on(COMMON | LABELS)
def explore(
    data: Data,
    by: Annotated[One, general("--by COL", "Describe the groups that share a value.")] = None,
    min_rows: Annotated[
        int, general("--min-rows N", "Give label rates only for groups this large.")
    ] = 1,
    trend: Annotated[
        tuple[str, str] | None, general("--trend X Y", "How column Y moves with column X.")
    ] = None,
    missing: Annotated[Many, general("--missing VALUE", "What stands for a gap in X or Y.")] = None,
    settings: Annotated[Many, general("--set KEY=VALUE", "clean, stop_words or stem.")] = None,
    report: ReportFile = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Describe the data, before any model: its labels, words, groups and trends."""
    options = set_options(settings)
    with progress_bar("Exploring"):
        result = textsift.explore(
            data,
            by=by,
            min_rows=min_rows,
            trend=trend,
            missing=missing,
            options=options,
            report=report,
            **arguments,
        )
    show_result(result.kind, result.to_dict(), as_json, report)


@passing_on(
    COMMON
    | LABELS
    | FEATURES
    | {name: OPTIONS[name] for name in ("group", "seed")}
    | {"folds": SOME_FOLDS}
)
def audit(
    data: Data,
    test: Annotated[One, general("--test FILE", "Also look for overlap with this data.")] = None,
    output: Annotated[One, writing("--output FILE", "Write every suspect row.", "-o")] = None,
    report: ReportFile = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Find likely wrong labels, duplicates, and tokens that give a label away."""
    given = {name: value for name, value in arguments.items() if value is not None}
    with progress_bar("Starting") as progress:
        result = textsift.audit(
            data, test=test, output=output, report=report, progress=progress, **given
        )
    show_result(
        result.kind, result.to_dict() if as_json else result.for_page(), as_json, output, report
    )

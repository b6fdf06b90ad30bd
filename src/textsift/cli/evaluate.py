"""`textsift evaluate`, `textsift compare` and `textsift shares`."""

from typing import Annotated, Any

from typer import Argument

import textsift
from textsift.cli.feedback import progress_bar, show_result
from textsift.cli.options import (
    COMMON,
    LABELS,
    Data,
    Device,
    Json,
    Many,
    ModelFile,
    One,
    ReportFile,
    general,
    passing_on,
    writing,
)

_MEASURING = COMMON | LABELS | {"device": Device}


@passing_on(_MEASURING)
def evaluate(
    model: ModelFile,
    data: Data,
    by: Annotated[One, writing("--by COL", "Also measure each value of this column.")] = None,
    report: ReportFile = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Measure a model on labelled text, with 95% intervals."""
    with progress_bar("Evaluating"):
        result = textsift.evaluate(model, data, by=by, report=report, **arguments)
    show_result(result.kind, result.to_dict(), as_json, report)


@passing_on(_MEASURING)
def compare(
    a: Annotated[str, Argument(metavar="A", help="A saved model.")],
    b: Annotated[str, Argument(metavar="B", help="Another, for the same task.")],
    data: Data,
    metric: Annotated[One, general("--metric NAME", "What decides the verdict.")] = None,
    output: Annotated[One, writing("--output FILE", "Write the rows that changed.", "-o")] = None,
    report: ReportFile = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Tell whether model B is really better than A, on the same labelled rows."""
    with progress_bar("Comparing"):
        result = textsift.compare(
            a, b, data, metric=metric, output=output, report=report, **arguments
        )
    show_result(result.kind, result.to_dict(), as_json, output, report)


@passing_on(COMMON | {"device": Device})
def shares(
    model: ModelFile,
    data: Data,
    by: Annotated[One, writing("--by COL", "Also estimate for each value of this column.")] = None,
    label: Annotated[
        Many, general("--label COL", "Known labels, if their column has another name.")
    ] = None,
    report: ReportFile = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Estimate each label's share of unlabelled text, corrected for the model's errors."""
    with progress_bar("Counting"):
        result = textsift.shares(model, data, by=by, label=label, report=report, **arguments)
    show_result(result.kind, result.to_dict(), as_json, report)

"""`textsift evaluate`."""

from typing import Annotated, Any

import textsift
from textsift.cli.feedback import progress_bar, show, show_json
from textsift.cli.options import (
    COMMON,
    LABELS,
    Data,
    Device,
    Json,
    ModelFile,
    One,
    passing_on,
    writing,
)
from textsift.views.summary import evaluation_summary


@passing_on(COMMON | LABELS)
def evaluate(
    model: ModelFile,
    data: Data,
    by: Annotated[One, writing("--by COL", "Also measure each value of this column.")] = None,
    device: Device = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Measure a model on labelled text, with 95% intervals."""
    with progress_bar("Evaluating"):
        report = textsift.evaluate(
            textsift.load(model, device=device), data, by=by, **arguments
        ).to_dict()
    if as_json:
        show_json(report)
    else:
        show(evaluation_summary(report))

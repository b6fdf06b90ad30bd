"""`textsift evaluate`."""

from typing import Annotated

import textsift
from textsift.cli import options as shared
from textsift.cli.feedback import progress_bar, show, show_json
from textsift.views.summary import evaluation_summary


def evaluate(
    model: shared.ModelFile,
    data: shared.Data,
    by: Annotated[
        str | None,
        shared.output("--by", metavar="COL", help="Also measure each value of this column."),
    ] = None,
    as_json: shared.Json = False,
    text: shared.Text = None,
    label: shared.Label = None,
    id: shared.Id = None,
    task: shared.Task = None,
    keep_label: shared.KeepLabel = None,
    drop_label: shared.DropLabel = None,
    blank_rows: shared.BlankRows = None,
    encoding: shared.Encoding = None,
    separator: shared.Separator = None,
    header: shared.Header = None,
    sheet: shared.Sheet = None,
    threads: shared.Threads = None,
) -> None:
    """Measure a model on labelled text, with 95% intervals."""
    with progress_bar("Evaluating"):
        report = textsift.evaluate(
            model,
            data,
            by=by,
            threads=threads,
            text=text,
            label=label,
            id=id,
            task=task,
            keep_label=keep_label,
            drop_label=drop_label,
            blank_rows=blank_rows,
            encoding=encoding,
            separator=separator,
            header=header,
            sheet=sheet,
        ).to_dict()
    if as_json:
        show_json(report)
    else:
        show(evaluation_summary(report))

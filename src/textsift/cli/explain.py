"""`textsift explain`."""

from typing import Annotated, Any

from typer import Argument

import textsift
from textsift.cli.feedback import show_result
from textsift.cli.options import (
    COMMON,
    Device,
    Json,
    Many,
    ModelFile,
    One,
    ReportFile,
    general,
    passing_on,
)
from textsift.cli.predict import typed_rows
from textsift.errors import TextsiftError


@passing_on({"threads": COMMON["threads"]})
def explain(
    model: ModelFile,
    text: Annotated[
        One, Argument(metavar="[TEXT]", help="Without one: what the model learned.")
    ] = None,
    typed: Annotated[
        Many, general("--input TEXT", "The text, or COL=VALUE for each of several columns.")
    ] = None,
    label: Annotated[
        One, general("--label NAME", "Explain this label, not the predicted one.")
    ] = None,
    token: Annotated[
        One, general("--token WORD|N", "For a tagger. Default: the least certain.")
    ] = None,
    top: Annotated[
        int | None, general("--top K", "Without a text: the words for each label, 10.")
    ] = None,
    device: Device = None,
    report: ReportFile = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Show the words that pushed a text's answer each way, or what the model learned."""
    from textsift.api.display import check_report

    check_report(report, [model])
    loaded = textsift.load(model, device=device)
    given = [*([] if text is None else [text]), *(typed or ())]
    row: Any = None
    if given:
        columns = typed_rows(given, loaded.layout)
        if any(len(cells) > 1 for cells in columns.values()):
            raise TextsiftError("explain takes one text. For many, use predict --explain.")
        row = {name: cells[0] for name, cells in columns.items()}
        row = row if loaded.layout.features or len(row) > 1 else row.popitem()[1]
    result = textsift.explain(
        loaded, row, label=label, token=token, top=top, report=report, **arguments
    )
    show_result(result.kind, result.to_dict(), as_json, report)

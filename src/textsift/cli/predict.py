"""`textsift predict`."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

import textsift
from textsift.cli.feedback import progress_bar, show, show_json
from textsift.cli.options import (
    COMMON,
    Cluster,
    Device,
    Json,
    Many,
    ModelFile,
    One,
    Threshold,
    general,
    passing_on,
    thresholds,
    writing,
)
from textsift.errors import TextsiftError, counted, listed, quoted
from textsift.views.terminal import escaped

if TYPE_CHECKING:
    from textsift.data.examples import Layout
    from textsift.data.output import Results


def typed_rows(typed: list[str], layout: "Layout") -> dict[str, list[str]]:
    """Each --input is a text. For a model with several inputs, they are the cells of one row."""
    typed = [text.encode(errors="replace").decode() for text in typed]
    columns = layout.text + layout.features
    if len(columns) == 1:
        if layout.features:
            named = re.compile(f"^{re.escape(columns[0])}=", re.IGNORECASE)
            return {columns[0]: [named.sub("", text) for text in typed]}
        return {"text" if columns[0].isdigit() or layout.splitting else columns[0]: typed}
    pairs = [text.partition("=") for text in typed]
    cells = {name.casefold(): value for name, equals, value in pairs if equals}
    if len(cells) < len(typed) or not cells.keys() <= {column.casefold() for column in columns}:
        raise TextsiftError(
            f"This model reads the columns {listed(columns)}. "
            f"Give --input once for each, as in --input '{columns[0]}=VALUE'."
        )
    return {column: [cells.get(column.casefold(), "")] for column in columns}


def _looks_like_a_text(data: str) -> bool:
    """Three words or more, which are neither a file nor like the name of one."""
    like_a_path = re.search(r"[/\\*]|\.\w+$", data)
    return data.count(" ") > 1 and not like_a_path and not os.path.exists(data)


def _save(results: "Results", write: Callable[["Results"], int]) -> int:
    rows = 0
    with progress_bar("Predicting") as progress:

        def counting() -> Iterator[Any]:
            nonlocal rows
            for frame in results.batches:
                rows += len(frame)
                progress(counted(rows, "row"), None)
                yield frame

        return write(replace(results, batches=counting()))


def _print(results: "Results", as_json: bool, readable: bool) -> None:
    from textsift.data.output import records, to_json, write_to_pipe
    from textsift.views.rows import row_tables, token_tables

    if as_json:
        rows = (
            row
            for frame in results.without_lines().batches
            for row in records(frame, results.json_columns)
        )
        count = 0
        for count, row in enumerate(rows, 1):
            lead = ", " if count > 1 else '{"results": ['
            print(lead, to_json(row, ascii_only=True), sep="", end="")
        print("" if count else '{"results": [', f'], "rows": {count}}}', sep="")
    elif readable and (tagged := results.tagged):
        show(table for frame in results.batches for table in token_tables(frame, tagged))
    elif readable:
        show(table for frame in results.batches for table in row_tables(frame))
    else:
        write_to_pipe(results, sys.stdout.buffer)


@passing_on(COMMON)
def predict(
    model: ModelFile,
    data: Annotated[
        One, Argument(metavar="[DATA]", help="A table, a folder, or a text a line. Default: stdin.")
    ] = None,
    typed: Annotated[
        Many, general("--input TEXT", "A text to label, or COL=VALUE for each column. Repeatable.")
    ] = None,
    output: Annotated[
        One,
        writing(
            "--output FILE",
            "A .csv, .tsv, .xlsx, .parquet, .jsonl, .json, .conllu or .conll file.",
            "-o",
        ),
    ] = None,
    probabilities: Annotated[
        bool, writing("--probabilities", "Add p_LABEL for each label.")
    ] = False,
    top: Annotated[int | None, writing("--top K", "Add the runners-up, to K in all.")] = None,
    explain: Annotated[bool, writing("--explain", "Add the top three reasons.")] = False,
    threshold: Threshold = None,
    fill: Annotated[
        bool, writing("--fill", "Keep the file's labels, and fill in the blanks.")
    ] = False,
    label: Annotated[
        Many, writing("--label COL", "The column to fill, if it has another name.")
    ] = None,
    sort: Annotated[
        One, writing("--sort uncertain", "Put first the rows most worth labelling.")
    ] = None,
    submission: Annotated[
        bool, writing("--submission", "Write only the id and probabilities.")
    ] = False,
    prefix: Annotated[
        str, writing("--prefix TEXT", "Put this before the new columns' names.")
    ] = "",
    raw: Annotated[
        bool, writing("--raw", "Put no apostrophe before spreadsheet formulas.")
    ] = False,
    cluster: Cluster = None,
    device: Device = None,
    as_json: Json = False,
    **arguments: Any,
) -> None:
    """Label a file, standard input or one text. Rows go to the screen, a pipe or -o."""
    if typed and data is not None:
        raise TextsiftError("Give either DATA or --input, not both.")
    if data is not None and _looks_like_a_text(data):
        raise TextsiftError(f"There is no file {quoted(data)}. If that is the text, give --input.")
    if not typed and data is None and sys.stdin.isatty():
        raise TextsiftError('There is nothing to label. Name a file, or give --input "a text".')

    from textsift.analysis.answers import Wanted
    from textsift.api.predict import Arrangement, predict_on_cluster, predictions
    from textsift.data.destination import check_destination
    from textsift.data.output import writer_for
    from textsift.runtime.workers import Workers

    write = None
    loaded = textsift.load(model, device=device).with_thresholds(thresholds(threshold))
    wanted = Wanted(probabilities, top, submission, prefix, explain)
    arrangement = Arrangement(fill, label or (), sort)
    if cluster is not None:
        with progress_bar("Connecting") as progress:
            workers = Workers(arguments.pop("threads"), progress)
            done = predict_on_cluster(
                loaded, data, wanted, arrangement, output, raw, cluster, workers, arguments
            )
        if as_json:
            show_json({**vars(done), "output": output})
        else:
            parts = f"{counted(done.parts, 'part')} in {escaped(output)}"
            print(f"Wrote {counted(done.rows, 'row')} to {parts}.")
        return
    if output is not None and output != "-":
        check_destination(output, [model])
        write = writer_for(output)
    source = typed_rows(typed, loaded.layout) if typed else data or "-"
    results = predictions(
        loaded,
        source,
        wanted,
        arrangement,
        output if write else None,
        raw,
        **arguments,
    )
    if write is None:
        _print(results, as_json, readable=sys.stdout.isatty() or (bool(typed) and output is None))
    elif as_json:
        show_json({"rows": _save(results, write), "output": output})
    else:
        print(f"Wrote {counted(_save(results, write), 'row')} to {escaped(output)}.")

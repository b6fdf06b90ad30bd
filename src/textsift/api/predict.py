"""`textsift.predict`."""

from dataclasses import replace
from typing import Any, Unpack

import polars as pl

from textsift.analysis.prediction import Wanted, predict_table
from textsift.api.load import opened
from textsift.api.read import FileArguments, normalised, take_file_options
from textsift.data import columns
from textsift.data.conll_output import TaggedColumns, conllu_field
from textsift.data.dataset import Dataset
from textsift.data.destination import Location, check_destination
from textsift.data.examples import Layout
from textsift.data.inputs import InputReader, trained_columns
from textsift.data.output import Results, writer_for
from textsift.data.reader import open_table
from textsift.data.table import Table
from textsift.errors import TextsiftError
from textsift.model.model import Model
from textsift.tasks.tagging import Tagging


def _id_column(table: Table, layout: Layout, given: str | None, text: list[str]) -> str:
    if given:
        return table.require(given, "--id")
    trained = trained_columns(table, [layout.id] if layout.id else [])
    found = trained[0] if trained else columns.find_id(next(table.batches()), text)
    if found is None:
        raise TextsiftError("--submission needs an id column. Add one, or name it with --id.")
    return found


def _tagged_columns(model: Model, reader: InputReader, prefix: str) -> TaggedColumns | None:
    if not isinstance(model.rules, Tagging):
        return None
    tokens = (reader.text[0], f"{prefix}predicted_tokens", f"{prefix}tokens")
    source = reader.table.found["format"] if reader.table.tokens else None
    header = reader.table.data_columns[-1] if source and "header" in reader.table.found else None
    field = conllu_field(model.layout.label[0], model.labels, model.rules.scheme is not None)
    return TaggedColumns(tokens, f"{prefix}prediction", source, header, field)


def predictions(
    model: Model | Location,
    data: Any,
    wanted: Wanted,
    output: Location | None,
    raw: bool,
    threads: int | None,
    **arguments: Unpack[FileArguments],
) -> Results:
    """The rows that `predict` gives, made as they are asked for. `output` is only checked."""
    model_paths = [] if isinstance(model, Model) else [model]
    model = opened(model)
    given = normalised(arguments, FileArguments)
    options = take_file_options(given, model.task, model.layout.text + model.layout.features)
    options = replace(options, lines="text" not in given and not model.layout.features)
    table = data.table if isinstance(data, Dataset) else open_table(data, options)
    if output is not None:
        check_destination(output, [*model_paths, *table.paths])
    reader = InputReader.of(table, model.layout, given.get("text", ()))
    text = reader.text
    kept = [_id_column(table, model.layout, given.get("id"), text)] if wanted.submission else None
    batches = predict_table(model, reader, kept or table.columns, wanted, threads)
    return Results(batches, table.json_columns, raw, _tagged_columns(model, reader, wanted.prefix))


def predict(
    model: Model | Location,
    data: Any,
    *,
    output: Location | None = None,
    probabilities: bool = False,
    top: int | None = None,
    submission: bool = False,
    explain: bool = False,
    prefix: str = "",
    raw: bool = False,
    threads: int | None = None,
    **arguments: Unpack[FileArguments],
) -> pl.DataFrame | None:
    """Each row of `data` with the model's `prediction` and `confidence` beside it.

    Returns a Polars frame or, with `output`, streams the rows to that file and returns None.
    For the answers alone, use `Model.predict`.
    """
    write = None if output is None else writer_for(output)
    wanted = Wanted(probabilities, top, submission, prefix, explain)
    results = predictions(model, data, wanted, output, raw, threads, **arguments)
    if write is None:
        return pl.concat(results.without_lines().batches)
    write(results)
    return None

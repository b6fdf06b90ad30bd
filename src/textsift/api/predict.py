"""`textsift.predict`."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import polars as pl

from textsift.analysis.answers import Wanted
from textsift.analysis.prediction import predict_table
from textsift.analysis.worklist import by_uncertainty, filled
from textsift.api.load import opened
from textsift.api.read import FileArguments, normalised, take_file_options
from textsift.data import columns
from textsift.data.conll_output import TaggedColumns, conllu_field
from textsift.data.dataset import Dataset
from textsift.data.destination import Location, check_destination
from textsift.data.examples import Label, Layout
from textsift.data.inputs import InputReader, label_columns, trained_columns
from textsift.data.output import Results, writer_for
from textsift.data.reader import open_table
from textsift.data.shards import Shard
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError, counted, listed, notify, quoted
from textsift.model.model import Model
from textsift.runtime.workers import Workers
from textsift.streaming.executors import on_cluster, remote_shards
from textsift.streaming.parts import Parts, agreeing, write_parts
from textsift.tasks.tagging import Tagging
from textsift.version import __version__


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


@dataclass(frozen=True)
class Arrangement:
    fill: bool = False
    label: Sequence[str] = ()
    sort: str | None = None

    def check(self, model: Model, wanted: Wanted) -> None:
        if self.sort not in (None, "uncertain"):
            raise TextsiftError(f"--sort cannot be {quoted(self.sort)}. Give uncertain.")
        if self.label and not self.fill:
            raise TextsiftError("--label names the column for --fill. Give both, or neither.")
        if self.sort and (not model.labels or wanted.submission):
            raise TextsiftError(
                "--sort needs a confidence, which regression and --submission lack."
            )
        if self.fill and (model.layout.splitting or wanted.submission):
            raise TextsiftError("--fill is not for taggers or --submission. Leave it out.")

    def apply(
        self, model: Model, reader: InputReader, batches: Iterator[pl.DataFrame], prefix: str
    ) -> Iterator[pl.DataFrame]:
        """Both need every row, so they hold the table in memory."""
        if not (self.fill or self.sort):
            return batches
        labels = given_labels(reader, self.label) if self.fill else []
        if self.fill and not labels:
            raise TextsiftError(
                f"{reader.table.name} has no column {listed(model.layout.label)} to fill. Name it "
                "with --label."
            )
        if len(labels) > 1 and model.task != "multilabel":
            raise TextsiftError(
                f"The model gives one answer, but there are the columns {listed(labels)}. Choose "
                "with --label."
            )
        frame = pl.concat(batches)
        frame = filled(model, reader, frame, labels, prefix) if self.fill else frame
        return iter([by_uncertainty(reader, frame, prefix) if self.sort else frame])


def given_labels(reader: InputReader, named: Sequence[str]) -> list[str]:
    return columns.select(reader.table, named, "--label") or label_columns(
        reader.table, reader.layout, reader.text
    )


def _file_options(model: Model, given: dict[str, Any], labelled: bool) -> FileOptions:
    layout = model.layout
    options = take_file_options(
        given, model.task, layout.text + layout.features + layout.label * labelled
    )
    return replace(options, lines="text" not in given and not (layout.features or labelled))


def input_reader(
    model: Model, data: Any, given: dict[str, Any], labelled: bool = False
) -> InputReader:
    options = _file_options(model, given, labelled)
    if isinstance(data, Shard):
        data = data(options)
    table = data.table if isinstance(data, Dataset) else open_table(data, options)
    if "id" in given:
        table.require(given["id"], "--id")
    return InputReader.of(table, model.layout, given.get("text", ()))


def predictions(
    model: Model,
    data: Any,
    wanted: Wanted,
    arrangement: Arrangement,
    output: Location | None,
    raw: bool,
    threads: int | None,
    **arguments: Unpack[FileArguments],
) -> Results:
    """The rows that `predict` gives, made as they are asked for. `output` is only checked."""
    arrangement.check(model, wanted)
    given = normalised(arguments, FileArguments)
    reader = input_reader(model, data, given, arrangement.fill)
    table = reader.table
    if output is not None:
        check_destination(output, table.paths)
    kept = (
        [_id_column(table, model.layout, given.get("id"), reader.text)]
        if wanted.submission
        else table.columns
    )
    batches = arrangement.apply(
        model, reader, predict_table(model, reader, kept, wanted, threads), wanted.prefix
    )
    separator = ";" if arrangement.fill and table.decimal_commas else ","
    return Results(
        batches, table.json_columns, raw, _tagged_columns(model, reader, wanted.prefix), separator
    )


def _shard_predictions(
    model: Model,
    wanted: Wanted,
    arrangement: Arrangement,
    raw: bool,
    arguments: Any,
    shard: Shard,
    workers: Workers,
) -> Results:
    return predictions(model, shard, wanted, arrangement, None, raw, workers.limit, **arguments)


def predict_on_cluster(
    model: Model,
    data: Any,
    wanted: Wanted,
    arrangement: Arrangement,
    output: Location | None,
    raw: bool,
    cluster: Any,
    workers: Workers,
    arguments: Mapping[str, Any],
) -> Parts:
    if output is None or output == "-":
        raise TextsiftError("A cluster writes a folder of parts. Name it, as in -o scored.parquet.")
    if arrangement.sort:
        raise TextsiftError("--sort needs all the rows in one place, so it is not for --cluster.")
    writer_for(output)
    arrangement.check(model, wanted)
    choices = wanted, arrangement, raw, normalised(arguments, FileArguments)
    plain = replace(model, head=replace(model.head, thresholds=()))
    recipe = hashlib.sha256(
        plain.to_bytes() + repr([__version__, model.head.thresholds, choices]).encode()
    )
    folder = Path(output).expanduser().absolute()
    options = _file_options(model, normalised(arguments, FileArguments), arrangement.fill)
    with on_cluster(cluster, workers) as executor:
        shards = agreeing(remote_shards(data, executor), options, executor)
        results = partial(_shard_predictions, model, *choices)
        done = write_parts(folder, shards, results, recipe.digest(), executor)
    if done.kept:
        notify(f"Kept {counted(done.kept, 'part')} that an earlier run had finished.")
    return done


def predict(
    model: Model | Location,
    data: Any,
    *,
    output: Location | None = None,
    probabilities: bool = False,
    top: int | None = None,
    submission: bool = False,
    explain: bool = False,
    threshold: Mapping[Label, float] | None = None,
    fill: bool = False,
    label: str | Sequence[str] = (),
    sort: str | None = None,
    prefix: str = "",
    raw: bool = False,
    cluster: Any = None,
    device: str | None = None,
    threads: int | None = None,
    **arguments: Unpack[FileArguments],
) -> pl.DataFrame | None:
    """Each row of `data` with the model's `prediction` and `confidence` beside it.

    Returns a Polars frame or, with `output`, streams the rows to that file and returns None.
    On a `cluster`, as for `train`, that is a folder of parts.
    For the answers alone, use `Model.predict`.
    """
    write = None if output is None else writer_for(output)
    if output is not None and cluster is None and not isinstance(model, Model):
        check_destination(output, [model])
    wanted = Wanted(probabilities, top, submission, prefix, explain)
    arrangement = Arrangement(fill, [label] if isinstance(label, str) else label, sort)
    chosen = opened(model, device).with_thresholds(threshold or {})
    if cluster is not None:
        workers = Workers(threads)
        predict_on_cluster(
            chosen, data, wanted, arrangement, output, raw, cluster, workers, arguments
        )
        return None
    results = predictions(chosen, data, wanted, arrangement, output, raw, threads, **arguments)
    if write is None:
        return pl.concat(results.without_lines().batches)
    write(results)
    return None

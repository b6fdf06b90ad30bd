"""Rows of a table, with a model's answers beside them."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from textsift.analysis.answers import Wanted, answer_columns
from textsift.analysis.evidence import answered_labels, gather_evidence
from textsift.analysis.tagged import BESIDE_TAGS, sentence_columns
from textsift.data.examples import Inputs
from textsift.data.frames import list_series
from textsift.data.inputs import InputReader
from textsift.data.label_names import plain
from textsift.errors import TextsiftError, listed
from textsift.model.model import Model
from textsift.tasks.base import Scores
from textsift.tasks.tagging import Tagging

_MOST_CELLS = 1 << 23
_REASONS = 3


def _item_columns(model: Model, scores: Scores, wanted: Wanted) -> list[pl.Series]:
    label = pl.Series(model.labels).dtype if model.labels else pl.Float64
    lists = ("review_labels", "prediction") if model.task == "multilabel" else ()

    def series(name: str, cells: Any) -> pl.Series:
        if name in lists:
            return list_series(name, cells, label)
        if isinstance(cells, list):
            return pl.Series(name, cells, pl.String if name == "band" else label)
        return pl.Series(name, cells, nan_to_null=True)

    return [series(*column) for column in answer_columns(model, scores, wanted).items()]


def _reasons(model: Model, inputs: Inputs, threads: int | None) -> pl.Series:
    def explain(scores: Scores, rows: slice) -> list[list[str]]:
        labels = answered_labels(model, model.head.apply(scores), model.decide(scores))
        found = gather_evidence(model, inputs[rows], labels, threads)
        return [[part["text"] for part in one.contributions(_REASONS)] for one in found]

    pieces = model.in_pieces(explain, inputs, threads) if len(inputs) else []
    return list_series("reasons", [row for piece in pieces for row in piece])


def _answers(model: Model, inputs: Inputs, wanted: Wanted, threads: int | None) -> pl.DataFrame:
    """A row for each item."""
    pieces = model.in_pieces(
        lambda scores, _: _item_columns(model, scores, wanted), inputs, threads
    )
    answers = pl.concat(map(pl.DataFrame, pieces), rechunk=True)
    return answers.with_columns(_reasons(model, inputs, threads)) if wanted.explain else answers


def _added_columns(
    model: Model,
    reader: InputReader,
    frame: pl.DataFrame,
    first_row: int,
    wanted: Wanted,
    threads: int | None,
) -> pl.DataFrame:
    if isinstance(model.rules, Tagging):
        return sentence_columns(
            model.rules,
            reader,
            frame,
            first_row,
            lambda inputs: _answers(model, inputs, wanted, threads),
        )
    return _answers(model, reader.read(frame, first_row), wanted, threads)


def predict_table(
    model: Model,
    reader: InputReader,
    kept: Sequence[str],
    wanted: Wanted,
    threads: int | None,
) -> Iterator[pl.DataFrame]:
    """The `kept` columns and the wanted ones. The table is read as the batches are asked for."""
    table, tagging = reader.table, isinstance(model.rules, Tagging)
    if wanted.submission and tagging:
        raise TextsiftError("--submission has one answer for each row, so it is not for taggers.")
    if wanted.explain and tagging:
        raise TextsiftError("A tagger explains one token at a time. Use `textsift explain`.")
    new_names = {
        plain(wanted.prefix + name) for name in _answers(model, model.blank(), wanted, 1).columns
    }
    if taken := [name for name in kept if plain(name) in new_names]:
        raise TextsiftError(
            f"{table.name} already has the column {listed(taken)}. "
            "Give the new columns a --prefix, such as --prefix new_."
        )

    def new_name(name: str) -> str:
        clashes = tagging and name in BESIDE_TAGS and wanted.prefix + name in kept
        return wanted.prefix + "predicted_" * clashes + name

    def batches() -> Iterator[pl.DataFrame]:
        step, done = _MOST_CELLS // model.rules.outputs, 0
        for batch in table.batches():
            for start in range(0, len(batch) or 1, step):
                frame = batch[start : start + step]
                added = _added_columns(model, reader, frame, done, wanted, threads)
                done += len(frame)
                yield pl.DataFrame([*map(frame.get_column, kept), *added.rename(new_name)])

    return batches()

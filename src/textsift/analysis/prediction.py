"""Rows of a table, with a model's answers beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from textsift.analysis.evidence import answered_labels, gather_evidence
from textsift.analysis.tagged import BESIDE_TAGS, sentence_columns
from textsift.data.examples import Inputs
from textsift.data.inputs import InputReader
from textsift.data.table import plain
from textsift.errors import TextsiftError, listed, quoted
from textsift.model.model import Model
from textsift.tasks.base import Scores
from textsift.tasks.tagging import Tagging

_MOST_CELLS = 1 << 23
_REASONS = 3


@dataclass(frozen=True)
class Wanted:
    """The columns to add."""

    probabilities: bool
    top: int | None
    submission: bool
    prefix: str
    explain: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and self.top < 1:
            raise TextsiftError(f"--top cannot be {quoted(self.top)}. Give 1 or more.")
        if self.submission and (self.probabilities or self.top or self.explain):
            raise TextsiftError(
                "--submission has fixed columns. Leave out --probabilities, --top and --explain."
            )


def _item_columns(model: Model, scores: Scores, wanted: Wanted) -> list[pl.Series]:
    rules, values = model.rules, model.head.apply(scores)
    decisions = rules.decide(values - model.head.cutoff, scores.marks)
    labels = pl.Series(model.labels) if model.labels else pl.Series(dtype=pl.Float64)
    kind = pl.List(labels.dtype) if decisions.ndim == 2 else labels.dtype
    prediction = pl.Series("prediction", rules.name_decisions(decisions), kind)
    if wanted.submission and not model.labels:
        return [prediction.alias(model.layout.label[0])]
    certainty = rules.certainty(model.head, values, decisions)
    columns = [prediction, *(pl.Series(*pair, nan_to_null=True) for pair in certainty.items())]
    if not (wanted.top or wanted.probabilities or wanted.submission):
        return columns
    shares = rules.probabilities(values)
    if wanted.submission:
        return [
            pl.Series(str(label), share)
            for label, share in zip(model.labels, shares.T, strict=True)
        ]
    if wanted.top:
        # One class is already the prediction, also when --balance chose another than the likeliest.
        single = decisions.ndim == 1
        ranking = shares + (single and decisions[:, None] == np.arange(len(labels)))
        order = np.argsort(-ranking, axis=1, kind="stable")[:, : wanted.top]
        for rank in range(single, order.shape[1]):
            columns.append(labels.gather(order[:, rank]).alias(f"prediction_{rank + 1}"))
            columns.append(
                pl.Series(f"confidence_{rank + 1}", shares[np.arange(len(order)), order[:, rank]])
            )
    if wanted.probabilities:
        columns += [
            pl.Series(f"p_{label}", share)
            for label, share in zip(model.labels, shares.T, strict=True)
        ]
    return columns


def _reasons(model: Model, inputs: Inputs, threads: int | None) -> pl.Series:
    def explain(scores: Scores, rows: slice) -> list[list[str]]:
        labels = answered_labels(model, model.head.apply(scores), model.decide(scores))
        found = gather_evidence(model, inputs[rows], labels, threads)
        return [[part["text"] for part in one.contributions(_REASONS)] for one in found]

    pieces = model.in_pieces(explain, inputs, threads) if len(inputs) else []
    return pl.Series("reasons", [row for piece in pieces for row in piece], pl.List(pl.String))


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

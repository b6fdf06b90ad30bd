"""Finds, in new data, the columns that a model was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from textsift.data import columns, features, names, sentences
from textsift.data.examples import Inputs, Label, Layout
from textsift.data.frames import joined_text, python_table
from textsift.data.table import Table
from textsift.errors import TextsiftError, listed, notify
from textsift.text.texts import Texts


def trained_columns(table: Table, trained: Sequence[str]) -> list[str] | None:
    """Numbers are only places in a file without a header, and another file may differ."""
    return None if all(map(str.isdigit, trained)) else table.find_all(trained)


def text_columns(table: Table, layout: Layout, given: Sequence[str] = ()) -> list[str]:
    if given:
        return columns.select(table, given, "--text")
    if not layout.text:
        return []
    if layout.splitting:
        tokens = sentences.find_tokens(table, next(table.batches()), layout.text)
        if tokens:
            return [tokens]
    if found := trained_columns(table, layout.text):
        return found
    if table.columns == ["text"] or (len(table.columns) == len(layout.text) == 1):
        return table.columns
    if not table.columns:
        raise TextsiftError(f"{table.name} is empty.")
    if len(layout.text) == 1 and (table.found or table.find("text")):
        try:
            found = columns.find_text(table, next(table.batches()), layout.features)
        except TextsiftError:
            pass
        else:
            if found != list(layout.text):
                notify(f"Reading the text from {listed(found)}. Choose another column with --text.")
            return found
    if found := table.find_all(layout.text):
        return found
    raise TextsiftError(
        f"The model was trained on {listed(layout.text)}, but these rows have "
        f"{listed(table.columns)}. Rename the columns, or name them with --text."
    )


def label_columns(table: Table, layout: Layout, text: Sequence[str]) -> list[str]:
    """Those that the model was trained on and any more of their family, such as a Code3."""
    present = [column for name in layout.label if (column := table.find(name))]
    if all(map(str.isdigit, layout.label)):
        return present if table.found.get("header") == "no" and tuple(text) == layout.text else []
    stems = set(map(names.stem, layout.label))
    if present and len(layout.label) > 1 and len(stems) == 1 and "" not in stems:
        return [name for name in table.columns if names.stem(name) in stems and name not in text]
    return present


def tag_column(table: Table, layout: Layout, known: Sequence[Label]) -> list[str]:
    """CoNLL's columns differ from file to file, so there it is the one with most known tags."""
    if not table.tokens:
        return table.find_all(layout.label) or []
    frame, tags = next(table.batches()).head(1000), list(map(str, known))
    free = [name for name in table.data_columns if name != table.tokens.tokens]
    return sorted(
        free,
        key=lambda name: (sentences.flattened(frame[name]).is_in(tags).sum(), name in layout.label),
    )[-1:]


def feature_columns(table: Table, layout: Layout) -> list[str]:
    if missing := [name for name in layout.features if not table.find(name)]:
        raise TextsiftError(
            f"The model needs the column {listed(missing)}, but these rows have "
            f"{listed(table.columns)}. Give it a table or records with "
            f"{listed(layout.text + layout.features)}."
        )
    return table.find_all(layout.features) or []


@dataclass(frozen=True)
class InputReader:
    """Reads the batches of a table as a model's inputs."""

    table: Table
    layout: Layout
    text: list[str]
    features: list[str]

    @classmethod
    def of(cls, table: Table, layout: Layout, text: Sequence[str] = ()) -> "InputReader":
        found = feature_columns(table, layout)
        return cls(table, layout, text_columns(table, layout, text), found)

    def split(self, frame: pl.DataFrame) -> sentences.Split | None:
        """For a tagger's raw texts, their tokens."""
        if not self.layout.splitting or sentences.is_listed(self.table, frame[self.text[0]]):
            return None
        return sentences.Split.of(joined_text(frame, self.text), self.layout.splitting)

    def tokens(self, frame: pl.DataFrame, first_row: int = 0) -> pl.Series:
        split = self.split(frame)
        return (
            split.tokens
            if split
            else sentences.as_lists(self.table, frame[self.text[0]], first_row)
        )

    def has_input(self, frame: pl.DataFrame) -> pl.Series:
        return joined_text(frame, [*self.text, *self.features]).str.contains(r"\S")

    def read(self, frame: pl.DataFrame, first_row: int = 0) -> Inputs:
        if self.layout.splitting:
            return sentences.token_inputs(self.tokens(frame, first_row))
        commas = self.table.decimal_commas
        others = features.read_columns(frame, self.layout, self.features, commas, first_row)
        features.notify_blanks(others)
        return Inputs(Texts.from_series(joined_text(frame, self.text)), others)


def inputs_from_python(data: Any, layout: Layout) -> Inputs:
    table = python_table(data)
    return InputReader.of(table, layout).read(table.collect())

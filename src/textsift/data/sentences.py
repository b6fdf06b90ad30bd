"""Columns that hold a list of tokens, or of tags, in each row."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import pyarrow as pa

from textsift.arrays import Integers, bounds_of
from textsift.data import names
from textsift.data.examples import Inputs
from textsift.data.frames import list_series
from textsift.data.label_names import plain
from textsift.data.table import Table
from textsift.errors import TextsiftError, listed, quoted
from textsift.text.splitting import Splitting
from textsift.text.texts import Texts

TOKEN_NAMES = ("tokens", "words", "text", "sentence", "token", "word")
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_BRACKETED = r"""(?s)^\s*\[\s*(['"\d-].*)?\]\s*$"""


def is_listed(table: Table, column: pl.Series) -> bool:
    """Whether it holds lists, perhaps as pandas writes them to a CSV file."""
    if column.dtype in (pl.List, pl.Array):
        return not column.dtype.inner.is_nested()  # type: ignore[attr-defined]
    if column.dtype != pl.String or column.name in table.json_columns or not table.found:
        return False
    cells = column.head(100).drop_nulls()
    cells = cells.filter(cells != "")
    if not (len(cells) and cells.str.contains(_BRACKETED).all()):
        return False
    return cells[0].lstrip("[ ")[0] in "'\"" or _literal(cells[0]) is not None


def _literal(cell: str) -> list[object] | None:
    try:
        found = ast.literal_eval(cell.strip())
    except (ValueError, SyntaxError, RecursionError, MemoryError):
        return None
    # NumPy prints ['a' 'b'], which Python reads as the one string 'ab'.
    whole = isinstance(found, list) and len(_STRING.findall(cell)) <= len(found)
    return found if whole else None


def as_lists(table: Table, column: pl.Series, first_row: int = 0) -> pl.Series:
    """Strings that are no lists are split at white space."""
    if column.dtype in (pl.List, pl.Array):
        return column.cast(pl.List(column.dtype.inner))  # type: ignore[attr-defined]
    if not is_listed(table, column):
        return column.cast(pl.String).str.extract_all(r"\S+")
    rows = []
    for row, cell in enumerate(column):
        if (items := _literal(cell or "[]")) is None:
            raise TextsiftError(
                f"{table.name}, {table.place(first_row + row)}: {quoted(cell)} is not a list such "
                "as ['a', 'b']. Save the file as JSON Lines or Parquet."
            )
        rows.append(list(map(str, items)))
    return list_series(column.name, rows)


def find_tokens(table: Table, frame: pl.DataFrame, preferred: Sequence[str] = ()) -> str | None:
    """The column of token lists, if the table has one."""
    if table.tokens:
        return table.tokens.tokens
    named = (column for name in (*preferred, *TOKEN_NAMES) if (column := table.find(name)))
    return next((name for name in named if is_listed(table, frame[name])), None)


def find_tags(table: Table, frame: pl.DataFrame, tokens: str, taken: Sequence[str]) -> str:
    """The other column of lists or, of several, the one called "tags" or "labels"."""
    if table.tokens and table.tokens.tags:
        return table.tokens.tags
    free = [name for name in table.data_columns if name not in (tokens, *taken)]
    found = [name for name in free if is_listed(table, frame[name])]
    named = (column for name in ("tags", "labels", "tag", "label") if (column := table.find(name)))
    if choice := next((name for name in named if name in (found or free)), None):
        return choice
    if len(found or free) == 1:
        return (found or free)[0]
    raise TextsiftError(
        f"{table.name} has several columns that could be the tags: {listed(found)}. Choose "
        "with --label."
        if found
        else f"{table.name} has tokens in {quoted(tokens)}, but no tags. Add a list for each row, "
        "and name it with --label."
    )


def in_sentences(table: Table) -> Table:
    """A table with a row for each token and a column that numbers sentences, as lists."""
    number = next(filter(names.numbers_sentences, table.columns), None)
    words = [name for name in table.columns if plain(name) in names.TOKEN]
    if number is None or not words or table.tokens:
        return table
    frame = table.collect()
    if frame[words[0]].dtype != pl.String or is_listed(table, frame[words[0]]):
        return table
    # Some files number only a sentence's first token.
    frame = frame.with_columns(pl.col(number).cast(pl.String).replace("", None).forward_fill())
    frame = (
        frame.group_by(pl.col(number).rle_id().alias(""), maintain_order=True)
        .agg(pl.col(number).first(), pl.exclude(number))
        .drop("")
    )
    return replace(
        table,
        columns=frame.columns,
        batches=lambda: iter([frame]),
        place=lambda row: f"sentence {row + 1:,}",
    )


def flattened(lists: pl.Series) -> pl.Series:
    return pl.Series(lists.name, lists.rechunk().to_arrow().flatten())


def token_inputs(lists: pl.Series) -> Inputs:
    bounds = bounds_of(lists.list.len().fill_null(0).to_numpy())
    return Inputs(Texts.from_series(flattened(lists).cast(pl.String)), bounds=bounds)


def regrouped(items: pl.Series, bounds: Integers) -> pl.Series:
    """From a value for each token to a list for each row."""
    return pl.Series(items.name, pa.LargeListArray.from_arrays(bounds, items.rechunk().to_arrow()))


@dataclass(frozen=True)
class Split:
    """Raw texts as tokens, and the characters that each covers."""

    tokens: pl.Series
    offsets: Integers
    """[tokens, 2]"""

    @classmethod
    def of(cls, texts: pl.Series, splitting: Splitting) -> "Split":
        Texts.from_series(texts).check_lengths()
        strings = texts.fill_null("").to_list()
        spans = [splitting.spans(text) for text in strings]
        tokens = [
            [text[start:end] for start, end in own]
            for text, own in zip(strings, spans, strict=True)
        ]
        offsets = np.array([span for own in spans for span in own], np.int64).reshape(-1, 2)
        return cls(pl.Series("tokens", pa.array(tokens, pa.large_list(pa.large_string()))), offsets)

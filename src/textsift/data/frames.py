"""Python's lists, records and data frames as tables."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from textsift.data.table import Table
from textsift.errors import TextsiftError, quoted

TOKEN_LISTS = (list, tuple, np.ndarray)


def as_list(values: Any, what: str) -> list[Any]:
    if isinstance(values, str | bytes | Mapping | set) or not isinstance(values, Iterable):
        raise TextsiftError(
            f"Expected a list of {what}, but got {quoted(values)}. Put it in a list."
        )
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return getattr(values, method)()
    return values if isinstance(values, list) else list(values)


def is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)


def text_series(values: Sequence[Any], name: str = "text") -> pl.Series:
    """Missing values become nulls, and half a surrogate pair becomes a question mark."""
    try:
        return pl.Series(name, pa.array(values, pa.large_string()))
    except (TypeError, ValueError):
        pass
    for position, value in enumerate(values):
        if not isinstance(value, str) and not (np.ndim(value) == 0 and is_missing(value)):
            raise TextsiftError(f"Texts must be strings, but item {position} is {quoted(value)}.")
    whole = [
        text.encode(errors="replace").decode() if isinstance(text, str) else None for text in values
    ]
    return pl.Series(name, whole, pl.String)


def list_series(name: str, lists: Sequence[Any], inner: Any = pl.String) -> pl.Series:
    """By way of Arrow, since Polars makes a series of each list, which is ten times as slow."""
    kind = pl.Series(dtype=pl.List(inner)).to_arrow(compat_level=pl.CompatLevel.oldest()).type
    return pl.Series(name, pa.array(lists, kind))


def token_series(sentences: Sequence[Any]) -> pl.Series:
    for position, tokens in enumerate(sentences):
        if not isinstance(tokens, TOKEN_LISTS) and not is_missing(tokens):
            raise TextsiftError(
                f"Give every sentence as a list of tokens, or none: item {position} is "
                f"{quoted(tokens)}."
            )
    try:
        return list_series("text", sentences)
    except (TypeError, ValueError):
        for position, tokens in enumerate(sentences):
            for token in tokens if isinstance(tokens, TOKEN_LISTS) else ():
                if not isinstance(token, str) and not is_missing(token):
                    raise TextsiftError(
                        f"Tokens must be strings, but item {position} has {quoted(token)}."
                    ) from None
        parts = [
            text_series(list(part)) if isinstance(part, TOKEN_LISTS) else None for part in sentences
        ]
        return pl.Series("text", parts, pl.List(pl.String))


def _is_pandas_frame(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame)


def _frame(data: Any) -> pl.DataFrame:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect()
    if _is_pandas_frame(data):
        return pl.from_pandas(data.rename(columns=str), nan_to_null=False)
    if isinstance(data, pa.Table | pa.RecordBatch | Mapping):
        return pl.DataFrame(data, strict=False)
    rows = as_list(data, "texts")
    if rows and isinstance(rows[0], Mapping):
        return pl.DataFrame(rows, infer_schema_length=None)
    if rows and isinstance(rows[0], TOKEN_LISTS):
        return token_series(rows).to_frame()
    return text_series(rows).to_frame()


def python_table(data: Any) -> Table:
    """From a frame, an Arrow table, a dictionary of columns, records, or texts alone."""
    try:
        return Table.of("The data", _frame(data))
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        cause = str(error).partition("\n")[0]
        raise TextsiftError(f"The data cannot be read as a table: {cause}") from None


def as_strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        raise TextsiftError(
            f"The column {quoted(column.name)} holds {column.dtype} values, not text. "
            "Choose another."
        )
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def joined_text(frame: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    """Several text columns are read as one text, a line apart. With none, every text is blank."""
    if not columns:
        return pl.repeat("", len(frame), dtype=pl.String, eager=True)
    first, *others = (as_strings(frame[column]).fill_null("") for column in columns)
    for other in others:
        first = first + "\n" + other
    return first

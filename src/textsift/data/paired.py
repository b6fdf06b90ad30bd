"""Texts and labels that are given side by side, as a table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from textsift.data.frames import (
    TOKEN_LISTS,
    as_list,
    is_missing,
    python_table,
    text_series,
    token_series,
)
from textsift.data.table import Table
from textsift.errors import TextsiftError, counted, listed

_PLAIN = {str, int, float, bool, list, type(None)}


def _plain_value(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, set | frozenset | tuple):
        return list(value)
    return None if not isinstance(value, float | list) and is_missing(value) else value


def _series(name: str, values: list[Any]) -> pl.Series:
    if not (kinds := set(map(type, values))) <= _PLAIN:
        values = [_plain_value(value) for value in values]
        kinds = set(map(type, values))
    # pandas fills a gap with NaN. Only among other floats is it a number gone wrong.
    floats = [value for value in values if isinstance(value, float)] if float in kinds else []
    if floats and (name != "label" or all(map(is_missing, floats))):
        values = [None if is_missing(value) else value for value in values]
        kinds = set(map(type, values))
    try:
        if not {list, str} <= kinds:
            return pl.Series(name, pa.array(values))
    except (TypeError, ValueError, OverflowError):
        pass
    raise TextsiftError(
        f"Each {name} must be of one kind, such as all strings or all 64-bit integers, but these "
        f"are {listed(sorted(kind.__name__ for kind in kinds))}."
    )


def _is_matrix(column: pl.Series) -> bool:
    """Whether lists are rows of 0 and 1, as in scikit-learn, and not lists of labels."""
    if (
        column.dtype != pl.List
        or column.list.len().n_unique() > 1
        or column.list.len()[0] in (0, 1, None)
    ):
        return False
    return set(column.explode().unique()) <= {0, 1}


def _label_columns(labels: Any) -> list[pl.Series]:
    if hasattr(labels, "columns"):
        return python_table(labels).collect().get_columns()
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        labels = labels[:, 0]
    column = _series("label", as_list(labels, "labels"))
    if len(column) and _is_matrix(column):
        return [pl.Series("label", [np.flatnonzero(row).tolist() for row in column.to_list()])]
    if column.dtype == pl.List(pl.Float64):
        raise TextsiftError("Each label is a list of floats. Give one number for each text.")
    return [column]


def paired_table(texts: Any, labels: Any, extra: Mapping[str, Any]) -> Table:
    """The column "text", then those of the labels, then the `extra` ones, such as weights."""
    texts = as_list(texts, "texts")
    tagging = any(isinstance(text, TOKEN_LISTS) for text in texts[:100])
    strings = token_series(texts) if tagging else text_series(texts)
    others = [
        *(
            [_series("label", as_list(labels, "lists of tags"))]
            if tagging
            else _label_columns(labels)
        ),
        *(_series(name, as_list(part, f"{name}s")) for name, part in extra.items()),
    ]
    for column in others:
        if len(column) != len(strings):
            noun = column.name if column.name in extra else "label"
            raise TextsiftError(
                f"There are {counted(len(strings), 'text')} but {counted(len(column), noun)}. "
                "Give one for each text."
            )
    if tagging and others[0].dtype != pl.List:
        raise TextsiftError(
            "Each text is a list of tokens, so each label must be a list of tags. To label whole "
            "texts, give each as one string."
        )
    if any(column.name == "text" for column in others):
        raise TextsiftError("The labels have a column 'text'. Pass the frame alone, or its labels.")
    return python_table({column.name: column for column in [strings, *others]})

"""Several labels in one cell."""

import ast
import re
from collections import Counter
from contextlib import suppress

import polars as pl

from textsift.data.frames import as_strings, list_series
from textsift.data.label_names import plain
from textsift.data.values import encode

SEPARATORS = ";|\n,#"
"""In order of preference. Doccano uses the last."""

_BRACKETED = re.compile(r"\[[^\[\]]*\]|\{[^{}]*\}")
_LONGEST_LIST = 100_000


def _bracketed(cell: str) -> list[str] | None:
    """From ['a', 'b'] or [a, b], as programs print a list, or Label Studio's {"choices": [...]}."""
    cell = cell.strip()
    if not _BRACKETED.fullmatch(cell) or len(cell) > _LONGEST_LIST:
        return None
    with suppress(ValueError, SyntaxError, RecursionError, MemoryError, TypeError):
        # NumPy leaves out the commas, and Python would join the neighbours.
        items = ast.literal_eval(re.sub(r"'\s+'", "', '", cell))
        return [
            str(item) for item in (items.get("choices", ()) if isinstance(items, dict) else items)
        ]
    return _parts(cell[1:-1], " " if re.fullmatch(r"[\d\s]*", cell[1:-1]) else ",")


def _parts(cell: str, separator: str) -> list[str]:
    parts = [part.strip() for part in cell.split(separator)]
    return [cell.strip()] if separator == "#" and "" in parts else list(filter(None, parts))  # C#


def _split(cells: list[str]) -> list[list[str]]:
    bracketed = [_bracketed(cell) for cell in cells]
    if None not in bracketed or any(cell.startswith('{"choices"') for cell in cells):
        return [
            [cell] if parts is None else parts for cell, parts in zip(cells, bracketed, strict=True)
        ]
    separator = next((mark for mark in SEPARATORS if any(mark in cell for cell in cells)), ";")
    lists = [_parts(cell, separator) for cell in cells]
    # People who type lists with semicolons slip into commas.
    seen = {plain(part) for parts in lists for part in parts}
    return [
        [
            piece
            for part in parts
            for piece in (_parts(part, ",") if seen & set(map(plain, part.split(","))) else [part])
        ]
        for parts in lists
    ]


def split_cells(column: pl.Series) -> pl.Series:
    """Read each cell as a list, at the first of the usual separators that the column has."""
    cells, positions = encode(as_strings(column))
    return list_series(column.name, [*_split(cells), None]).gather(positions)


def all_bracketed(column: pl.Series) -> bool:
    return column.str.starts_with("[").all() and column.str.contains(r"^\[(['\"].*['\"])?\]$").all()


def holds_lists(column: pl.Series) -> bool | None:
    """Whether cells such as "a; b" list labels, or are classes that hold a separator.

    Labels turn up again in other company, and in other places. None if that does not settle it.
    """
    cells, counts = column.drop_nulls().rename("cell").value_counts().sort("cell")
    if not cells.str.contains(rf"[{SEPARATORS}\[]").any():
        return False
    lists = [tuple(map(plain, parts)) for parts in _split(cells.to_list())]
    several = [(parts, rows) for parts, rows in zip(lists, counts, strict=True) if parts[1:]]
    if (
        cells.str.contains(r"^\s*[\[{].*[\]}]\s*$").all()
        or cells.str.starts_with('{"choices"').any()
    ):
        return True
    company = Counter(part for parts in set(lists) for part in set(parts))
    recurring = sum(rows * (company[part] > 1) for parts, rows in several for part in parts)
    if not recurring:  # Class names often hold a comma, but seldom these.
        return None if cells.str.contains(r"\S\s*[;|]\s*\S").any() else False
    places = {(part, place) for parts in lists for place, part in enumerate(parts)}
    moves = len(places) > len(company)
    return (moves and recurring >= 0.6 * sum(rows * len(parts) for parts, rows in several)) or None

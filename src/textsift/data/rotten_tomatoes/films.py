"""The user's list of films, as IMDb ids."""

import re
from numbers import Real
from pathlib import Path
from typing import Any

from textsift.data.frames import as_strings, is_missing
from textsift.data.label_names import plain
from textsift.data.reader import open_table
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError, counted, listed, notify, quoted

_COLUMNS = ("imdbid", "imdb", "imdb_id")
# A column of numbers with a gap in it comes back from pandas as floats.
_ID = re.compile(r"(?:tt)?0*([1-9][0-9]{0,7})(?:\.0+)?")


def _id_cells(table: Table) -> list[str]:
    frame = table.collect()
    if frame.is_empty():
        return []
    for names, start in ((frame.columns, 0), (frame.row(0), 1)):
        known = list(map(plain, names))
        if name := next((name for name in _COLUMNS if name in known), None):
            return as_strings(frame.to_series(known.index(name))).fill_null("").to_list()[start:]
    if frame.width == 1:
        return as_strings(frame.to_series()).fill_null("").to_list()
    names = frame.row(0) if table.found.get("header") == "no" else frame.columns
    raise TextsiftError(
        f"{table.name} has no column 'imdbID' or 'imdb', only {listed(names)}. "
        "Rename the column of IMDb ids, or give one id a line."
    )


def read_films(movies: Any, options: FileOptions) -> tuple[list[str], tuple[Path, ...]]:
    """The distinct ids in order, padded to seven digits, and the files that they came from."""
    if isinstance(movies, list | tuple | range) or len(getattr(movies, "shape", ())) == 1:
        movies = [
            (None if is_missing(item) else str(item)) if isinstance(item, Real) else item
            for item in movies
        ]
    table = open_table(movies, options)
    cells, ids = _id_cells(table), []
    for cell in filter(None, map(plain, cells)):
        if not (match := _ID.fullmatch(cell)):
            raise TextsiftError(
                f"{table.name} has {quoted(cell)} where an IMDb id belongs. "
                "Write ids as 114709 or tt0114709, alone or in a column named imdbID."
            )
        ids.append(match[1].zfill(7))
    if not ids:
        raise TextsiftError(f"{table.name} lists no films. Give IMDb ids, such as tt0114709.")
    distinct = list(dict.fromkeys(ids))
    if blank := len(cells) - len(ids):
        notify(f"Left out {counted(blank, 'row')} with no IMDb id.")
    if repeats := len(ids) - len(distinct):
        notify(f"Left out {counted(repeats, 'row')} whose film is listed already.")
    return distinct, table.paths

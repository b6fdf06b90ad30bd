"""Several files as one table."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from textsift.data.table import Table, stacked
from textsift.errors import TextsiftError, listed


def aligned(table: Table, name: str, columns: list[str]) -> Table:
    """With the columns of the table of that name, in their order and spelling."""
    order = table.find_all(columns)
    if order is None or len(order) != len(table.columns):
        raise TextsiftError(
            f"{table.name} has the columns {listed(table.columns)}, but {name} has "
            f"{listed(columns)}. Files read together need the same columns. For files "
            "that are each one document, name their folder."
        )

    def batches() -> Iterator[pl.DataFrame]:
        for frame in table.batches():
            yield frame.select(**{new: frame[old] for new, old in zip(columns, order, strict=True)})

    return replace(table, columns=columns, batches=batches)


def found_in_all(found: Sequence[dict[str, str]]) -> dict[str, str]:
    """What was detected in each file, together."""
    each = {key: [own[key] for own in found if key in own] for key in found[0]}
    files = {"files": str(len(found))} if len(found) > 1 else {}
    return {key: ", ".join(dict.fromkeys(values)) for key, values in each.items()} | files


def chain(name: str, files: Sequence[Callable[[], Table]]) -> Table:
    """Each of `files` opens one. None is kept open, since an open table may hold all its rows."""
    first, filled, found, starts = None, [], [], []
    for open_file in files:
        if (table := open_file()).columns:
            first = first or table
            starts.append(next(aligned(table, first.name, first.columns).batches()).clear())
            filled.append(open_file)
            found.append(table.found)
    if first is None or len(filled) == 1:
        return first or files[0]()
    schema = stacked(starts).schema

    def tables() -> Iterator[Table]:
        return (aligned(open_file(), first.name, first.columns) for open_file in filled)

    def batches() -> Iterator[pl.DataFrame]:
        return (frame.cast(schema) for table in tables() for frame in table.batches())

    def place(row: int) -> str:
        for table in tables():
            count = sum(map(len, table.batches()))
            if row < count:
                break
            row -= count
        return f"{table.name}, {table.place(row)}"

    return replace(first, name=name, batches=batches, found=found_in_all(found), place=place)

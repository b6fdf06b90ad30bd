"""The one way in: whatever holds the user's data, as a table."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl

from textsift.data.frames import python_table
from textsift.data.sentences import in_sentences
from textsift.data.sources import Source, decompressed, resolve
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError, listed, quoted

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"


def _read_members(source: Source, archive: ZipFile | None, options: FileOptions) -> Table:
    from textsift.data.formats import folders

    members = folders.list_members(source, archive)
    if inner := folders.only_table(source, members):
        return _read_source(inner, options, unpack=False)
    return folders.read_documents(source, members, options.encoding, keep_loose=options.lines)


def _read_class_folders(name: str, sources: list[Source], options: FileOptions) -> Table:
    from textsift.data.formats import folders

    members = {
        (*Path(source.name).parts, *member): read
        for source in sources
        for member, read in folders.list_members(source).items()
    }
    together = replace(sources[0], name=name)
    return folders.read_documents(together, members, options.encoding, keep_loose=options.lines)


def _read_source(source: Source, options: FileOptions, unpack: bool = True) -> Table:
    """A file's first bytes say more of its format than its name does.

    Each reader is imported when it is needed, since their libraries are slow to load.
    """
    if source.path is not None and source.path.is_dir():
        return _read_members(replace(source, suffix=""), None, options)
    source = decompressed(source)
    start, archive = source.head(512), None
    if start.startswith(b"PK\x03\x04"):
        from textsift.data.formats.folders import open_zip

        archive = open_zip(source)
    if (archive and _WORKBOOK_PARTS.intersection(archive.namelist())) or start.startswith(
        _OLD_EXCEL
    ):
        from textsift.data.formats.excel import read_excel

        return read_excel(source, options)
    if archive or start[257:263] in (b"ustar\0", b"ustar "):
        if not unpack:
            raise TextsiftError(
                f"{source.name} is an archive inside an archive. Unpack the outer one."
            )
        return _read_members(replace(source, suffix=source.suffix or ".tar"), archive, options)
    if source.inside.parts:
        raise TextsiftError(f"There is no file or folder {source.name!r}. Check the path.")
    if start.startswith(b"PAR1") or source.suffix == ".parquet":
        from textsift.data.formats.parquet import read_parquet

        return read_parquet(source)
    from textsift.data.formats.text import read_text

    return read_text(source, options)


def _chain(name: str, tables: list[Table]) -> Table:
    first = tables[0]
    orders = [table.find_all(first.columns) for table in tables]
    for table, order in zip(tables, orders, strict=True):
        if order is None or len(order) != len(table.columns):
            raise TextsiftError(
                f"{table.name} has the columns {listed(table.columns)}, but {first.name} has "
                f"{listed(first.columns)}. Files read together need the same columns. For files "
                "that are each one document, name their folder."
            )

    def aligned(table: Table, order: Any) -> Iterator[pl.DataFrame]:
        for frame in table.batches():
            yield frame.select(
                **{new: frame[old] for new, old in zip(first.columns, order, strict=True)}
            )

    def batches() -> Iterator[pl.DataFrame]:
        starts = [next(aligned(*pair)).clear() for pair in zip(tables, orders, strict=True)]
        try:
            schema = pl.concat(starts, how="vertical_relaxed").schema
        except pl.exceptions.PolarsError:
            raise TextsiftError(
                f"The files {name} hold different kinds of value in a column."
            ) from None
        for pair in zip(tables, orders, strict=True):
            yield from (frame.cast(schema) for frame in aligned(*pair))

    def place(row: int) -> str:
        for table in tables[:-1]:
            if row < (count := sum(map(len, table.batches()))):
                return f"{table.name}, {table.place(row)}"
            row -= count
        return f"{tables[-1].name}, {tables[-1].place(row)}"

    found = {
        key: ", ".join(dict.fromkeys(table.found[key] for table in tables if key in table.found))
        for key in first.found
    }
    found["files"] = str(len(tables))
    return replace(first, name=name, batches=batches, found=found, place=place)


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TextsiftError(
            f"Cannot read {error.filename or name}: {error.strerror or error}."
        ) from None
    except UnicodeEncodeError as error:
        half = quoted(error.object)
        raise TextsiftError(f"{name} has half of a character in {half}. Remove it.") from None


def open_table(data: Any, options: FileOptions) -> Table:
    if isinstance(data, Table):
        return data
    table = _as_given(data, options)
    return table if options.tagging is False else in_sentences(table)


def _as_given(data: Any, options: FileOptions) -> Table:
    if isinstance(data, list | tuple) and data and all(isinstance(item, Path) for item in data):
        locations = list(data)
    elif isinstance(data, str | os.PathLike):
        locations = [data]
    else:
        return python_table(data)
    name = str(locations[0])
    with explained(name):
        sources = [source for location in locations for source in resolve(location)]
        if len(sources) > 1 and all(source.path and source.path.is_dir() for source in sources):
            tables = [_read_class_folders(name, sources, options)]
        else:
            tables = [_read_source(source, options) for source in sources]
    tables = [table for table in tables if table.columns] or tables[:1]
    table = tables[0] if len(tables) == 1 else _chain(name, tables)

    def batches() -> Iterator[pl.DataFrame]:
        with explained(table.name):
            yield from table.batches()

    paths = tuple(source.path for source in sources if source.path)
    return replace(table, batches=batches, paths=paths)

"""The one way in: whatever holds the user's data, as a table."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import polars as pl

from textsift.data.chain import chain
from textsift.data.frames import python_table
from textsift.data.sentences import in_sentences
from textsift.data.sources import Source, decompressed, resolve
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError, quoted

_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_KEPT_OPEN_BYTES = 1 << 23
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
    is_workbook = archive and _WORKBOOK_PARTS.intersection(archive.namelist())
    if is_workbook or start.startswith(_OLD_EXCEL):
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


def locations_in(data: Any) -> list[str | os.PathLike[str]]:
    """None, for data that is in Python."""
    if isinstance(data, list | tuple) and all(isinstance(item, Path) for item in data):
        return list(data)
    return [data] if isinstance(data, str | os.PathLike) else []


def sources_at(locations: Sequence[str | os.PathLike[str]]) -> list[Source]:
    with explained(str(locations[0])):
        return [source for location in locations for source in resolve(location)]


def open_table(data: Any, options: FileOptions) -> Table:
    if isinstance(data, Table):
        return data
    if locations := locations_in(data):
        return open_sources(str(locations[0]), sources_at(locations), options)
    return _for_task(python_table(data), options)


def _for_task(table: Table, options: FileOptions) -> Table:
    return table if options.tagging is False else in_sentences(table)


def open_sources(name: str, sources: list[Source], options: FileOptions) -> Table:
    with explained(name):
        if len(sources) == 1:
            table = _read_source(sources[0], options)
        elif all(source.path and source.path.is_dir() for source in sources):
            table = _read_class_folders(name, sources, options)
        else:
            files = [partial(_read_source, source, options) for source in sources]
            small = sum(source.size() for source in sources) < _KEPT_OPEN_BYTES
            table = chain(name, [cache(file) for file in files] if small else files)

    def batches() -> Iterator[pl.DataFrame]:
        with explained(table.name):
            yield from table.batches()

    paths = tuple(source.path for source in sources if source.path)
    return _for_task(replace(table, batches=batches, paths=paths), options)

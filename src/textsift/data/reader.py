"""The one way in: whatever holds the user's data, as a table."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from textsift.data.frames import python_table
from textsift.data.sources import Source, decompressed, resolve
from textsift.data.table import FileOptions, Table, plain
from textsift.errors import TextsiftError, listed

_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_SAMPLE_BYTES = 1 << 16


def _has_header_for(sample: str, expected: tuple[str, ...]) -> bool:
    """Whether the first line is a row of column names that holds the expected ones."""
    first = re.split(r"[\r\n]", sample.lstrip(), maxsplit=1)[0]
    cells = {plain(cell.strip().strip('"')) for cell in re.split(r"[,;\t|@]", first)}
    named = [plain(name) for name in expected if not name.isdigit()]
    return bool(named) and cells.issuperset(named) and not re.search(r"[a-z][.!?]( |$)", first)


def _read_text(source: Source, options: FileOptions) -> Table:
    from textsift.data.formats import decoding, delimited, lines, records

    file = decoding.TextFile.open(source, options.encoding)
    sample = file.sample(_SAMPLE_BYTES)
    if options.separator is not None:
        return delimited.read_delimited(file, options)
    if re.match(r"\s*<(!doctype html|html)", sample, re.IGNORECASE):
        raise TextsiftError(
            f"{source.name} is a web page, not data. Save or export the table itself."
        )
    if source.suffix in (".json", ".jsonl", ".ndjson") or re.match(
        r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', sample
    ):
        one_a_line = re.match(r'\s*(\{[^\r\n]*\}|"[^\r\n]*")\s*[\r\n]\s*[{"]', sample)
        whole = source.suffix == ".json" or re.match(r"\s*(\[|\{\s*[\r\n])", sample)
        if source.suffix == "" and not one_a_line and len(sample) < _SAMPLE_BYTES // 2:
            whole = True
        return (
            records.read_json(file) if whole and not one_a_line else records.read_json_lines(file)
        )
    labelled = [
        bool(re.search(r"(^|\s)__label__\S", line)) for line in sample.splitlines()[:20] if line
    ]
    if source.suffix not in _DELIMITED_SUFFIXES and sum(labelled) > len(labelled) / 2:
        return lines.read_fasttext(file)
    if labelled[:1] == [True] and sample.lstrip().startswith("__label__"):
        return lines.read_fasttext(file)
    is_table = source.suffix in _DELIMITED_SUFFIXES or _has_header_for(sample, options.expected)
    if options.lines and not is_table and options.header is None:
        return lines.read_plain(file)
    return delimited.read_delimited(file, options)


def _read_members(source: Source, archive: Any, options: FileOptions) -> Table:
    from textsift.data.formats import folders

    members = folders.list_members(source, archive)
    if inner := folders.only_table(source, members):
        return _read_source(inner, options, unpack=False)
    return folders.read_documents(source, members, options.encoding, keep_loose=options.lines)


def _read_source(source: Source, options: FileOptions, unpack: bool = True) -> Table:
    """A file's first bytes say more of its format than its name does."""
    if source.path is not None and source.path.is_dir():
        return _read_members(replace(source, suffix=""), None, options)
    source = decompressed(source)
    start, archive = source.head(512), None
    if start.startswith(b"PK\x03\x04"):
        from textsift.data.formats.folders import open_zip

        archive = open_zip(source)
    workbook = archive and {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(
        archive.namelist()
    )
    if workbook or start.startswith(_OLD_EXCEL):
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
    return _read_text(source, options)


def _chain(name: str, tables: list[Table]) -> Table:
    first = tables[0]
    orders = [table.find_all(first.columns) for table in tables]
    for table, order in zip(tables, orders, strict=True):
        if order is None or len(order) != len(table.columns):
            raise TextsiftError(
                f"{table.name} has the columns {listed(table.columns)}, but {first.name} has "
                f"{listed(first.columns)}. Files read together need the same columns."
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

    found = {
        key: ", ".join(dict.fromkeys(table.found[key] for table in tables if key in table.found))
        for key in first.found
    }
    return replace(first, name=name, batches=batches, found=found | {"files": str(len(tables))})


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TextsiftError(
            f"Cannot read {error.filename or name}: {error.strerror or error}."
        ) from None


def open_table(data: Any, options: FileOptions) -> Table:
    if isinstance(data, list | tuple) and data and all(isinstance(item, Path) for item in data):
        locations = list(data)
    elif isinstance(data, str | os.PathLike):
        locations = [data]
    else:
        return python_table(data)
    name = str(locations[0])
    with _explained(name):
        sources = [source for location in locations for source in resolve(location)]
        tables = [_read_source(source, options) for source in sources]
    table = (
        tables[0]
        if len(tables) == 1
        else _chain(name, [t for t in tables if t.columns] or tables[:1])
    )

    def batches() -> Iterator[pl.DataFrame]:
        with _explained(table.name):
            yield from table.batches()

    paths = tuple(source.path for source in sources if source.path)
    return replace(table, batches=batches, paths=paths)

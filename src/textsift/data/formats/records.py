"""JSON and JSON Lines."""

import gc
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import polars as pl

from textsift import limits
from textsift.data.formats.annotations import Record, export_format
from textsift.data.formats.decoding import TextFile
from textsift.data.frames import list_series, text_series
from textsift.data.table import Table
from textsift.errors import TextsiftError, quoted

Unparsed = Callable[[], list[Record]]

_SCALAR_TYPES: dict[frozenset[type], Any] = {
    frozenset([bool]): pl.Boolean,
    frozenset([int]): pl.Int64,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
}
_DECODER = json.JSONDecoder(strict=False)
_BEFORE_ITEM = re.compile(r"\s*[\[,]\s*")


def _too_deep(name: str) -> TextsiftError:
    return TextsiftError(f"{name} nests JSON over {limits.JSON_DEPTH} deep, which is the limit.")


def _parse(text: bytes, name: str, line: int = 1) -> Any:
    try:
        return _DECODER.decode(text.decode())
    except json.JSONDecodeError as error:
        place = f"line {line + error.lineno - 1:,}, column {error.colno:,}"
        raise TextsiftError(f"{name}, {place}: this is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError:
        raise TextsiftError(f"{name}, line {line:,}: a number has thousands of digits.") from None


def _record(value: Any, name: str, place: str, number: int) -> Record:
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"text": value}
    raise TextsiftError(
        f"{name}, {place} {number:,}: expected an object such as "
        f'{{"text": "…", "label": "…"}}, but found {quoted(value)}.'
    )


@contextmanager
def _without_collection() -> Iterator[None]:
    """JSON has no cycles, and Python's search for them would take most of the time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def _line_records(name: str, lines: list[bytes], first: int) -> list[Record]:
    return [
        _record(_parse(line, name, number), name, "line", number)
        for number, line in enumerate(lines, first)
        if line.strip()
    ]


def _line_batches(file: TextFile) -> Iterator[Unparsed]:
    first = 1
    for lines in file.lines():
        yield partial(_line_records, file.name, lines, first)
        first += len(lines)


def _unwrapped(document: Record, name: str) -> list[Any]:
    """The records of an object that holds them under one key, or as pandas writes a frame."""
    values = list(document.values())
    lists = [part for part in values if isinstance(part, list)]
    of_records = [part for part in lists if part and isinstance(part[0], dict)]
    if not values or export_format(document)[0] or isinstance(document.get("text"), str):
        return [document]
    if len(of_records) > 1:
        raise TextsiftError(f"{name} holds several lists of records. Save one to its own file.")
    if of_records:
        return of_records[0]
    if len(lists) == len(values):
        if {"columns", "data"} <= document.keys() and all(
            type(row) is list for row in document["data"]
        ):
            keys = list(map(str, document["columns"]))
            return [dict(zip(keys, row, strict=False)) for row in document["data"]]
        if len(set(map(len, lists))) == 1:
            return [dict(zip(document, row, strict=True)) for row in zip(*lists, strict=True)]
    if not all(isinstance(part, dict) for part in values):
        return [document]
    if all(key.isdigit() for key in values[0]):
        return [{key: part.get(row) for key, part in document.items()} for row in values[0]]
    return [{"id": key, **part} for key, part in document.items()]


def _document_records(document: Any, name: str) -> list[Record]:
    items = _unwrapped(document, name) if isinstance(document, dict) else document
    items = items if isinstance(items, list) else [items]
    return [_record(item, name, "item", number) for number, item in enumerate(items, 1)]


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [part for part in level if isinstance(part, list | dict)]:
        depth += 1
        level = [
            item for part in level for item in (part.values() if isinstance(part, dict) else part)
        ]
    return depth


def _kinds(values: list[Any]) -> set[type]:
    """A whole number that is too long for 64 bits counts as text."""
    kinds = set(map(type, values)) - {type(None)}
    if int in kinds and any(type(value) is int and abs(value) >= 1 << 63 for value in values):
        kinds.add(str)
    return kinds


class _Column:
    """The kinds of value seen under one key, which decide its type for the whole file."""

    def __init__(self) -> None:
        self._kinds: set[type] = set()
        self._item_kinds: set[type] = set()

    def note(self, values: list[Any], name: str) -> None:
        kinds = _kinds(values)
        self._kinds |= kinds
        if list in kinds:
            items = [item for value in values if type(value) is list for item in value]
            self._item_kinds |= _kinds(items)
        if self.nested and _depth(values) > limits.JSON_DEPTH:
            raise _too_deep(name)

    @property
    def nested(self) -> bool:
        return dict in self._kinds or not self._item_kinds.isdisjoint((list, dict))

    def series(self, key: str, values: list[Any]) -> pl.Series:
        if self.nested:
            return text_series([_as_json(value) for value in values], key)
        if list not in self._kinds:
            return _scalars(key, values, self._kinds)
        lists = [value if value is None or type(value) is list else [value] for value in values]
        kinds = (self._kinds | self._item_kinds) - {list}
        if frozenset(kinds) not in _SCALAR_TYPES and kinds != {str}:
            lists = [items and [_as_text(item) for item in items] for items in lists]
        if kinds == {int, float}:  # Arrow refuses to round a long whole number.
            lists = [items and [item and float(item) for item in items] for items in lists]
        return list_series(key, lists, _SCALAR_TYPES.get(frozenset(kinds), pl.String))


def _as_json(value: Any) -> str | None:
    return None if value is None else json.dumps(value, ensure_ascii=False)


def _as_text(value: Any) -> str | None:
    return value if isinstance(value, str) else _as_json(value)


def _scalars(key: str, values: list[Any], kinds: set[type]) -> pl.Series:
    if frozenset(kinds) in _SCALAR_TYPES:
        return pl.Series(key, values, _SCALAR_TYPES[frozenset(kinds)])
    if kinds == {str, float}:  # Python writes a missing value as NaN.
        values = [None if value != value else value for value in values]
    return text_series(values if kinds == {str} else [_as_text(value) for value in values], key)


@_without_collection()
def _table(file: TextFile, form: str, parts: Callable[[], Iterator[Unparsed]]) -> Table:
    opening = next(parts())()
    tool, flatten = export_format(opening[0] if opening else {})
    columns: dict[str, _Column] = {}

    def flat(records: list[Record]) -> list[Record]:
        return list(map(flatten, records)) if flatten else records

    def frame(records: list[Record]) -> pl.DataFrame:
        return pl.DataFrame(
            {
                key: own.series(key, [row.get(key) for row in records])
                for key, own in columns.items()
            }
        )

    opening = flat(opening)
    for batch in chain([opening], (flat(part()) for part in islice(parts(), 1, None))):
        for key in dict.fromkeys(key for record in batch for key in record):
            values = [record.get(key) for record in batch]
            columns.setdefault(key, _Column()).note(values, file.name)
    first = frame(opening)  # Most files have no more, and callers look at it several times.

    def batches() -> Iterator[pl.DataFrame]:
        yield first
        for part in islice(parts(), 1, None):
            with _without_collection():
                later = frame(flat(part()))
            yield later

    nested = frozenset(key for key, column in columns.items() if column.nested)
    found = {"format": tool or form, "encoding": file.encoding}
    return Table(file.name, list(columns), batches, found, nested)


def _line_of_record(file: TextFile, row: int) -> str:
    lines = enumerate(chain.from_iterable(file.lines()), 1)
    return f"line {next(islice((number for number, line in lines if line.strip()), row, None)):,}"


def _line_of_item(file: TextFile, row: int) -> str:
    text = b"".join(file.blocks()).decode()
    at = 0
    if not text.lstrip().startswith("["):
        return f"item {row + 1:,}"
    for _ in range(row + 1):
        start = _BEFORE_ITEM.match(text, at).end()  # type: ignore[union-attr]
        at = _DECODER.raw_decode(text, start)[1]
    return f"line {len((text[:start] + '.').encode().splitlines()):,} (item {row + 1:,})"


def read_json_lines(file: TextFile) -> Table:
    table = _table(file, "JSON Lines", partial(_line_batches, file))
    return replace(table, place=lambda row: _line_of_record(file, row))


def read_json(file: TextFile) -> Table:
    def records() -> list[Record]:
        return _document_records(_parse(b"".join(file.blocks()), file.name), file.name)

    table = _table(file, "JSON", lambda: iter([records]))
    return replace(table, place=lambda row: _line_of_item(file, row))

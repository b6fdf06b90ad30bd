"""Writes batches of rows in the format that a file's extension names."""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import polars as pl

from textsift.data.conll_output import TaggedColumns, write_conll
from textsift.data.destination import Location, no_temporary_room, replacing
from textsift.data.formats.conll import LINES
from textsift.errors import TextsiftError, listed, quoted

_FORMULA = r"^(\s*[-=+@＝＋－＠]|[\t\r])"
_NUMBER = r"^\s*[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?%?\s*$"
_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_576, 16_384, 32_767
_EXCEL_EXACT_BELOW = 10**15


@dataclass(frozen=True)
class Results:
    batches: Iterable[pl.DataFrame]
    json_columns: frozenset[str] = frozenset()
    """Columns of nested values, held as JSON text."""
    raw: bool = False
    """Whether to leave text that a spreadsheet would run as a formula."""
    tagged: TaggedColumns | None = None
    separator: str = ","
    """For CSV."""

    def without_lines(self) -> "Results":
        """Only CoNLL's formats need the input's own lines."""
        if not (self.tagged and self.tagged.source):
            return self
        return replace(self, batches=(frame.drop(LINES) for frame in self.batches), tagged=None)


def _without_nan(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    return value


def to_json(value: Any, ascii_only: bool = False) -> str:
    """Strict JSON, which has no NaN or infinity."""
    return json.dumps(_without_nan(value), ensure_ascii=ascii_only, default=str)


def records(frame: pl.DataFrame, json_columns: frozenset[str]) -> list[dict[str, Any]]:
    rows = frame.to_dicts()
    for name in json_columns & set(frame.columns):
        for row in rows:
            row[name] = row[name] and json.loads(row[name])
    return rows


def flattened(frame: pl.DataFrame, join_lists: bool = True) -> pl.DataFrame:
    """With a string in place of each value that one cell cannot hold. Lists become "a;b"."""
    columns = []
    for column in frame:
        if join_lists and column.dtype in (pl.List(pl.String), pl.List(pl.Int64)):
            items = column.cast(pl.List(pl.String))
            joined = items.list.join(";")
            # A list with a semicolon in an item could not be split again, so it is JSON.
            unsafe = items.list.eval(pl.element().str.contains(";")).list.any().arg_true()
            column = (
                joined.scatter(unsafe, [to_json(column[row].to_list()) for row in unsafe])
                if len(unsafe)
                else joined
            )
        elif column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
            show = to_json if column.dtype.is_nested() else str
            cells = [None if cell is None else show(cell) for cell in column.to_list()]
            column = pl.Series(column.name, cells, pl.String)
        elif column.dtype in (pl.Categorical, pl.Enum):
            column = column.cast(pl.String)
        columns.append(column)
    return pl.DataFrame(columns)


def _defused(strings: pl.Series) -> pl.Series:
    risky = strings.str.contains(_FORMULA)
    if not risky.any():
        return strings
    return (
        ("'" + strings)
        .zip_with(risky & ~strings.str.contains(_NUMBER), strings)
        .alias(strings.name)
    )


def _delimited(results: Results, separator: str) -> Iterator[bytes]:
    def encoded(frame: pl.DataFrame) -> bytes:
        if not results.raw:
            frame = frame.with_columns(
                _defused(column) for column in frame if column.dtype == pl.String
            )
        if frame.width > 1:  # Polars would write "" to tell an empty string from a null.
            frame = frame.with_columns(pl.col(pl.String).replace("", None))
        return frame.write_csv(
            separator=separator, include_header=False, decimal_comma=separator == ";"
        ).encode()

    for number, frame in enumerate(results.batches):
        if not number:
            yield encoded(pl.DataFrame([frame.columns], orient="row"))
        yield encoded(flattened(frame))


def _write_csv(results: Results, file: IO[bytes]) -> None:
    file.writelines(_delimited(results, results.separator))


def _write_tsv(results: Results, file: IO[bytes]) -> None:
    file.writelines(_delimited(results, "\t"))


def _json_lines(results: Results) -> Iterator[bytes]:
    for frame in results.batches:
        if results.json_columns or pl.Binary in frame.dtypes:
            lines = "".join(f"{to_json(row)}\n" for row in records(frame, results.json_columns))
        else:
            lines = frame.write_ndjson()
        yield lines.encode(errors="backslashreplace")


def _write_json_lines(results: Results, file: IO[bytes]) -> None:
    file.writelines(_json_lines(results))


def _write_json(results: Results, file: IO[bytes]) -> None:
    file.write(b"[\n")
    for number, lines in enumerate(filter(None, _json_lines(results))):
        file.write(b",\n" * bool(number) + lines[:-1].replace(b"\n", b",\n"))
    file.write(b"\n]\n")


def _write_parquet(results: Results, file: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    tables = (frame.to_arrow() for frame in results.batches)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _too_big_for_excel(what: str) -> TextsiftError:
    return TextsiftError(f"Excel cannot hold {what}. Write .csv or .parquet instead.")


def _write_row(sheet: Any, row: int, cells: Iterable[Any]) -> None:
    for column, cell in enumerate(cells):
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif isinstance(cell, int | float) and abs(cell) < _EXCEL_EXACT_BELOW:
            sheet.write_number(row, column, cell)
        elif cell is not None and (text := str(cell)):
            if (
                len(text) > _EXCEL_CHARACTERS // 2
                and len(text.encode("utf-16-le")) > 2 * _EXCEL_CHARACTERS
            ):
                raise _too_big_for_excel(
                    f"the text in row {row:,}: a cell takes {_EXCEL_CHARACTERS:,} characters"
                )
            if text.startswith("<r>") and text.endswith("</r>"):
                # XlsxWriter would take this for its own rich text, and write it unescaped.
                sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
            else:
                sheet.write_string(row, column, text)


def _write_excel(results: Results, file: IO[bytes]) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="textsift-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        # XlsxWriter keeps hold of a file that it fails to write, so it gets one of its own.
        finished = Path(scratch, "results.xlsx")
        workbook = xlsxwriter.Workbook(finished, options)
        sheet, row = workbook.add_worksheet("predictions"), 0
        sheet.freeze_panes(1, 0)
        try:
            for frame in results.batches:
                if row + len(frame) >= _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
                    raise _too_big_for_excel(
                        f"over {_EXCEL_ROWS:,} rows or {_EXCEL_COLUMNS:,} columns"
                    )
                if not row:
                    _write_row(sheet, 0, frame.columns)
                for cells in flattened(frame).iter_rows():
                    row += 1
                    _write_row(sheet, row, cells)
            workbook.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise no_temporary_room(error.args[0]) from None
        except OSError as error:
            raise no_temporary_room(error) from None
        finally:
            with suppress(OSError):
                sheet.row_data_fh.close()
        with finished.open("rb") as content:
            shutil.copyfileobj(content, file)


_WRITERS: dict[str, Callable[[Results, IO[bytes]], None]] = {
    ".csv": _write_csv,
    ".tsv": _write_tsv,
    ".xlsx": _write_excel,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".json": _write_json,
}


_CONLL = (".conllu", ".conll", ".iob", ".iob2", ".bio", ".txt")


def _write(suffix: str, results: Results, file: IO[bytes]) -> None:
    tagged = results.tagged
    if tagged and (suffix in _CONLL or (suffix == ".tsv" and tagged.source)):
        write_conll(results.batches, tagged, suffix == ".conllu", file)
    elif suffix in _CONLL:
        raise TextsiftError(
            f"Only a tagger writes {suffix}. End the name in one of {listed(_WRITERS)}."
        )
    else:
        results = results.without_lines()
        if tagged and suffix in (".csv", ".tsv", ".xlsx"):  # Any separator could be a token.
            results = replace(
                results, batches=(flattened(frame, join_lists=False) for frame in results.batches)
            )
        _WRITERS[suffix](results, file)


def write_to_pipe(results: Results, file: IO[bytes]) -> None:
    """CSV or, from a tagger, the form of CoNLL that it read, or else JSON Lines."""
    forms = {"CoNLL-U": ".conllu", "CoNLL columns": ".conll", None: ".jsonl"}
    _write(forms[results.tagged.source] if results.tagged else ".csv", results, file)


def writer_for(path: Location) -> Callable[[Results], int]:
    """The writer returns the number of rows."""
    suffix = Path(path).suffix.lower() or ".csv"
    if suffix not in (*_WRITERS, *_CONLL):
        raise TextsiftError(
            f"Cannot tell what to write to {quoted(os.fspath(path))}. "
            f"End it in one of {listed(_WRITERS)} or, for a tagger, {listed(_CONLL[:2])}."
        )

    def write(results: Results) -> int:
        sizes = []

        def counting() -> Iterator[pl.DataFrame]:
            for frame in results.batches:
                sizes.append(len(frame))
                yield frame

        with replacing(path) as file:
            _write(suffix, replace(results, batches=counting()), file)
        return sum(sizes)

    return write

"""Text with a row a line and a separator between cells."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from textsift.data import names
from textsift.data.formats.cells import QuoteError, Rows, split_rows
from textsift.data.formats.decoding import TextFile
from textsift.data.formats.header import SAMPLE_ROWS, Header, find_header
from textsift.data.label_names import plain
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError, counted, listed, notify, quoted

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "@": "@", "none": ""}

_SAMPLE_BYTES, _SAMPLE_LINES = 1 << 15, 60
_HEADER_BYTES = 1 << 20


def _given_separator(given: str) -> str:
    separator = {**SEPARATORS, "\\t": "\t"}.get(given, given)
    if len(separator) > 1 or not separator.isascii() or separator in ('"', "\n", "\r"):
        raise TextsiftError(
            f"--separator cannot be {quoted(given)}. Give one character, or {listed(SEPARATORS)}."
        )
    return separator


def _possible_separators(lines: list[str]) -> list[str]:
    """Texts hold commas and @, but a tab or a closing @label on every line is no accident."""
    rows = [line for line in lines if line.strip()]
    for separator, pattern in (
        ("\t", r"^[^,;]*\t|\t[^,;]*$|\t[\d,]+$"),
        ("@", r"\S@[^@,;.]+$|^[\w-]+@[^@\s.]* "),
    ):
        if sum(bool(re.search(pattern, row)) for row in rows) > 0.9 * len(rows):
            return [separator]
    return list(",;\t|")


def _most_consistent(sample: str, separators: list[str]) -> str:
    """By CleverCSV's measure. Left to list the dialects itself, it gives up at a tie of quotes."""
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    present = ["", *(separator for separator in separators if separator in sample)]
    dialects = [SimpleDialect(separator, quote, "") for separator in present for quote in ('"', "")]
    scores = ConsistencyDetector().compute_consistency_scores(sample, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _detect_separator(file: TextFile, options: FileOptions) -> str:
    sample = re.sub(r"\r\n?", "\n", file.sample(_SAMPLE_BYTES)).replace("\0", "")
    first = sample.partition("\n")[0]
    if hint := re.fullmatch(r"sep=([ -~\t])", first):  # Excel's way to name the separator.
        return hint[1]
    if options.lines and plain(first.strip('"')) in map(plain, (*options.expected, *names.TEXT)):
        return ""
    lines = sample.split("\n")
    cut_short = len(lines) > 3 and len(sample) > _SAMPLE_BYTES // 4
    whole_lines = "\n".join([*lines[:-1][:_SAMPLE_LINES], ""]) if cut_short else sample
    possible = _possible_separators(whole_lines.split("\n"))
    return possible[0] if len(possible) == 1 else _most_consistent(whole_lines, possible)


def _quotes_are_quoting(file: TextFile, separator: str) -> bool:
    """Only CSV has a standard for quotes. In other files they are text unless all are in place."""
    if separator in (",", ";"):
        return True
    try:
        rows = sum(len(batch) for batch in split_rows(file, separator, quoting=True))
    except QuoteError:
        return False
    if not separator:
        return True
    # Two stray quotes can be in place by chance, and would merge the rows between them.
    widths, lines = set(), 0
    for batch in split_rows(file, separator, quoting=False):
        widths.update(np.unique(batch.widths[batch.filled > 0]).tolist())
        lines += len(batch)
    return lines == rows or len(widths) > 1


def _first_rows(file: TextFile, separator: str, quoting: bool) -> list[list[str]]:
    sample: list[list[str]] = []
    for rows in split_rows(file, separator, quoting, _HEADER_BYTES):
        sample += rows[:SAMPLE_ROWS].to_lists()
        if len(sample) >= _SAMPLE_LINES:
            break
    if sample and separator.join(sample[0]) == f"sep={separator}":
        sample[0] = []
    return sample


def _data_rows(file: TextFile, separator: str, quoting: bool, header: Header) -> Iterator[Rows]:
    width, skip = len(header.columns), header.data_start
    for rows in split_rows(file, separator, quoting):
        rows, skip = rows[skip:], max(skip - len(rows), 0)
        if (rows.filled > width).any():
            row = np.argmax(rows.filled > width)
            raise TextsiftError(
                f"{file.name}, line {rows.lines[row]:,}: {rows.filled[row]} cells where the table "
                f"has {width}. Put quotes round any cell that holds {separator!r}, or give "
                "another --separator (none, if the file has one column)."
            )
        # In a table of one column, a blank line is a blank text.
        yield rows[rows.filled > 0] if width > 1 and not rows.filled.all() else rows


def read_delimited(file: TextFile, options: FileOptions) -> Table:
    if options.separator is None:
        separator = _detect_separator(file, options)
    else:
        separator = _given_separator(options.separator)
    quoting = _quotes_are_quoting(file, separator)
    header = find_header(file.name, _first_rows(file, separator, quoting), options)

    def batches() -> Iterator[pl.DataFrame]:
        short, lines = 0, list[int]()
        for rows in _data_rows(file, separator, quoting, header):
            frame = pl.DataFrame({name: rows.column(at) for at, name in enumerate(header.columns)})
            yield header.without_repeats(frame, file.name)
            own = rows.lines[rows.widths < named]
            short, lines = short + len(own), [*lines, *own[:5].tolist()][:5]
        if short:
            notify(
                f"{file.name} has {counted(short, 'row')} with too few cells, read as if the "
                f"rest were blank: see line {listed(lines)}{' and others' * (short > 5)}."
            )

    named = len(header.columns)
    while header.cells and named > 1 and header.columns[named - 1] == str(named):
        named -= 1
    shown = next((name for name, symbol in SEPARATORS.items() if symbol == separator), separator)
    found = {"format": "delimited text", "encoding": file.encoding, "separator": shown}
    return Table(file.name, header.columns, batches, found | header.found)

"""Splits delimited text into cells, and checks its quotes.

The fast library readers pad or merge malformed rows without a word, and the strict one is
several times slower. A misread row is a wrong label, so this reader is strict and counts lines.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import pyarrow as pa

from textsift import limits
from textsift.arrays import Array, Integers, Mask
from textsift.data.formats.decoding import TextFile, too_long
from textsift.errors import TextsiftError
from textsift.runtime.jit import kernel, signed

_QUOTE, _SPACE, _LF, _CR = b'" \n\r'
_FINE, _NEVER_CLOSED, _TEXT_AFTER_QUOTE = range(3)
_FAULTS = {
    _NEVER_CLOSED: "a quote opens a cell and is never closed",
    _TEXT_AFTER_QUOTE: "a cell starts with a quote but goes on after the closing one",
}


class QuoteError(TextsiftError):
    pass


@kernel
def _split(
    data: Array,
    final: bool,
    separator: int,
    quoting: bool,
    text: Array,
    ends: Integers,
    rows: Integers,
) -> tuple[int, int, int, int, int]:
    """Read the whole rows of `data`. Returns (bytes read, rows, lines, fault, line of the fault).

    Cell c is text[ends[c] : ends[c + 1]]. rows[r] is the row's first cell, its number of cells,
    the position of its last cell that is not blank (from 1), and its line (from 0).
    """
    size = np.uint64(len(data))
    one = np.uint64(1)
    at = written = done = np.uint64(0)
    cells = count = line = lines_done = first_cell = last_filled = 0
    ends[0] = 0
    while at < size or cells > first_cell:
        start = at
        while at < size and data[at] == _SPACE and separator != _SPACE:
            at += one
        cell_start = written
        if quoting and at < size and data[at] == _QUOTE:
            opened = line
            at += one
            while True:
                while (at < size and data[at] > _QUOTE) or (at < size and data[at] == _SPACE):
                    text[written] = data[at]
                    written += one
                    at += one
                if at + one >= size and not (final and at < size and data[at] == _QUOTE):
                    return signed(done), count, lines_done, _NEVER_CLOSED * final, opened
                byte = data[at]
                at += one
                if byte == _QUOTE:
                    if at == size or data[at] != _QUOTE:
                        break
                    at += one
                line += byte == _LF or (byte == _CR and data[at] != _LF)
                text[written] = byte
                written += one
            while at < size and data[at] == _SPACE and separator != _SPACE:
                at += one
            if at < size and data[at] != separator and data[at] != _LF and data[at] != _CR:
                return signed(done), count, lines_done, _TEXT_AFTER_QUOTE, opened
        else:
            at = start
            while at < size and data[at] != separator and data[at] != _LF and data[at] != _CR:
                text[written] = data[at]
                written += one
                at += one
        cells += 1
        ends[cells] = written
        while cell_start < written and text[cell_start] <= _SPACE:
            cell_start += one
        if cell_start < written:
            last_filled = cells - first_cell
        if at < size and data[at] == separator:
            at += one
            continue
        if not final and (at == size or (at + one == size and data[at] == _CR)):
            break
        at += one + np.uint64(at + one < size and data[at] == _CR and data[at + one] == _LF)
        rows[count, 0], rows[count, 1] = first_cell, cells - first_cell
        rows[count, 2], rows[count, 3] = last_filled, lines_done
        count += 1
        line += 1
        done, lines_done, first_cell, last_filled = min(at, size), line, cells, 0
    return signed(done), count, lines_done, _FINE, 0


@dataclass(frozen=True)
class Rows:
    cells: pl.Series
    first: Integers
    """Each row's first cell in `cells`."""
    widths: Integers
    filled: Integers
    """Each row's width without its trailing blank cells."""
    lines: Integers

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: slice | Mask) -> "Rows":
        return Rows(
            self.cells, self.first[rows], self.widths[rows], self.filled[rows], self.lines[rows]
        )

    def column(self, position: int) -> pl.Series:
        """Null where a row is too short."""
        places = pl.Series(self.first + position)
        return self.cells.gather(places.scatter(np.flatnonzero(self.widths <= position), None))

    def to_lists(self) -> list[list[str]]:
        spans = zip(self.first.tolist(), self.widths.tolist(), strict=True)
        return [self.cells.slice(first, width).to_list() for first, width in spans]


def split_rows(file: TextFile, separator: str, quoting: bool) -> Iterator[Rows]:
    """An empty separator gives one cell a row. The last batch may have no rows."""
    code, rest, line = ord(separator) if separator else -1, b"", 1
    blocks = file.blocks()
    block = next(blocks, b"")
    while True:
        following = next(blocks, None)
        content = rest + block
        data = np.frombuffer(content, np.uint8)
        text, ends = np.empty(len(data) + 1, np.uint8), np.empty(len(data) + 2, np.int64)
        rows = np.empty((len(data) + 1, 4), np.int64)
        done, count, lines, fault, where = _split(
            data, following is None, code, quoting, text, ends, rows
        )
        if fault:
            raise QuoteError(
                f"{file.name}, line {line + where:,}: {_FAULTS[fault]}. Put the whole cell in "
                'quotes and double each quote inside it, as in "say ""hi""".'
            )
        first, widths, filled, numbers = rows[:count].T.copy()
        ends = ends[: first[-1] + widths[-1] + 1 if count else 1].copy()
        if (ends[widths[0]] if count else len(content)) > limits.TEXT_BYTES:
            raise too_long(file.name, line)
        cells = pa.LargeStringArray.from_buffers(
            len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(text)
        )
        if count or following is None:
            yield Rows(pl.Series(cells), first, widths, filled, numbers + line)
        if following is None:
            return
        block, rest, line = following, content[done:], line + lines

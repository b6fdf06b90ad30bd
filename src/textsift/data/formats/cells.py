"""Splits delimited text into cells, and checks its quotes.

The fast library readers pad or merge malformed rows without a word, and the strict one is
many times slower. A misread row is a wrong label, so this reader is strict and counts lines.
Cells are Arrow string views of the block that they were read from, so no text is copied.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl
import pyarrow as pa

from textsift import limits
from textsift.arrays import Array, Integers, Keys, Mask
from textsift.data.formats.decoding import BLOCK_BYTES, TextFile, too_long
from textsift.errors import TextsiftError
from textsift.runtime.bytes import OVERRUN, distance_to, load_eight, store_eight
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import read_ahead

_QUOTE, _SPACE, _LF, _CR = b'" \n\r'
_NO_SEPARATOR = 0xFF  # A byte that UTF-8 never has.
_INLINE_BYTES = 12
_ROOM = 1 << 16
_FINE, _NEVER_CLOSED, _TEXT_AFTER_QUOTE = range(3)
_FAULTS = {
    _NEVER_CLOSED: "a quote opens a cell and is never closed",
    _TEXT_AFTER_QUOTE: "a cell starts with a quote but goes on after the closing one",
}


class QuoteError(TextsiftError):
    pass


@subkernel
def _next(data: Array, at: int, byte: int) -> int:
    """Where that byte or a line end next is. The data ends in line feeds, so there is one."""
    while True:
        distance = distance_to(data, at, byte, _LF, _CR)
        at += distance
        if distance < OVERRUN:
            return at


@subkernel
def _unescape(data: Array, start: int, end: int) -> int:
    """Turn each doubled quote of data[start:end] into one, in place, and return the new end."""
    at = written = start
    while at < end:
        stop = min(_next(data, at, _QUOTE) + 1, end)
        while at + 8 <= stop:
            store_eight(data, written, load_eight(data, at))
            at, written = at + 8, written + 8
        while at < stop:
            data[np.uint64(written)] = data[np.uint64(at)]
            at, written = at + 1, written + 1
        at += data[written - 1] == _QUOTE
    return written


@subkernel
def _finish_row(data: Array, views: Keys, first: int, last: int) -> int:
    """Turn cells' (start, end) into string views. Returns the width less trailing blank cells.

    An end below zero marks a cell with doubled quotes.
    """
    filled, one, half = 0, np.uint64(1), np.uint64(32)
    for cell in range(first, last):
        start, end = signed(views[cell, 0]), signed(views[cell, 1])
        if end < 0:
            end = _unescape(data, start, -end)
        length = end - start
        head = load_eight(data, start) & (one << np.uint64(8 * min(length, 4))) - one
        tail = np.uint64(start) << half
        if length <= _INLINE_BYTES:
            rest = np.uint64(4 * max(length - 4, 0))
            tail = load_eight(data, start + 4) & (one << rest << rest) - one
        views[cell, 0], views[cell, 1] = np.uint64(length) | head << half, tail
        while start < end and data[np.uint64(start)] <= _SPACE:
            start += 1
        if start < end:
            filled = cell - first + 1
    return filled


@kernel
def _split(
    data: Array, final: bool, separator: int, quoting: bool, views: Keys, rows: Integers
) -> tuple[int, int, int, int, int]:
    """Read the whole rows of `data`. Returns (bytes read, rows, lines, fault, line of the fault).

    rows[r] is the row's first cell, its width, that less its trailing blank cells, and its line.
    """
    size = len(data) - OVERRUN
    at = done = cells = count = line = lines_done = first = 0
    while at < size or cells > first:
        start = at
        while data[np.uint64(at)] == _SPACE and separator != _SPACE:
            at += 1
        if quoting and data[np.uint64(at)] == _QUOTE:
            start, opened, sign = at + 1, line, 1
            while True:
                at = _next(data, at + 1, _QUOTE)
                if at >= size:
                    return done, count, lines_done, _NEVER_CLOSED * final, opened
                if data[at] != _QUOTE:
                    line += data[at] == _LF or data[at + 1] != _LF
                elif data[at + 1] == _QUOTE:
                    at, sign = at + 1, -1
                else:
                    break
            views[cells, 0], views[cells, 1] = start, sign * at
            at += 1
            while data[at] == _SPACE and separator != _SPACE:
                at += 1
            if data[at] != separator and data[at] != _LF and data[at] != _CR:
                return done, count, lines_done, _TEXT_AFTER_QUOTE, opened
        else:
            at = _next(data, at, separator)
            views[cells, 0], views[cells, 1] = start, at
        cells += 1
        if data[np.uint64(at)] == separator:
            at += 1
            continue
        at += 1 + (data[at] == _CR and data[at + 1] == _LF)
        if at > size and not final:
            break
        rows[count, 0], rows[count, 1] = first, cells - first
        rows[count, 2], rows[count, 3] = _finish_row(data, views, first, cells), lines_done
        count, line = count + 1, line + 1
        done, lines_done, first = min(at, size), line, cells
    return done, count, lines_done, _FINE, 0


@dataclass(frozen=True)
class Rows:
    """Valid until the next rows are read."""

    text: Array
    views: Keys
    first: Integers
    """Each row's first cell in `views`."""
    widths: Integers
    filled: Integers
    """Each row's width without its trailing blank cells."""
    lines: Integers

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: slice | Mask) -> "Rows":
        parts = (part[rows] for part in (self.first, self.widths, self.filled, self.lines))
        return Rows(self.text, self.views, *parts)

    def _cells(self, places: Integers) -> pl.Series:
        buffers = [None, pa.py_buffer(self.views.take(places, axis=0)), pa.py_buffer(self.text)]
        return pl.Series(pa.Array.from_buffers(pa.string_view(), len(places), buffers))

    def column(self, position: int) -> pl.Series:
        """Null where a row is too short."""
        short = np.flatnonzero(self.widths <= position)
        if not len(short):
            return self._cells(self.first + position)
        return self._cells(self.first + np.minimum(position, self.widths - 1)).scatter(short, None)

    def to_lists(self) -> list[list[str]]:
        spans = list(zip(self.first.tolist(), (self.first + self.widths).tolist(), strict=True))
        cells = self._cells(np.arange(spans[-1][1] if spans else 0)).to_list()
        return [cells[start:end] for start, end in spans]


def _with_room(block: bytes | None) -> tuple[Array, bool]:
    """A writable copy, with room in front for the unfinished row of the block before."""
    content = np.frombuffer(block or b"", np.uint8)
    # Arrow's pool reuses what was freed, which spares the system from clearing fresh pages.
    data = np.frombuffer(pa.allocate_buffer(_ROOM + len(content) + OVERRUN), np.uint8)
    data[_ROOM:-OVERRUN], data[-OVERRUN:] = content, _LF
    return data, block is None


def split_rows(
    file: TextFile, separator: str, quoting: bool, block_bytes: int = BLOCK_BYTES
) -> Iterator[Rows]:
    """An empty separator gives one cell a row. The last batch may have no rows."""
    code = ord(separator) if separator else _NO_SEPARATOR
    line = 1
    scratch = Scratch()
    rest = np.empty(0, np.uint8)
    for data, final in read_ahead(map(_with_room, chain(file.blocks(block_bytes), [None]))):
        if len(rest) > _ROOM:
            data = np.concatenate([rest, data[_ROOM:]])
        else:
            data = data[_ROOM - len(rest) :]
            data[: len(rest)] = rest
        views = scratch.take("views", 2 * len(data), np.uint64).reshape(-1, 2)
        rows = scratch.take("rows", 4 * len(data), np.int32).reshape(-1, 4)
        done, count, lines, fault, where = _split(data, final, code, quoting, views, rows)
        rest = data[done:-OVERRUN]
        if len(rest) > limits.TEXT_BYTES:
            raise too_long(file.name, line + lines)
        if fault:
            raise QuoteError(
                f"{file.name}, line {line + where:,}: {_FAULTS[fault]}. Put the whole cell in "
                'quotes and double each quote inside it, as in "say ""hi""".'
            )
        first, widths, filled, numbers = rows[:count].T
        if count or final:
            yield Rows(data, views, first, widths, filled, numbers + np.int64(line))
        line += lines

"""Finds where the table starts in a grid of cells, and whether its first row names the columns.

Each cell gives evidence, roughly in log odds, of being a name and not one more of the values
below it. A row's evidence is the sum.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import polars as pl

from textsift.data import names
from textsift.data.label_names import plain
from textsift.data.table import FileOptions
from textsift.errors import counted, notify, quoted

SAMPLE_ROWS = 500

Row = list[str]

_MOST_TITLE_ROWS = 20
_CONVINCING = 4.0
_NUMBER = re.compile(r"[-+$€£]?[\d.,]*\d(e[-+]?\d+| ?[%€])?")
_KNOWN_NAMES = names.TEXT | names.LABEL | names.ID
_SURVEY_PLACEHOLDERS = ("response", "open-ended response")


@dataclass(frozen=True)
class Header:
    columns: list[str]
    cells: Row | None
    """The header row as it stands in the file, if there is one."""
    data_start: int
    """The position of the first row of data."""

    @property
    def found(self) -> dict[str, str]:
        return {"header": "no" if self.cells is None else "yes"}

    def without_repeats(self, frame: pl.DataFrame, name: str) -> pl.DataFrame:
        """Files that were joined end to end have their header several times."""
        named = [
            (column, cell) for column, cell in zip(frame, self.cells or (), strict=False) if cell
        ]
        if len(named) < 2 or not (named[-1][0] == named[-1][1]).any():
            return frame
        same = [column.str.strip_prefix("\ufeff").eq_missing(cell) for column, cell in named]
        kept = frame.filter(~pl.all_horizontal(same))
        if len(kept) < len(frame):
            notify(f"Left out the rows of {name} that repeat its header.")
        return kept


def _is_name(cell: str, expected: Sequence[str]) -> bool:
    asked_for = not cell.isdigit() and plain(cell) in map(plain, expected)
    return asked_for or (
        len(cell) < 40 and cell[-1:] != ":" and names.is_exactly(cell, _KNOWN_NAMES)
    )


def _shape(cell: str) -> tuple[object, ...]:
    ending = cell[-1] if cell[-1] in "?:" else cell[-1] in ".!。！"
    return cell[0].isupper(), " " in cell, any(map(str.isdigit, cell[:40])), len(cell) > 12, ending


def _surprise(item: object, others: Sequence[object]) -> float:
    """How unlikely an unseen item is, judged by how many were seen just once (Good and Turing)."""
    counts = Counter(others)
    once = sum(count == 1 for count in counts.values())
    return 0 if item in counts else min(math.log((len(others) + 1) / (once + 1)), _CONVINCING)


def _cell_evidence(cell: str, values: Row, expected: Sequence[str]) -> float:
    if not values or not cell:
        return 0
    if sum(bool(_NUMBER.fullmatch(value)) for value in values) > 0.9 * len(values):
        return -2 if _NUMBER.fullmatch(cell) else _CONVINCING
    keys = [plain(value[:100]) for value in values]
    named = _is_name(cell, expected)
    repeats = keys.count(plain(cell[:100]))
    if repeats > (1 + len(keys) / 20 if named else 0):
        return -_CONVINCING
    if re.search(r"[^\W\d] \S+ .*[.!]$|[。！]$", cell):  # A sentence.
        return -2.5
    unusual_shape = _surprise(_shape(cell), list(map(_shape, values)))
    if not unusual_shape and cell.count(" ") >= 3 and cell[-1] != "?":
        return -2.5
    return 3 * named + _surprise(plain(cell[:100]), keys) + (unusual_shape or -0.5)


def _evidence(row: Row, below: list[Row], expected: Sequence[str]) -> float:
    body = [other for other in below if any(other) and other != row]
    if len(row) > 1 and row == [str(at) for at in range(len(row))]:  # As pandas writes.
        return math.inf
    if not body:
        alone = not any(map(any, below))
        return math.inf if alone and any(_is_name(cell, expected) for cell in row) else -math.inf
    columns = (
        [other[at] for other in body if at < len(other) and other[at]] for at in range(len(row))
    )
    return sum(
        _cell_evidence(cell, values, expected) for cell, values in zip(row, columns, strict=True)
    )


def _first_row(rows: list[Row], expected: Sequence[str]) -> tuple[int, float]:
    """The first row of the table, below any titles, and its evidence of being a header."""
    filled = [position for position, row in enumerate(rows) if any(row)]
    width = Counter(len(rows[position]) for position in reversed(filled)).most_common(1)[0][0]
    used = Counter(at for position in filled for at, cell in enumerate(rows[position]) if cell)
    usual = sum(count > len(filled) / 2 for count in used.values())
    best, among_data = (filled[0], -math.inf), False
    for position in filled[:_MOST_TITLE_ROWS]:
        row, below = rows[position], rows[position + 1 :]
        named = sum(_is_name(cell, expected) for cell in row)
        full = (
            sum(map(bool, row)) >= max(usual - (not row[0]), min(width, 2)) and row[0][-1:] != ":"
        )
        if not (full or (named and len(row) >= width)) or (among_data and named < 2):
            continue
        if position != filled[0] and not any(map(any, below)):
            break
        evidence = _evidence(row, below, expected)
        if named >= 2 and evidence > 0:
            return position, math.inf
        if best[1] == -math.inf or evidence > max(best[1], _CONVINCING):
            best = position, evidence
        among_data |= evidence <= 0
    return best


def _two_rows(upper: Row, lower: Row, below: list[Row]) -> Row | None:
    """The names of a survey export that has questions in one row and their options in the next."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    under_a_question = any(option and not question for question, option in pairs[1:])
    only_above = any(
        question and (not option or plain(option) in _SURVEY_PLACEHOLDERS)
        for question, option in pairs
    )
    if (
        sum(map(bool, upper)) < 2
        or not (under_a_question and only_above)
        or _evidence(lower, below, ()) <= 0
    ):
        return None
    return [
        question if not option or plain(option) in _SURVEY_PLACEHOLDERS else option
        for question, option in pairs
    ]


def _unique(cells: Sequence[str]) -> list[str]:
    columns: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = cell or str(position)
        while name in columns:
            name = f"{name}_{position}"
        columns[name] = None
    return list(columns)


def _survey_header(rows: list[Row]) -> Header | None:
    if len(rows) > 2 and rows[2][:1] and rows[2][0].startswith('{"ImportId"'):  # Qualtrics.
        return Header(_unique(rows[0]), rows[0], 3)
    if len(rows) > 2 and (cells := _two_rows(rows[0], rows[1], rows[2:])):
        return Header(_unique(cells), cells, 2)
    return None


def find_header(name: str, sample: Sequence[Sequence[str]], options: FileOptions) -> Header:
    rows = [[cell.removeprefix("\ufeff").strip() for cell in row] for row in sample]
    if not any(map(any, rows)):
        return Header([], None, len(rows))
    if options.header is not False and (survey := _survey_header(rows)):
        return survey
    first, evidence = _first_row(rows, options.expected)
    if options.lines and max(map(len, rows)) == 1:  # A lost text would get no prediction.
        first = next(position for position, row in enumerate(rows) if any(row))
        evidence = math.inf if _is_name(rows[first][0], options.expected) else -math.inf
    present = evidence > 0 if options.header is None else options.header
    if options.header is None and -_CONVINCING / 2 < evidence < _CONVINCING + 2:
        taken, other = ("column names", "--no-header") if present else ("data", "--header")
        notify(
            f"Took {quoted(', '.join(rows[first]))} in {name} for {taken}. If not, give {other}."
        )
    if present:
        width = len(rows[first])
    else:
        width = Counter(len(row) for row in rows[first:] if any(row)).most_common(1)[0][0]
        # With no header, a row as wide as the rest is data, however many of its cells are blank.
        while first and len(rows[first - 1]) == width and (width == 1 or any(rows[first - 1])):
            first -= 1
    if above := [row for row in rows[:first] if any(row)]:
        start = quoted(" ".join(above[0]).strip())
        notify(f"Left out {counted(len(above), 'row')} above the table in {name}, from {start}.")
    if not present:
        return Header(_unique([""] * width), None, first)
    return Header(_unique(rows[first]), list(sample[first]), first + 1)

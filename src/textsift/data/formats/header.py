"""Finds where the table starts in a grid of cells, and whether its first row names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from textsift.data import names
from textsift.data.table import FileOptions, plain
from textsift.errors import counted, notify, quoted

SAMPLE_ROWS = 500

_MOST_TITLE_ROWS = 20
_FIGURE = re.compile(r"[-+]?[\d.,:/ T-]*\d(e[-+]?\d+|%|Z)?")
_KNOWN_NAMES = names.TEXT | names.LABEL | names.ID


@dataclass(frozen=True)
class Header:
    columns: list[str]
    present: bool
    data_start: int
    """The position of the first row of data."""

    @property
    def found(self) -> dict[str, str]:
        return {"header": "yes" if self.present else "no"}


def _names_columns(
    row: Sequence[str], body: Sequence[Sequence[str]], expected: Sequence[str]
) -> int:
    """How many cells are names that columns often have, and are not among their column's values."""
    wanted = {plain(name) for name in expected if not name.isdigit()}
    return sum(
        (plain(cell) in wanted or names.is_exactly(cell, _KNOWN_NAMES))
        and not any(
            plain(other[position]) == plain(cell) for other in body if position < len(other)
        )
        for position, cell in enumerate(row)
        if len(cell) < 500
    )


def _evidence_of_name(cell: str, values: list[str]) -> float:
    """Above 0 if the cell looks like the name of these values, below if like one of them."""
    if not values or not cell:
        return 0
    if all(_FIGURE.fullmatch(value) for value in values):
        return -1 if _FIGURE.fullmatch(cell) else 2
    counts = Counter(map(plain, values))
    if len(cell) < 100 and plain(cell) in counts:
        return -2
    if len(values) >= 4 and sum(count == 1 for count in counts.values()) <= 0.05 * len(values):
        return 1.5
    if median(value.count(" ") for value in values) >= 2:
        return 1 if " " not in cell and len(cell) < 20 else -1 if cell.count(" ") >= 2 else 0
    has_digits = [any(map(str.isdigit, value)) for value in (cell, *values)]
    return (-1 if has_digits[0] else 1) if all(has_digits[1:]) else 0


def _is_header(row: Sequence[str], body: Sequence[Sequence[str]], expected: Sequence[str]) -> bool:
    numbered = list(row) == [str(position) for position in range(len(row))]  # As pandas writes.
    if not body or (numbered and len(row) > 1) or _names_columns(row, body, expected):
        return True
    evidence = sum(
        _evidence_of_name(cell, [other[at] for other in body if at < len(other) and other[at]])
        for at, cell in enumerate(row)
    )
    return evidence > 0 if evidence else all(cell.isidentifier() and cell.isascii() for cell in row)


def _first_row(rows: Sequence[Sequence[str]], expected: Sequence[str]) -> int:
    """The first row of the table, below any titles and notes."""
    filled = [position for position, row in enumerate(rows) if any(row)]
    top = filled[:_MOST_TITLE_ROWS]
    width = Counter(len(rows[position]) for position in reversed(filled)).most_common(1)[0][0]
    used = Counter(at for position in filled for at, cell in enumerate(rows[position]) if cell)
    usual = sum(count > len(filled) / 2 for count in used.values())
    named = [_names_columns(rows[at], rows[at + 1 :], expected) for at in top]
    if max(named) >= 2:
        return top[named.index(max(named))]
    for position in top:
        row, below = rows[position], rows[position + 1 :]
        if sum(map(bool, row)) >= max(usual - (not row[0]), min(width, 2)) or (
            len(row) >= width and _names_columns(row, below, expected)
        ):
            # A full row is still a note if a gap and then a header come after it.
            after_gap = [at for at in top[1:8] if at > position and not any(rows[at - 1])]
            if after_gap and not _names_columns(row, below, expected):
                gap = after_gap[0]
                if rows[gap + 1 :] and _is_header(rows[gap], rows[gap + 1 :], expected):
                    return gap
            return position
    return top[0]


def _unique(cells: Sequence[str]) -> list[str]:
    columns: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = cell or str(position)
        while name in columns:
            name = f"{name}_{position}"
        columns[name] = None
    return list(columns)


def find_header(name: str, sample: Sequence[Sequence[str]], options: FileOptions) -> Header:
    rows = [[cell.strip() for cell in row] for row in sample]
    if not any(map(any, rows)):
        return Header([], False, len(rows))
    first = _first_row(rows, options.expected)
    body = [row for row in rows[first + 1 :] if any(row)]
    present = options.header
    if present is None:
        present = _is_header(rows[first], body, options.expected)
    if present:
        width = len(rows[first])
    else:
        width = Counter(map(len, [rows[first], *body])).most_common(1)[0][0]
        # With no header, a row as wide as the rest is data, however many of its cells are blank.
        while first and len(rows[first - 1]) == width and any(rows[first - 1]):
            first -= 1
    if above := [row for row in rows[:first] if any(row)]:
        start = quoted(" ".join(above[0]).strip())
        notify(f"Left out {counted(len(above), 'row')} above the table in {name}, from {start}.")
    return Header(_unique(rows[first] if present else [""] * width), present, first + present)

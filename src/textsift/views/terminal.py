"""Printing that keeps users' text as text."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

# Control characters, and the overrides that would reverse the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNLIMITED_WIDTH = 1000


def escaped(value: object) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def console(stderr: bool = False) -> Console:
    """Output that is not going to a screen is never wrapped."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNLIMITED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def grid(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> Table:
    """The first `left` columns are names, and the others figures."""
    table = Table(box=None, pad_edge=False, show_header=any(header), header_style="bold")
    for position, name in enumerate(header):
        table.add_column(
            Text(escaped(name)), justify="left" if position < left else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(escaped(cell)) for cell in row))
    return table

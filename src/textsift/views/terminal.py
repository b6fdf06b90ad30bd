"""Printing that keeps users' text as text."""

import re
import sys
from collections.abc import Iterable, Iterator

from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from textsift.views.blocks import MOST_ROWS, Block, Cards, Grid, Heading, Marked

# Control characters, and the overrides that would reverse the text after them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNLIMITED_WIDTH, _BAR = 1000, 24
_COLOURS = "dodger_blue1", "dark_orange"


def escaped(value: object) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def console(stderr: bool = False) -> Console:
    """Output that is not going to a screen is never wrapped."""
    width = None if (sys.stderr if stderr else sys.stdout).isatty() else _UNLIMITED_WIDTH
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def _table(grid: Grid) -> Iterator[RenderableType]:
    table = Table(box=None, pad_edge=False, show_header=any(grid.header), header_style="bold")
    for column, name in enumerate(grid.header):
        table.add_column(
            Text(escaped(name)),
            justify="right" if grid.is_figure(column) else "left",
            overflow="fold",
        )
    for at, row in enumerate(grid.rows[:MOST_ROWS] if grid.cut else grid.rows):
        bar = (
            [Text("▇" * round(_BAR * abs(grid.bars[at])), _COLOURS[grid.bars[at] < 0])]
            if grid.bars
            else []
        )
        table.add_row(*(Text(escaped(cell)) for cell in row), *bar)
    yield table
    if grid.cut and len(grid.rows) > MOST_ROWS:
        yield f"These are the {grid.cut.format(MOST_ROWS, len(grid.rows))}. --json has them all."


def _coloured(marked: Marked) -> Text:
    text = Text()
    for run, strength in marked.runs():
        style = (
            _COLOURS[strength < 0] + (" bold reverse" if abs(strength) > 0.5 else "")
            if strength
            else ""
        )
        text.append("\n".join(map(escaped, run.replace("\r\n", "\n").split("\n"))), style)
    return text


def _drawn(blocks: Iterable[Block]) -> Iterator[RenderableType]:
    for block in blocks:
        match block:
            case str():
                yield escaped(block)
            case Heading():
                yield from ("", Text(escaped(block.text), "bold underline"))
            case Grid():
                yield from _table(block)
            case Marked():
                yield _coloured(block)
            case Cards():
                yield from _drawn(part for _, parts in block.cards for part in parts)


def lines(blocks: Iterable[Block], screen: Console) -> Iterator[str]:
    """With no blank line after another."""
    before = None
    for part in _drawn(blocks):
        with screen.capture() as captured:
            screen.print(part)
        text = "\n".join(line.rstrip() for line in captured.get().splitlines())
        if text or before:
            yield text
        before = text


def as_text(blocks: Iterable[Block]) -> str:
    plain = Console(
        markup=False,
        emoji=False,
        highlight=False,
        width=120,
        color_system=None,
        force_jupyter=False,
    )
    return "\n".join(lines(blocks, plain))

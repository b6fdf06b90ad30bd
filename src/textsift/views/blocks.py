"""What a view is made of. The terminal and the page each draw these, with users' text as text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

Report = Mapping[str, Any]
MOST_ROWS = 20


@dataclass(frozen=True)
class Heading:
    text: str
    note: str = ""
    """Only the page shows it."""


@dataclass(frozen=True)
class Grid:
    header: Sequence[object]
    rows: list[Sequence[object]]
    left: int = 1
    """So many columns are names, and the others figures."""
    prose: int = 0
    """So many of the last columns are text again."""
    cut: str | None = None
    """If given, the terminal shows only the first rows, and says which: "{} best, of {}"."""
    bars: Sequence[float] | None = None
    """For each row, from -1 to 1."""

    @classmethod
    def of(
        cls, header: Sequence[object], rows: Iterable[Sequence[object]], **layout: Any
    ) -> "Grid":
        return cls(header, list(rows), **layout)

    def is_figure(self, column: int) -> bool:
        return self.left <= column < len(self.header) - self.prose


@dataclass(frozen=True)
class Marked:
    """A text with its evidence coloured."""

    text: str
    words: Sequence[Report]
    caption: str = ""

    def runs(self) -> list[tuple[str, float]]:
        """All of the text, each run with a strength from -1 to 1."""
        peak = max((abs(word["weight"]) for word in self.words), default=0) or 1
        runs, done = [], 0
        for word in sorted(self.words, key=lambda word: (word["start"], -abs(word["weight"]))):
            if word["start"] >= done and abs(word["weight"]) > 0.08 * peak:
                runs += [
                    (self.text[done : word["start"]], 0.0),
                    (self.text[word["start"] : word["end"]], word["weight"] / peak),
                ]
                done = word["end"]
        return [run for run in (*runs, (self.text[done:], 0.0)) if run[0]]


@dataclass(frozen=True)
class Series:
    style: str
    """One of line, guide, dots, errors and bars. For bars, `x` has their edges."""
    x: Sequence[float]
    y: Sequence[float]
    name: object = None
    errors: Sequence[float] | None = None
    colour: int = 0


@dataclass(frozen=True)
class Chart:
    """Only the page shows it."""

    title: str
    x: str
    y: str
    series: Sequence[Series]
    note: str = ""
    unit_square: bool = False
    log_y: bool = False
    below: Sequence[Series] = ()
    """Counts, in a strip under the chart."""


@dataclass(frozen=True)
class Heat:
    """Only the page shows it."""

    labels: Sequence[object]
    shades: Sequence[Sequence[float]]
    """From -1 to 1."""
    cells: Sequence[Sequence[str]]
    note: str


@dataclass(frozen=True)
class Tiles:
    """Headline figures, each with its name and a note. Only the page shows them."""

    tiles: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Cards:
    """Side by side on the page or, if `folded`, each behind its title."""

    cards: Sequence[tuple[object, Sequence["Block"]]] = field(default_factory=list)
    folded: bool = False


Block = str | Heading | Grid | Marked | Chart | Heat | Tiles | Cards


def scaled(values: Sequence[float], peak: float = 0) -> list[float]:
    peak = peak or max(map(abs, values), default=0) or 1
    return [value / peak for value in values]


def facts(pairs: Iterable[Sequence[object]]) -> Grid:
    return Grid.of(("", ""), pairs, left=2)


def charts(*shown: Chart | Grid) -> Cards:
    return Cards([("", [chart]) for chart in shown])


def bars(title: str, x: str, y: str, histogram: Report, **layout: Any) -> Chart:
    return Chart(title, x, y, [Series("bars", histogram["edges"], histogram["counts"])], **layout)


def ranges(name: str, counted: str, histogram: Report) -> Grid:
    """A histogram of whole numbers, as a table with bars."""
    edges, counts = histogram["edges"], histogram["counts"]
    names = (f"{low:,}" + f" to {high - 1:,}" * (high - low > 1) for low, high in pairwise(edges))
    return Grid.of(
        (name, counted), zip(names, map("{:,}".format, counts), strict=True), bars=scaled(counts)
    )


def cell(value: object, width: int = 200) -> str:
    if isinstance(value, float):
        return figure(value)
    if value is None:
        return ""
    text = (", ".join(map(str, value)) or "(none)") if isinstance(value, list) else str(value)
    return text if len(text) <= width else f"{text[: width - 1]}…"


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:z.4f}" if 1e-4 <= abs(value) < 1000 or not value else f"{value:.4g}"


def some(items: list[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")

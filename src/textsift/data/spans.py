"""Entities given as character offsets, as Doccano and Prodigy export them, to tokens and tags."""

import json
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from textsift.data.table import Table
from textsift.errors import TextsiftError, counted, notify, quoted
from textsift.text.splitting import Splitting

_NAMES = ("spans", "entities", "label", "labels")
_SAMPLE_ROWS = 10_000

Span = tuple[int, int, str]


def _span(item: Any) -> Span | None:
    if isinstance(item, dict):
        label = item.get("label", item.get("labels"))
        item = [
            item.get("start", item.get("start_offset")),
            item.get("end", item.get("end_offset")),
        ]
        item.append(label[0] if isinstance(label, list) and len(label) == 1 else label)
    sound = isinstance(item, list) and len(item) == 3 and type(item[0]) is type(item[1]) is int
    return (item[0], item[1], str(item[2])) if sound and isinstance(item[2], str | int) else None


def _items(table: Table, column: pl.Series) -> list[Any]:
    if column.name in table.json_columns:
        return [cell and json.loads(cell) for cell in column]
    return column.to_list()


def holds_spans(table: Table, column: pl.Series) -> bool:
    if column.name not in table.json_columns and column.dtype != pl.List(pl.Struct):
        return False
    first = next(filter(None, _items(table, column.drop_nulls().head(_SAMPLE_ROWS))), None)
    return isinstance(first, list) and _span(first[0]) is not None


def find_spans(table: Table, frame: pl.DataFrame) -> str | None:
    named = (column for name in _NAMES if (column := table.find(name)))
    return next((name for name in named if holds_spans(table, frame[name])), None)


@dataclass
class Aligned:
    tokens: list[list[str]] = field(default_factory=list)
    tags: list[list[str] | None] = field(default_factory=list)
    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(("total", "misaligned", "overlapping"), 0)
    )
    example: str = ""
    """The first misaligned span."""

    def add(self, text: str, places: list[tuple[int, int]], spans: list[Span]) -> None:
        """A span takes every token that it touches. Of two that share one, the longer stays."""
        starts, ends = [start for start, _ in places], [end for _, end in places]
        tags = ["O"] * len(places)
        for start, end, label in sorted(set(spans), key=lambda span: (span[0] - span[1], span)):
            first, last = bisect_right(ends, start), bisect_left(starts, end)
            self.counts["total"] += 1
            if first >= last or text[starts[first] : ends[last - 1]] != text[start:end].strip():
                self.counts["misaligned"] += 1
                self.example = self.example or text[start:end]
            if any(tag != "O" for tag in tags[first:last]):
                self.counts["overlapping"] += 1
            elif first < last:
                tags[first:last] = [f"B-{label}"] + [f"I-{label}"] * (last - first - 1)
        self.tokens.append([text[start:end] for start, end in places])
        self.tags.append(tags)

    def notify(self) -> None:
        total, misaligned, overlapping = self.counts.values()
        if misaligned:
            notify(
                f"{misaligned:,} of {counted(total, 'span')} start or end inside a token, such as "
                f"{quoted(self.example)}. Each was widened to whole tokens."
            )
        if overlapping:
            notify(f"Left out {counted(overlapping, 'span')} that overlap a longer one.")
        if bare := sum(tags is not None and set(tags) == {"O"} for tags in self.tags):
            notify(f"Read {counted(bare, 'text')} with no spans as having no entities.")


def _given_places(tokens: Any, text: str) -> list[tuple[int, int]] | None:
    """Prodigy's own tokens, without those that are only space."""
    if not (isinstance(tokens, list) and all(isinstance(token, dict) for token in tokens)):
        return None
    places = [(token.get("start"), token.get("end")) for token in tokens]
    if not all(type(start) is type(end) is int for start, end in places):
        return None
    return sorted((start, end) for start, end in places if text[start:end].strip()) or None


def align(
    table: Table, frame: pl.DataFrame, text: str, spans: str, splitting: Splitting
) -> Aligned:
    aligned, nothing = Aligned(), [None] * len(frame)
    given = _items(table, frame["tokens"]) if "tokens" in frame.columns else nothing
    answers = frame["answer"].to_list() if "answer" in frame.columns else nothing
    rows = zip(
        frame[text].cast(pl.String).fill_null(""),
        _items(table, frame[spans]),
        given,
        answers,
        strict=True,
    )
    for row, (string, items, tokens, answer) in enumerate(rows):
        found = []
        for item in items if isinstance(items, list) else [items] * bool(items):
            span = _span(item)
            if span is None or not 0 <= span[0] < span[1] <= len(string):
                raise TextsiftError(
                    f"{table.name}, {table.place(row)}: {quoted(item)} is not a start, "
                    f"an end and a label within a text of {len(string):,} characters. "
                    "Correct the span."
                )
            found.append(span)
        if answer in ("reject", "ignore"):
            aligned.tokens.append([string])
            aligned.tags.append(None)
        else:
            aligned.add(string, _given_places(tokens, string) or splitting.spans(string), found)
    return aligned

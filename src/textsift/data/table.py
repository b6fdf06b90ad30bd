"""A table: named columns, read in batches as often as needed."""

import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from textsift.data.label_names import plain
from textsift.errors import TextsiftError, listed, quoted

if hasattr(signal, "siginterrupt"):  # Importing Polars makes a pipe go on waiting after Ctrl-C.
    signal.siginterrupt(signal.SIGINT, True)

ROW_BYTES = 16


@dataclass(frozen=True)
class FileOptions:
    """How to read a file, where the user knows better than detection does."""

    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    sheet: str | None = None
    expected: tuple[str, ...] = ()
    """Columns that the caller will ask for, which help to find a header."""
    lines: bool = False
    """Whether text that shows no sign of being a table holds one document a line."""
    tagging: bool | None = None
    """Whether the task is tagging, if that is known."""


@dataclass(frozen=True)
class TokenColumns:
    """Of a file with a token on each line."""

    tokens: str
    tags: str | None
    lines: str
    """Each sentence's own lines, kept only to write them out again."""


def size_of(frame: pl.DataFrame) -> int:
    """With an allowance for what each row costs to work on."""
    return int(frame.estimated_size()) + ROW_BYTES * len(frame)


def in_chunks(batches: Iterable[pl.DataFrame], size: int) -> Iterator[pl.DataFrame]:
    """Batches joined until they are past that many bytes. The last may be smaller."""
    held, total = [], 0
    for frame in batches:
        held.append(frame)
        if (total := total + size_of(frame)) > size:
            yield stacked(held)
            held, total = [], 0
    if held:
        yield stacked(held)


def stacked(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    frames = list(frames)
    for name in frames[0].columns:
        kinds = {frame.schema[name] for frame in frames} - {pl.Null()}
        if len({kind.is_nested() for kind in kinds}) > 1:
            raise TextsiftError(
                f"The column {quoted(name)} holds lists in some files and single values in "
                "others. Save them all in one format."
            )
    try:
        return pl.concat(frames, how="vertical_relaxed", rechunk=False)
    except pl.exceptions.PolarsError as error:
        raise TextsiftError(
            f"The files hold different kinds of value in a column ({str(error).splitlines()[0]}). "
            "Save them all in one format."
        ) from None


def _no_rows() -> Iterator[pl.DataFrame]:
    return iter(())


def _row_number(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(frozen=True)
class Table:
    name: str
    """What to call it in messages."""
    columns: list[str]
    batches: Callable[[], Iterator[pl.DataFrame]]
    """Yields at least one frame, and all with the same schema."""
    found: dict[str, str] = field(default_factory=dict)
    """What was detected in a file, such as its encoding. Empty for data from Python."""
    json_columns: frozenset[str] = frozenset()
    """Columns of nested values, held as JSON text."""
    paths: tuple[Path, ...] = ()
    """The files and folders that it is read from, which must not be written over."""
    tokens: TokenColumns | None = None
    place: Callable[[int], str] = _row_number
    """Where a row is, for a message."""

    @classmethod
    def of(cls, name: str, frame: pl.DataFrame, **found: str) -> "Table":
        return cls(name, frame.columns, lambda: iter([frame]), found)

    @property
    def decimal_commas(self) -> bool:
        return self.found.get("separator") == "semicolon"

    @property
    def data_columns(self) -> list[str]:
        return [name for name in self.columns if not (self.tokens and name == self.tokens.lines)]

    def collect(self) -> pl.DataFrame:
        return stacked(self.batches())

    def heading(self) -> "Table":
        """All but the rows, which is small enough to send to another process."""
        return Table(
            self.name, self.columns, _no_rows, self.found, self.json_columns, tokens=self.tokens
        )

    def in_memory(self) -> "Table":
        frame = self.collect()
        return replace(self, batches=lambda: iter([frame]))

    def fits(self, most_bytes: int) -> "Table | None":
        """In memory, if its rows take no more than that."""
        chunks = in_chunks(self.batches(), most_bytes)
        frame = next(chunks)
        whole = size_of(frame) <= most_bytes
        return replace(self, batches=lambda: iter([frame])) if whole else None

    def find(self, name: str) -> str | None:
        """The column of that name or, failing that, the only one like it."""
        if name in self.columns:
            return name
        alike = [column for column in self.columns if plain(column) == plain(name)]
        return alike[0] if len(alike) == 1 else None

    def find_all(self, names: Sequence[str]) -> list[str] | None:
        found = [column for name in names if (column := self.find(name)) is not None]
        return found if found and len(found) == len(names) else None

    def require(self, name: str, option: str) -> str:
        column = self.find(name)
        if column is None:
            raise TextsiftError(
                f"{self.name} has no column {quoted(name)}. "
                f"Give {option} one of {listed(self.data_columns, most=30)}."
            )
        return column

"""Errors, notices, and the wording that their messages share."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_held_notices: ContextVar[list[str] | None] = ContextVar("held notices", default=None)


class TextsiftError(Exception):
    """A mistake in the data, the options or a model file. The message says how to mend it."""


class RowError(TextsiftError):
    """One that names a row, so that a reader of some rows can say where that is in the whole."""

    def __init__(self, before: str, row: int, after: str) -> None:
        super().__init__(before, row, after)
        self.row = row

    def __str__(self) -> str:
        return str(self.at(f"row {self.row + 1:,}"))

    def at(self, place: str) -> TextsiftError:
        return TextsiftError(f"{self.args[0]}{place}{self.args[2]}")


def quoted(value: object, width: int = 60) -> str:
    """Show a value from the user's data in a message: quoted, escaped and short."""
    shown = repr(value)
    return shown if len(shown) <= width else f"{shown[: width - 1]}…"


def listed(values: Iterable[object], most: int = 12) -> str:
    shown = [quoted(value) for value in values]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def notify(message: str) -> None:
    """Tell the user of something that was assumed or left out. It goes to standard error."""
    if (held := _held_notices.get()) is None:
        logging.getLogger("textsift").warning("%s", message)
    else:
        held.append(message)


@contextmanager
def holding_notices() -> Iterator[list[str]]:
    """Collects this thread's notices instead of giving them."""
    token = _held_notices.set(held := list[str]())
    try:
        yield held
    finally:
        _held_notices.reset(token)

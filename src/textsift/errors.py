"""Errors, notices, and the wording that their messages share."""

import logging
from collections.abc import Iterable


class TextsiftError(Exception):
    """A mistake in the data, the options or a model file. The message says how to mend it."""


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
    logging.getLogger("textsift").warning("%s", message)

"""Builds a learner's frozen options from what a user gave, as values or as `--set` text."""

import re
from collections.abc import Mapping
from dataclasses import Field, fields
from numbers import Real
from typing import Any, TypeVar, get_args

from textsift.errors import TextsiftError, listed, quoted

Options = TypeVar("Options")


def option(
    meaning: str, least: float = 0, most: float = 0, choices: tuple[str, ...] = ()
) -> dict[str, Any]:
    """The metadata of an option's field."""
    return {"meaning": meaning, "least": least, "most": most, "choices": choices}


def allowed_values(field: Field[Any]) -> str:
    about = field.metadata
    return ", ".join(about["choices"]) or f"{about['least']:g} to {about['most']:g}"


def _number(value: object, kind: type, field: Field[Any]) -> Any:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise ValueError(value)
    number = float(value)
    if not field.metadata["least"] <= number <= field.metadata["most"] or kind(number) != number:
        raise ValueError(value)
    return kind(number)


def _whole_numbers(value: Any, field: Field[Any]) -> tuple[int, ...]:
    if not isinstance(value, str):
        parts = value if isinstance(value, list | tuple | range) else [value]
    elif span := re.fullmatch(r"(\d)-(\d)", value):
        parts = range(int(span[1]), int(span[2]) + 1) or [value]
    else:
        parts = [] if value == "none" else value.split(",")
    return tuple(sorted({_number(part, int, field) for part in parts}))


def _convert(value: object, field: Field[Any]) -> Any:
    kind = get_args(field.type)[0]
    if kind in (int, float):
        return _number(value, kind, field)
    if kind is not str:
        return _whole_numbers(value, field)
    if value not in field.metadata["choices"]:
        raise ValueError(value)
    return value


def parse_options(kind: type[Options], given: Mapping[str, object], model: str) -> Options:
    known = {field.name: field for field in fields(kind)}  # type: ignore[arg-type]
    values = {}
    for name, value in given.items():
        if name not in known:
            remedy = f"It has {listed(known)}." if known else "It has none; try --model linear."
            raise TextsiftError(f"The model {model!r} has no option {quoted(name)}. {remedy}")
        try:
            values[name] = _convert(value, known[name])
        except ValueError:
            raise TextsiftError(
                f"The option {name} cannot be {quoted(value)}. "
                f"{known[name].metadata['meaning']} ({allowed_values(known[name])})."
            ) from None
    return kind(**values)

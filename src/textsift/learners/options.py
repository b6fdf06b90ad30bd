"""Builds a learner's frozen options from what a user gave, as values or as `--set` text."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, TypeVar

from textsift.errors import TextsiftError, listed, quoted

Options = TypeVar("Options")


@dataclass(frozen=True)
class Kind:
    allowed: str
    """For a message."""
    parse: Callable[[Any], Any]
    """Raises ValueError for a value that is not allowed."""


@dataclass(frozen=True)
class Need:
    """What an option has no effect without."""

    unmet: str
    """For a message, such as "without pooling=top-k"."""
    is_met: Callable[[Any], object]
    """Takes all the options."""


def option(default: Any, meaning: str, kind: Kind, needs: Need | None = None) -> Any:
    return field(default=default, metadata={"meaning": meaning, "kind": kind, "needs": needs})


def is_off(value: object) -> bool:
    return value is False or str(value).casefold() in ("none", "false", "no", "off", "")


def number(least: float, most: float, kind: type = float) -> Kind:
    def parse(value: object) -> Any:
        if isinstance(value, bool) or not isinstance(value, str | Real):
            raise ValueError(value)
        found = float(value)
        if not least <= found <= most or kind(found) != found:
            raise ValueError(value)
        return kind(found)

    return Kind(f"{least:g} to {most:g}" if most < 1 << 31 else f"{least:g} or more", parse)


def whole(least: int, most: int = 1 << 31) -> Kind:
    return number(least, most, int)


def choice(*names: str) -> Kind:
    def parse(value: object) -> str:
        return names[names.index(str(value).casefold().replace("-", ""))]

    return Kind(", ".join(names), parse)


def _boolean(value: object) -> bool:
    if not is_off(value) and str(value).casefold() not in ("true", "yes", "on", "1", "0"):
        raise ValueError(value)
    return not is_off(value) and str(value) != "0"


BOOLEAN = Kind("true or false", _boolean)


def optional(kind: Kind) -> Kind:
    return Kind(f"{kind.allowed}, or none", lambda it: None if is_off(it) else kind.parse(it))


def lengths(longest: int) -> Kind:
    """A tuple of two is a range, as in scikit-learn."""

    def parse(value: Any) -> tuple[int, ...]:
        length = whole(1, longest).parse
        if isinstance(value, str) and re.fullmatch(r"\d+-\d+", value):
            value = tuple(value.split("-"))
        if isinstance(value, tuple) and len(value) == 2:
            value = range(length(value[0]), length(value[1]) + 1) or [value]
        elif not isinstance(value, list | tuple | range):
            value = [] if is_off(value) or value in (0, "0") else str(value).split(",")
        return tuple(sorted(set(map(length, value))))

    return Kind(f"such as 3-5 or 2,4, up to {longest}, or none", parse)


def _frequency(value: Any) -> int | float:
    found: float = number(0, 1 << 31).parse(value)
    counted = isinstance(value, Integral) or str(value).strip().isdigit()
    return whole(0).parse(found) if counted or found > 1 else found


FREQUENCY = Kind("a count, or a fraction such as 0.01", _frequency)
"""An int for a number of rows, and a float for a share of them."""


def option_names(kind: type) -> list[str]:
    return [field.name for field in fields(kind)]


def without_effect(options: Any) -> dict[str, Need]:
    needs = {own.name: own.metadata["needs"] for own in fields(options)}
    return {name: need for name, need in needs.items() if need and not need.is_met(options)}


def parse_options(kind: type[Options], given: Mapping[str, object], model: str) -> Options:
    """Refuses a change to an option that has no effect."""
    options = parse_values(kind, given, model)
    for name, need in without_effect(options).items():
        if getattr(options, name) != getattr(kind, name):
            raise TextsiftError(f"The option {name} has no effect {need.unmet}. Leave {name} out.")
    return options


def parse_values(kind: type[Options], given: Mapping[str, object], model: str) -> Options:
    """Allows options that have no effect, as those of a saved model may seem to."""
    known = {field.name: field.metadata for field in fields(kind)}  # type: ignore[arg-type]
    values = {}
    for name, value in given.items():
        if name not in known:
            remedy = f"It has {listed(known, 30)}." if known else "It has none; try --model linear."
            raise TextsiftError(f"The model {model!r} has no option {quoted(name)}. {remedy}")
        about = known[name]
        try:
            if value is not None:
                values[name] = about["kind"].parse(value)
        except (ValueError, TypeError):
            raise TextsiftError(
                f"The option {name} cannot be {quoted(value)}. "
                f"{about['meaning']} ({about['kind'].allowed})."
            ) from None
    return kind(**values)

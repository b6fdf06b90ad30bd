"""From the models and grid that `tune` is given to its candidates."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from textsift.errors import TextsiftError, listed, quoted
from textsift.learners.options import option_names, parse_values, without_effect
from textsift.training.models import FAMILIES, Candidate, family_named

_MOST_CANDIDATES = 10_000


def several(name: str, given: Any) -> list[Any]:
    """One value or many, as a list of Python's own types."""
    given = given.tolist() if isinstance(given, np.ndarray) else given
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not values:
        raise TextsiftError(f"There are no values for {quoted(name)}. Give at least one.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def usual_models(task: str, names: Iterable[str]) -> list[str]:
    """The core models that can do the task and have all these options or, failing that, any of
    them.
    """
    wanted = set(names)
    able = [
        name
        for name, family in FAMILIES.items()
        if task in family.tasks and not (family.extra or family.blends)
    ]
    found = [name for name in able if wanted <= set(option_names(FAMILIES[name].options))]
    if found:
        return found
    known = {name: option_names(FAMILIES[name].options) for name in able}
    if unknown := wanted.difference(*known.values()):
        names = dict.fromkeys(option for options in known.values() for option in options)
        raise TextsiftError(
            f"No model has the option {listed(unknown)}. There are {listed(names, 40)}."
        )
    return [name for name in able if wanted & set(known[name])]


def _effective(settings: list[tuple[str, dict[str, Any]]]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each model and its options, without those that only some others have a use for."""
    idle: list[set[str]] = [
        set(without_effect(parse_values(family_named(model).options, given, model)))
        for model, given in settings
    ]
    used = {
        name for (_, given), own in zip(settings, idle, strict=True) for name in given.keys() - own
    }
    for (model, given), own in zip(settings, idle, strict=True):
        yield model, {name: value for name, value in given.items() if name not in own & used}


def combinations(
    models: Sequence[str], grid: Mapping[str, Any], fixed: Mapping[str, Any]
) -> list[tuple[Candidate, dict[str, Any]]]:
    """Each candidate and its values from the grid. An option goes to the models that have it."""
    if both := grid.keys() & fixed.keys():
        raise TextsiftError(f"{listed(both)} is in both --grid and --set. Give it once.")
    if blends := [model for model in models if family_named(model).blends]:
        raise TextsiftError(
            f"{listed(blends)} makes its own choices, so tune cannot rank it. Use train."
        )
    known = {model: option_names(family_named(model).options) for model in models}
    for name in (*grid, *fixed):
        if not any(name in names for names in known.values()):
            Candidate.of(max(known, key=lambda model: len(known[model])), {name: None})
    settings = []
    for model, names in known.items():
        own = {name: values for name, values in grid.items() if name in names}
        if (count := math.prod(map(len, own.values()))) > _MOST_CANDIDATES:
            raise TextsiftError(
                f"The grid has {count:,} combinations, over the limit of {_MOST_CANDIDATES:,}. "
                "Give fewer values."
            )
        shared = {name: value for name, value in fixed.items() if name in names}
        settings += [
            (model, shared | dict(zip(own, row, strict=True))) for row in product(*own.values())
        ]
    found: dict[Candidate, dict[str, Any]] = {}
    for model, given in _effective(settings):
        candidate = Candidate.of(model, given)
        shown = {name: _shown(candidate, name, given[name]) for name in grid if name in given}
        found.setdefault(candidate, shown)
    return list(found.items())


def _shown(candidate: Candidate, name: str, given: object) -> object:
    """A number as a number, and anything else as it was given."""
    parsed = getattr(candidate.options, name)
    if isinstance(parsed, int | float):
        return parsed
    return given if isinstance(given, str | bool | list | tuple | None) else str(given)

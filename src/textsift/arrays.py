"""The kinds of NumPy array that pass between layers, and ways to lay them out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Keys = NDArray[np.uint64]
Mask = NDArray[np.bool_]


def bounds_of(lengths: Array) -> Integers:
    """Where runs of these lengths start and end, laid one after another."""
    bounds = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def runs(starts: Array, lengths: Array) -> Integers:
    """The positions in each run, one run after another."""
    bounds = bounds_of(lengths)
    return np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])


def inverse(order: Integers) -> Integers:
    """The permutation that undoes this one."""
    places = np.empty(len(order), np.intp)
    places[order] = np.arange(len(order))
    return places


def prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {
        name.removeprefix(prefix): part for name, part in arrays.items() if name.startswith(prefix)
    }

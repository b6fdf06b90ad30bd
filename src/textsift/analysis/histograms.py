"""Distributions, as plain data."""

from typing import Any

import numpy as np

from textsift.arrays import Array

_MOST_POINTS = 1500


def histogram(
    values: Array, bins: int = 30, span: tuple[float, float] | None = None
) -> dict[str, Any]:
    counts, edges = np.histogram(values, bins, span)
    return {"edges": edges.tolist(), "counts": counts.tolist()}


def doubling_histogram(counts: Array) -> dict[str, Any]:
    """For whole numbers: 0, 1, 2 to 3, 4 to 7, and so on."""
    found = np.bincount(np.frexp(counts)[1], minlength=1)
    first = int(found.astype(np.bool_).argmax())
    return {
        "edges": [1 << power >> 1 for power in range(first, len(found) + 1)],
        "counts": found[first:].tolist(),
    }


def spread(values: Array) -> dict[str, float]:
    names = ("min", "p10", "p25", "median", "p75", "p90", "max")
    found = np.quantile(values, [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1]).tolist()
    return {"mean": float(values.mean()), **dict(zip(names, found, strict=True))}


def some_points(x: Array, y: Array) -> dict[str, list[float]]:
    """Few enough to draw."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(x))[:_MOST_POINTS])
    return {"x": x[chosen].tolist(), "y": y[chosen].tolist()}

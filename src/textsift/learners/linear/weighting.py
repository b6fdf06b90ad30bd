"""How freely each feature's weight may grow, judged from each lane's own training rows.

A feature's weighting is idf^a |r|^b. With t its total over the n training rows, p its total
over the positive ones, and P and N the sums of p + ½ and t - p + ½ over features of its kind,

    idf = 1 + log((1 + n) / (1 + t))        r = log((p + ½) / P) - log((t - p + ½) / N)

r is the naive Bayes log-count ratio (Wang and Manning 2012, "Baselines and bigrams").
Each kind of feature is then scaled to give the average row a chosen squared length.
"""

from collections.abc import Sequence

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.learners.linear.solver import LOOKAHEAD, Shard
from textsift.runtime.jit import kernel
from textsift.runtime.lanes import (
    LANES,
    load,
    maximum,
    minimum,
    nonzero,
    prefetch,
    rough_log,
    splat,
    store,
)
from textsift.runtime.workers import Workers

POWERS = {"binary": (0, 0), "idf": (2, 0), "mild": (0, 1), "mixed": (1, 1), "nb": (2, 2)}
"""The powers (a, b) of each named weighting."""
_LEAST_RATIO = 0.3
"""Keeps a feature learnable that says nothing alone, but may beside others."""


@kernel
def _add_rows(
    bounds: Integers, features: Integers, values: Array, chosen: Floats, width: int, sums: Floats
) -> None:
    for row in range(len(chosen)):
        lanes = load(chosen, row * LANES)
        if nonzero(lanes):
            for position in range(bounds[row], bounds[row + 1]):
                ahead = np.uint64(min(position + LOOKAHEAD, len(features) - 1))
                prefetch(sums, features[ahead] * width)
                at = features[np.uint64(position)] * width
                store(sums, at, load(sums, at) + lanes * splat(values[np.uint64(position)]))


def add_rows(shards: Sequence[Shard], chosen: Mask, sums: Floats, workers: Workers) -> None:
    """Add each lane's rows to sums[:, 0]. chosen: [rows, LANES]; sums: [features, _, LANES]."""
    for shard in shards:
        workers.check()
        lanes = chosen[shard.rows].astype(np.float32)
        _add_rows(*shard.matrix.arrays[:3], lanes, sums.shape[1] * LANES, sums)


@kernel
def weigh(totals: Floats, rows: Floats, powers: Floats, length: Floats, table: Floats) -> None:
    """Turn the positive totals in table[:, 0] into weightings in table[:, 1], and clear them.

    totals: [features, 1, LANES]; rows: [LANES]; powers: [4, LANES], 1 where a > 0, a > 1,
    b > 0 and b > 1; length: [LANES], the wanted sum of weighting times total.
    A feature with no total in a lane gets 0, so held-out rows add nothing to its vocabulary.
    """
    zero, one, half = splat(0), splat(1), splat(0.5)
    positive = negative = one
    for feature in range(len(table)):
        total = load(totals, feature * LANES)
        count = load(table, feature * 2 * LANES)
        used = minimum(total, one)
        positive += (count + half) * used
        negative += (total - count + half) * used
    odds, log_rows = negative / positive, rough_log(load(rows, 0) + one)
    energy = splat(1e-20)
    for feature in range(len(table)):
        total = load(totals, feature * LANES)
        count = load(table, feature * 2 * LANES)
        idf = maximum(log_rows - rough_log(total + one), zero) + one
        ratio = rough_log((count + half) / (maximum(total - count, zero) + half) * odds)
        ratio = maximum(maximum(ratio, zero - ratio), splat(_LEAST_RATIO))
        weighting = minimum(total, one)
        for power in range(4):
            factor = idf if power < 2 else ratio
            weighting = weighting * (one + load(powers, power * LANES) * (factor - one))
        energy += weighting * total
        store(table, feature * 2 * LANES, zero)
        store(table, feature * 2 * LANES + LANES, weighting)
    factor = load(length, 0) / energy
    for feature in range(len(table)):
        at = feature * 2 * LANES + LANES
        store(table, at, load(table, at) * factor)


def power_flags(weightings: Sequence[str]) -> Floats:
    """The `powers` argument of `weigh`, for a weighting in each lane."""
    a, b = np.array([POWERS[name] for name in weightings]).T
    return np.array([a > 0, a > 1, b > 0, b > 1], np.float32)

"""Dual coordinate descent for eight linear models at once, one in each SIMD lane.

The lanes share the rows and differ in anything else: label, fold, weighting or cost. A lane
with targets y, costs c and feature weighting s minimises

    1/2 sum_f w_f^2 / s_f  +  sum_i c_i loss(y_i - w . x_i - b)

where the loss is the square or, for classes (y = 1 or -1), the squared hinge. Then
w_f = s_f sum_i a_i x_if, and with q_i = sum_f s_f x_if^2 the exact step for one dual variable is

    a_i += (2 c_i (y_i - w . x_i - b) - a_i) / (2 c_i q_i + 1)

clipped to the sign of y_i for classes. (Hsieh et al. 2008, "A dual coordinate descent method
for large-scale linear SVM".) A row with cost 0 is held out of that lane.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Floats, Integers
from textsift.runtime.jit import kernel, subkernel
from textsift.runtime.lanes import LANES, load, maximum, nonzero, prefetch, splat, store
from textsift.runtime.workers import Workers
from textsift.text.matrix import Matrix

WEIGHT, WEIGHTING = range(2)
"""A feature's two sets of lanes, which fill one cache line."""
TARGET, COST, DUAL, CURVATURE = range(4)
"""A row's four sets of lanes."""

_FEATURE = 2 * LANES
_ROW = 4 * LANES
_BIAS_WEIGHTING = 0.1
LOOKAHEAD = 32
_RUN = 8
_MOST_EPOCHS = 30
_LONGEST_REST = 7


@dataclass(frozen=True)
class Shard:
    matrix: Matrix
    rows: slice


@subkernel
def _dot(features: Integers, values: Array, start: int, end: int, table: Floats) -> Floats:
    even = odd = splat(0)
    last = np.uint64(len(features) - 1)
    at, one = np.uint64(start), np.uint64(1)
    for _ in range((end - start) >> 1):
        ahead = min(at + np.uint64(LOOKAHEAD), last - one)
        prefetch(table, features[ahead] * _FEATURE)
        prefetch(table, features[ahead + one] * _FEATURE)
        even += load(table, features[at] * _FEATURE) * splat(values[at])
        odd += load(table, features[at + one] * _FEATURE) * splat(values[at + one])
        at += one + one
    if (end - start) & 1:
        even += load(table, features[at] * _FEATURE) * splat(values[at])
    return even + odd


@kernel
def _sweep(
    bounds: Integers,
    features: Integers,
    values: Array,
    scales: Floats,
    runs: Integers,
    hinge: bool,
    table: Floats,
    bias: Floats,
    state: Floats,
    rests: Array,
    motion: Floats,
) -> None:
    """Step once for each row that is not resting, taking runs of neighbours in the given order.

    A row beyond the margin in every lane rests, for longer each time that it is found there again:
    rests[row] is the epochs left and the length of its last rest.
    Adds the squared steps to `motion`.
    """
    zero, one = splat(0), splat(1)
    offset, moved_so_far = load(bias, 0), load(motion, 0)
    for run in runs:
        for row in range(run * _RUN, min(run * _RUN + _RUN, len(scales))):
            at = row * _ROW
            if rests[row, 0]:
                rests[row, 0] -= 1
                continue
            cost = load(state, at + COST * LANES)
            if not nonzero(cost):
                continue
            start, end, scale = bounds[row], bounds[row + 1], splat(scales[row])
            score = _dot(features, values, start, end, table) * scale + offset
            target = load(state, at + TARGET * LANES)
            dual = load(state, at + DUAL * LANES)
            pull = (cost + cost) * (target - score) - dual
            if hinge and not nonzero(maximum(pull * target, dual * target)):
                rests[row, 0] = rests[row, 1] = min(2 * rests[row, 1] + 1, _LONGEST_REST)
                continue
            rests[row, 1] = 0
            curvature = load(state, at + CURVATURE * LANES)
            if not nonzero(curvature):
                for position in range(start, end):
                    value = splat(values[np.uint64(position)])
                    feature = features[np.uint64(position)] * _FEATURE
                    curvature += load(table, feature + LANES) * value * value
                curvature = curvature * scale * scale + splat(_BIAS_WEIGHTING)
                curvature = (cost + cost) * curvature + one
                store(state, at + CURVATURE * LANES, curvature)
            moved = dual + pull / curvature
            if hinge:
                moved = maximum(moved * target, zero) * target
            store(state, at + DUAL * LANES, moved)
            step = moved - dual
            moved_so_far += step * step
            offset += step * splat(_BIAS_WEIGHTING)
            step = step * scale
            for position in range(start, end):
                feature = features[np.uint64(position)] * _FEATURE
                change = load(table, feature + LANES) * (step * splat(values[np.uint64(position)]))
                store(table, feature, load(table, feature) + change)
    store(bias, 0, offset)
    store(motion, 0, moved_so_far)


@kernel
def _score(
    bounds: Integers,
    features: Integers,
    values: Array,
    scales: Floats,
    rows: Integers,
    table: Floats,
    scores: Floats,
) -> None:
    for row in rows:
        product = _dot(features, values, bounds[row], bounds[row + 1], table)
        store(scores, row * LANES, product * splat(scales[row]))


def solve(
    shards: Sequence[Shard],
    table: Floats,
    state: Floats,
    bias: Floats,
    hinge: bool,
    tolerance: float,
    seed: int,
    workers: Workers,
) -> None:
    """Fit table[:, WEIGHT] and `bias` in place.

    table: [features, 2, LANES]; state: [rows, 4, LANES]; bias: [LANES], at its starting value.
    Stops when an epoch moves the dual variables by less than `tolerance` of what the first did.
    """
    random = np.random.default_rng(seed)
    rests = np.zeros((len(state), 2), np.uint8)
    orders = [np.arange(-(-len(shard.matrix.scales) // _RUN)) for shard in shards]
    goal = None
    for _ in range(_MOST_EPOCHS):
        motion = np.zeros(LANES, np.float32)
        for number in map(int, random.permutation(len(shards))):
            workers.check()
            matrix, rows = shards[number].matrix, shards[number].rows
            random.shuffle(orders[number])
            runs = orders[number]
            _sweep(*matrix.arrays, runs, hinge, table, bias, state[rows], rests[rows], motion)
        goal = motion * tolerance**2 if goal is None else goal
        if (motion <= goal).all():
            break


def score_rows(shards: Sequence[Shard], table: Floats, wanted: Array, workers: Workers) -> Floats:
    """[rows, LANES] products of weights and rows, without the bias; 0 for rows not `wanted`."""
    scores = np.zeros((len(wanted), LANES), np.float32)
    for shard in shards:
        workers.check()
        _score(*shard.matrix.arrays, np.flatnonzero(wanted[shard.rows]), table, scores[shard.rows])
    return scores

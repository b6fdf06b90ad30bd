"""The rows' losses along a line: their derivatives, and the first two along the line."""

import numpy as np

from textsift.arrays import Floats
from textsift.learners.textbook.recipes import HINGE, LOGISTIC
from textsift.runtime.jit import kernel, subkernel
from textsift.runtime.lanes import LANES, exp, highest, load, maximum, minimum, splat, store, total

SLOPE, BEND, PULL, MOTION = range(4)
"""The sums that `along` gives for each lane."""
_ROWS_PER_SUM = 256


@subkernel
def _add(sums: Floats, kind: int, lane: int, value: Floats) -> None:
    at = kind * sums.shape[1] * LANES + lane
    store(sums, at, load(sums, at) + value)


@subkernel
def _separate(
    loss: int,
    row: int,
    scores: Floats,
    line: Floats,
    step: Floats,
    goals: Floats,
    costs: Floats,
    errors: Floats,
    sums: Floats,
) -> None:
    zero, one, at = splat(0), splat(1), row * LANES
    goal, cost, change = load(goals, at), load(costs, at), load(line, at)
    score = load(scores, at) + load(step, 0) * change
    error, bend = score - goal, one
    if loss == LOGISTIC:
        doubt = one / (one + exp(goal * score))
        error, bend = zero - goal * doubt, doubt * (one - doubt)
    elif loss == HINGE:
        short = maximum(one - goal * score, zero)
        error, bend = zero - goal * short, minimum(short * splat(1e9), one)
    error = error * cost
    store(errors, at, error)
    _add(sums, SLOPE, 0, error * change)
    _add(sums, BEND, 0, bend * cost * change * change)
    _add(sums, PULL, 0, error)
    _add(sums, MOTION, 0, change * change)


@subkernel
def _competing(
    row: int,
    scores: Floats,
    line: Floats,
    step: Floats,
    goals: Floats,
    costs: Floats,
    errors: Floats,
    sums: Floats,
) -> None:
    width = scores.shape[1] * LANES
    first, peak = row * width, splat(-np.inf)
    for at in range(first, first + width, LANES):
        score = load(scores, at) + load(step, 0) * load(line, at)
        store(errors, at, score)
        peak = maximum(peak, score)
    peak, mass, moment = splat(highest(peak)), splat(0), splat(0)
    for at in range(first, first + width, LANES):
        power = exp(load(errors, at) - peak)
        store(errors, at, power)
        mass += power
        moment += power * load(line, at)
    scale = splat(1 / total(mass))
    mean = splat(total(moment)) * scale
    for at in range(first, first + width, LANES):
        share = load(errors, at) * scale
        cost = load(costs, at)
        change = load(line, at)
        error = (share - maximum(load(goals, at), splat(0))) * cost
        store(errors, at, error)
        _add(sums, SLOPE, at - first, error * change)
        _add(sums, BEND, at - first, share * cost * (change - mean) * (change - mean))
        _add(sums, PULL, at - first, error)
        _add(sums, MOTION, at - first, change * change)


@kernel
def _along(
    loss: int,
    compete: bool,
    scores: Floats,
    line: Floats,
    step: Floats,
    goals: Floats,
    costs: Floats,
    errors: Floats,
    sums: Floats,
) -> None:
    for run in range(len(sums)):
        part = sums[run]
        for row in range(
            run * _ROWS_PER_SUM, min(run * _ROWS_PER_SUM + _ROWS_PER_SUM, len(scores))
        ):
            if compete:
                _competing(row, scores, line, step, goals, costs, errors, part)
            else:
                _separate(loss, row, scores, line, step, goals, costs, errors, part)


def along(
    loss: int,
    compete: bool,
    scores: Floats,
    line: Floats,
    step: Floats,
    goals: Floats,
    costs: Floats,
    errors: Floats,
) -> Floats:
    """At scores + step * line, write each loss's derivative to `errors`, and return sums over rows.

    Arrays are [rows, chunks, LANES]; `step` is [chunks, LANES], and the sums [4, chunks, LANES].
    Lanes that `compete` share one softmax. Otherwise there is one chunk.
    """
    sums = np.zeros((-(-len(scores) // _ROWS_PER_SUM), 4, *scores.shape[1:]), np.float32)
    _along(loss, compete, scores, line, step.astype(np.float32), goals, costs, errors, sums)
    return sums.sum(axis=0, dtype=np.float64)

"""One step for each row, of a Bayesian update that keeps only each weight's own variance.

With the row's score s = w . x, its spread q = sum_f v_f x_f^2, and the loss's slope -g and
curvature h at s, the step is

    w_f += v_f x_f g / (1 + h q)        1 / v_f += h x_f^2

A variance starts as the prior that the recipe's penalty stands for, so there is no learning rate.
(Crammer et al. 2009, "Adaptive regularization of weight vectors".)
"""

import numpy as np

from textsift.arrays import Floats, Integers
from textsift.learners.textbook.recipes import BAYES, HINGE, LOGISTIC
from textsift.runtime.jit import kernel, subkernel
from textsift.runtime.lanes import prefetch

WEIGHT, VARIANCE, POSITIVE, TOTAL = range(4)
"""What the table has for each feature and output. The last two are sums over the rows."""
SOFTMAX = -1
"""A loss, beside the textbook's."""
_SCORE, _SPREAD, _STEP, _GAIN, _YES, _GIVEN = range(6)
_LOOKAHEAD = 24


@subkernel
def _weigh_up(loss: int, goals: Floats, cost: float, weight: float, work: Floats) -> bool:
    """From each output's score and spread to its step and gain. Returns whether any has one."""
    peak = mass = 0.0
    moves = False
    if loss == SOFTMAX:
        peak = work[_SCORE, 0]
        for output in range(len(goals)):
            peak = max(peak, work[_SCORE, output])
        for output in range(len(goals)):
            mass += np.exp(work[_SCORE, output] - peak)
    for output in range(len(goals)):
        goal, score = goals[output], work[_SCORE, output]
        pull, bend = goal - score, 1.0
        if loss == SOFTMAX or loss == LOGISTIC:  # noqa: SIM109
            share = np.exp(score - peak) / mass if loss == SOFTMAX else 1 / (1 + np.exp(-score))
            pull, bend = (goal > 0) - share, share * (1 - share)
        elif loss == BAYES or (loss == HINGE and goal * score >= 1):
            pull = bend = 0.0
        given = weight * (not np.isnan(goal))
        factor = given * cost / (1 + given * cost * bend * work[_SPREAD, output]) if given else 0.0
        work[_STEP, output] = factor * pull if given else 0.0
        work[_GAIN, output] = given * cost * bend if given else 0.0
        work[_YES, output], work[_GIVEN, output] = given * (goal > 0), given
        moves |= work[_GAIN, output] > 0
    return moves


@kernel
def sweep(
    bounds: Integers,
    features: Integers,
    values: Floats,
    scales: Floats,
    goals: Floats,
    weights: Floats,
    loss: int,
    cost: float,
    counting: bool,
    several: int | None,
    cells: Floats,
    work: Floats,
) -> None:
    """cells: [1 + features, 4, outputs], flat, the bias first; goals: [rows, outputs], or NaN.

    `several` is the number of outputs. For one it is None, which compiles to no loop over them.
    Unless it is `counting`, the sums miss the rows that move no weight.
    """
    width = 1 if several is None else several
    one, last = np.uint64(1), len(features) - 1
    stride = np.uint64(width)
    for row in range(len(scales)):
        if not weights[row]:
            continue
        start, end, scale = bounds[row], bounds[row + 1], scales[row]
        for output in range(width):
            work[_SCORE, output] = cells[output]
            work[_SPREAD, output] = cells[width + output]
        score = spread = np.float32(0)
        for position in range(start, end):
            prefetch(cells, (features[np.uint64(min(position + _LOOKAHEAD, last))] + 1) * 4 * width)
            at = (np.uint64(features[np.uint64(position)]) + one) * np.uint64(4) * stride
            value = values[np.uint64(position)] * scale
            if several is None:
                score += cells[at] * value
                spread += cells[at + one] * value * value
            else:
                for output in range(stride):
                    work[_SCORE, output] += cells[at + output] * value
                    work[_SPREAD, output] += cells[at + stride + output] * value * value
        work[_SCORE, 0] += score
        work[_SPREAD, 0] += spread
        if not (_weigh_up(loss, goals[row], cost, weights[row], work) or counting):
            continue
        _update(cells, np.uint64(0), several, np.float32(1), np.float32(1), work)
        for position in range(start, end):
            at = (np.uint64(features[np.uint64(position)]) + one) * np.uint64(4) * stride
            _update(cells, at, several, values[np.uint64(position)], scale, work)


@subkernel
def _update(
    cells: Floats,
    at: np.uint64,
    several: int | None,
    value: np.float32,
    scale: np.float32,
    work: Floats,
) -> None:
    width = np.uint64(1 if several is None else several)
    for output in range(width):
        cell = at + output
        reach = cells[cell + width] * value * scale
        cells[cell] += reach * work[_STEP, output]
        cells[cell + width] /= np.float32(1) + reach * value * scale * work[_GAIN, output]
        cells[cell + width + width] += value * work[_YES, output]
        cells[cell + width + width + width] += value * work[_GIVEN, output]

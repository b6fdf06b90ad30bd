"""Preconditioned conjugate gradients, for every lane of a block at once.

`linear` descends its dual roughly, which is fastest. This finds the optimum itself, with an
intercept that is not penalised, and also for a softmax or for no penalty at all.

The unknowns v are the weights of the matrix as it is stored, v_f = s_f w_f, so lanes with different
scales s share each product. A lane minimises

    sum_i c_i loss(r_i v . x_i + b)  +  alpha / 2 sum_f (v_f / s_f)^2

Scores are linear along a direction, so the search along it needs no product. Each direction moves
the intercept so as to leave the mean score alone, which is the same as centring the features.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textsift.arrays import Floats
from textsift.learners.textbook.blocks import Block, Part
from textsift.learners.textbook.losses import BEND, MOTION, PULL, SLOPE, along
from textsift.learners.textbook.recipes import LOGISTIC
from textsift.runtime.jit import kernel
from textsift.runtime.lanes import LANES, aligned_zeros, load, splat, store
from textsift.runtime.workers import Workers

MOST_STEPS = 2000
_MOST_TRIES = 20
_LEVEL_ENOUGH = 0.1
_STEPS_AT_REST = 3
_STEPS_BETWEEN_SIZES, _ROWS_FOR_SIZE = 10, 1000
_FEATURES_PER_SUM = 1024
_DIAGONAL_SHARE = 0.05
"""A text's features converge sooner with only a little of the Hessian's diagonal as preconditioner
(Hsia et al. 2018, "Preconditioned conjugate gradient methods in truncated Newton frameworks")."""
_NEVER = -1e4
"""The score of a lane that only pads a softmax."""


@kernel
def _advance(
    step: Floats,
    fresh: Floats,
    penalties: Floats,
    eases: Floats,
    weights: Floats,
    direction: Floats,
    gradient: Floats,
    sums: Floats,
) -> None:
    """Take the step, and replace the gradient. `fresh` is its part that comes from the rows.

    Sums the preconditioned products of the new gradient with itself and with the old.
    """
    chunks, own = weights.shape[1], penalties.shape[1] > 1
    for feature in range(len(weights)):
        for chunk in range(chunks):
            at = (feature * chunks + chunk) * LANES
            shared = at if own else feature * LANES
            weight = load(weights, at) + load(step, 0) * load(direction, at)
            store(weights, at, weight)
            slope = load(fresh, at) + load(penalties, shared) * weight
            eased = slope * load(eases, shared)
            place = feature // _FEATURES_PER_SUM * 2 * LANES
            store(sums, place, load(sums, place) + eased * slope)
            store(sums, place + LANES, load(sums, place + LANES) + eased * load(gradient, at))
            store(gradient, at, slope)


@kernel
def _turn(
    keep: Floats,
    penalties: Floats,
    eases: Floats,
    weights: Floats,
    direction: Floats,
    gradient: Floats,
    sums: Floats,
) -> None:
    """Choose the next direction, and sum the penalty's slope and bend along it."""
    chunks, own = weights.shape[1], penalties.shape[1] > 1
    for feature in range(len(weights)):
        for chunk in range(chunks):
            at = (feature * chunks + chunk) * LANES
            shared = at if own else feature * LANES
            way = load(keep, 0) * load(direction, at) - load(eases, shared) * load(gradient, at)
            # Lanes that have converged would otherwise sink into numbers that are slow to add.
            way = way + splat(1e-20) - splat(1e-20)
            store(direction, at, way)
            pushed = way * load(penalties, shared)
            place = feature // _FEATURES_PER_SUM * 2 * LANES
            store(sums, place, load(sums, place) + pushed * load(weights, at))
            store(sums, place + LANES, load(sums, place + LANES) + pushed * way)


class _Unknowns:
    """The weights of one part, and what the solver keeps beside them."""

    def __init__(self, part: Part, block: Block, bend: Floats, workers: Workers) -> None:
        self.part, matrix = part, part.matrix
        shape = len(matrix), *block.goals.shape[1:]
        self.weights, self._direction, self._gradient, self._fresh = (
            aligned_zeros(*shape) for _ in range(4)
        )
        variances, alpha = np.square(part.scales), np.float32(block.recipe.alpha)
        self._penalties = np.divide(alpha, variances, np.zeros_like(variances), where=variances > 0)
        costs = block.costs[:, :1] * bend.astype(np.float32)
        costs = costs[:, :, :1].repeat(LANES, axis=2) if block.compete else costs
        costs = costs if part.row_scales is None else costs * np.square(part.row_scales)
        if alpha:
            diagonal = matrix.squares.by_feature(costs, workers)
            diagonal *= 1 if part.dense else _DIAGONAL_SHARE
            self._eases = (variances > 0) / (self._penalties + diagonal + np.float32(1e-20))
        else:  # Only equal treatment leads to the shortest of the many exact fits.
            equal = (variances > 0) if part.dense else variances
            self._eases = equal / np.maximum(costs.sum(axis=0), np.float32(1e-6))

    def _sums(self, run: slice) -> Floats:
        return np.zeros(((run.stop - run.start) // _FEATURES_PER_SUM + 1, 2, LANES), np.float32)

    def _state(self, run: slice) -> list[Floats]:
        arrays = self._penalties, self._eases, self.weights, self._direction, self._gradient
        return [array[run] for array in arrays]

    def advance(self, step: Floats, errors: Floats, workers: Workers) -> Floats:
        errors = errors if self.part.row_scales is None else errors * self.part.row_scales

        def one(run: slice) -> Floats:
            self.part.matrix.gather_part(run, errors, self._fresh)
            sums = self._sums(run)
            _advance(step, self._fresh[run], *self._state(run), sums)  # type: ignore[call-arg]
            return sums.sum(axis=0, dtype=np.float64)

        return sum(workers.map(one, self.part.matrix.parts), np.zeros((2, LANES)))

    def turn(self, keep: Floats, line: Floats, workers: Workers) -> Floats:
        """Also adds the new direction's scores to `line`."""

        def one(run: slice) -> tuple[Floats, Floats]:
            sums = self._sums(run)
            _turn(keep, *self._state(run), sums)  # type: ignore[call-arg]
            scores = self.part.matrix.scatter_part(run, self._direction)
            if self.part.row_scales is not None:
                scores *= self.part.row_scales
            return sums.sum(axis=0, dtype=np.float64), scores

        sums = np.zeros((2, LANES))
        for own, scores in workers.map(one, self.part.matrix.parts):
            sums += own
            line += scores
        return sums


@dataclass(frozen=True)
class Solution:
    weights: list[Floats]
    bias: Floats
    converged: bool


def _start(block: Block) -> tuple[Floats, Floats]:
    """The best bias with no features, and a typical second derivative of a row's loss."""
    mean = np.einsum("icl,icl->cl", block.costs, block.goals, dtype=np.float64)
    mean /= np.maximum(block.costs.sum(axis=0, dtype=np.float64), 1e-12)
    if block.recipe.loss != LOGISTIC:
        return mean, np.ones((1, LANES))
    share = np.clip((mean + 1) / 2, 1e-7, 1 - 1e-7)
    if not block.compete:
        return np.log(share / (1 - share)), np.maximum(share * (1 - share), 1e-3)
    bias = np.log(share) - np.log(share[block.used]).mean()
    return np.where(block.used, bias, _NEVER), np.full((1, LANES), 1 / len(block.pairs))


class _Descent:
    def __init__(self, block: Block, parts: Sequence[Part], workers: Workers) -> None:
        self.block, self.workers = block, workers
        self.bias, bend = _start(block)
        self.unknowns = [_Unknowns(part, block, bend, workers) for part in parts]
        self.scores, self.line, self.errors = (aligned_zeros(*block.goals.shape) for _ in range(3))
        self.scores[:] = self.bias
        weight = np.maximum(block.costs.sum(axis=0, dtype=np.float64), 1e-12)
        self.shares = (block.costs / weight).astype(np.float32)
        self.bias_ease = block.used / (weight * bend)

    def joint(self, sums: Floats) -> Floats:
        """Sums for each lane or, where lanes compete, their total in every lane."""
        sums = sums.reshape(-1, LANES).sum(axis=0)
        return np.full(LANES, sums.sum()) if self.block.compete else sums

    def at(self, step: Floats) -> Floats:
        block = self.block
        arrays = self.scores, self.line, step, block.goals, block.costs, self.errors
        return along(block.recipe.loss, block.compete, *arrays)

    def search(self, slope: Floats, bend: Floats) -> tuple[Floats, Floats]:
        """Newton's method along the line, kept inside a bracket. The penalty adds the arguments."""
        step, low, high = np.zeros(LANES), np.zeros(LANES), np.full(LANES, np.inf)
        for tries in range(_MOST_TRIES + 1):
            sums = self.at(step)
            here = self.joint(sums[SLOPE]) + slope + bend * step
            if not tries:
                enough = np.where(here < 0, -here * _LEVEL_ENOUGH, np.inf)
            going = np.abs(here) > enough
            if tries == _MOST_TRIES or not going.any():
                break
            low = np.where(here < 0, step, low)
            high = np.where(here > 0, step, high)
            newton = step - here / (self.joint(sums[BEND]) + bend + 1e-300)
            newton = np.minimum(newton, 4 * step + 100)
            bracketed = np.where((low < newton) & (newton < high), newton, (low + high) / 2)
            step = np.where(going, bracketed, step)
        return step, sums

    def run(self, tolerance: float) -> bool:
        step, progress = np.zeros(LANES, np.float32), np.full(LANES, np.inf)
        bias_way, old_pull = np.zeros((2, *self.bias.shape))
        pull, resting = self.at(step)[PULL], np.zeros(LANES, np.intp)
        count = len(self.scores) * (len(self.block.pairs) if self.block.compete else 1)
        for steps in range(MOST_STEPS):
            self.workers.check()
            self.errors -= self.shares * pull.astype(np.float32)
            sums = np.sum(
                [part.advance(step, self.errors, self.workers) for part in self.unknowns], 0
            )
            if (resting >= _STEPS_AT_REST).all():
                return True
            new, crossed = (
                self.joint(own) + self.joint(self.bias_ease * pull * other)
                for own, other in zip(sums, (pull, old_pull), strict=True)
            )
            # Polak and Ribière's rule, which starts afresh by itself when progress stalls.
            ratio = np.clip((new - crossed) / (progress + 1e-300), 0, 1e3)
            keep = ratio.astype(np.float32) * (step > 0)
            progress, old_pull = new, pull
            bias_way = keep * bias_way - self.bias_ease * pull
            self.line[:] = 0
            sums = np.sum([part.turn(keep, self.line, self.workers) for part in self.unknowns], 0)
            shift = bias_way - np.einsum("icl,icl->cl", self.line, self.shares)
            self.line += shift.astype(np.float32)
            found, sums = self.search(*map(self.joint, sums))
            step, pull = found.astype(np.float32), sums[PULL]
            self.bias += step * shift
            self.line *= step
            self.scores += self.line
            if not steps % _STEPS_BETWEEN_SIZES:
                size = 1 + np.abs(self.scores[:_ROWS_FOR_SIZE] * self.block.used).mean()
            still = found * np.sqrt(self.joint(sums[MOTION]) / count) < tolerance * size
            resting = (resting + 1) * still
        for part in self.unknowns:
            part.advance(step, self.errors, self.workers)
        return False


def solve(block: Block, parts: Sequence[Part], tolerance: float, workers: Workers) -> Solution:
    """Stops once several steps in a row each move the scores by less than `tolerance` of their
    size.
    """
    descent = _Descent(block, parts, workers)
    converged = descent.run(tolerance)
    return Solution([part.weights for part in descent.unknowns], descent.bias, converged)

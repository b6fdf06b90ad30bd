"""Packs the models that trials ask for into the solver's lanes, and solves each block of lanes."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from textsift.arrays import Floats, Integers, Mask
from textsift.learners.linear import solver
from textsift.learners.linear.corpus import Corpus
from textsift.learners.linear.recipes import Recipe
from textsift.learners.linear.weighting import add_rows, power_flags, weigh
from textsift.runtime.lanes import LANES, aligned_zeros
from textsift.runtime.workers import Workers
from textsift.tasks.base import Targets

_COLUMN_WEIGHTING, _COLUMN_ROWS = 0.5, 100
"""A column in very many rows needs little freedom, and more would only unsettle the solver."""


@dataclass(frozen=True, eq=False)
class Variant:
    """One model for each output, all with the same recipe and rows."""

    recipe: Recipe
    train: Mask
    validate: Mask
    allowed: Integers | None = None
    """If given, the only features that may get a weight."""


@dataclass(frozen=True)
class Solution:
    """One output of one variant. The arrays are views that last only while it is being handled."""

    variant: int
    output: int
    weights: Floats
    totals: Floats
    """How often each feature occurs in the training rows."""
    bias: float
    products: Floats
    """The scores of the rows to validate, without the bias."""


class _Group:
    """Variants that share a block, and what their blocks for different outputs have in common."""

    def __init__(self, numbers: Sequence[int], variants: Sequence[Variant], corpus: Corpus) -> None:
        self.numbers = numbers
        self.outputs_per_block = LANES // len(numbers)
        self.lanes = [variants[numbers[lane % len(numbers)]] for lane in range(LANES)]
        self.train = np.stack([variant.train for variant in self.lanes], axis=1)
        self.validated = [np.flatnonzero(variants[number].validate) for number in numbers]
        self.wanted = np.logical_or.reduce([variants[number].validate for number in numbers])
        with_characters = any(variant.recipe.char_weight for variant in self.lanes)
        used = np.logical_or.reduce([self.wanted, *(variant.train for variant in self.lanes)])
        self.shards = corpus.shards(used, with_characters)
        self.term_count, self.columns = corpus.vocabulary.term_count, corpus.columns
        self.features = corpus.width(with_characters)
        self.text_features = min(self.features, len(corpus.vocabulary.keys))
        self.rows = np.array([np.count_nonzero(lane.train) for lane in self.lanes], np.float32)
        self.sizes = np.array([corpus.sizes[lane.train].sum() for lane in self.lanes], np.float32)
        self.totals = aligned_zeros(self.features, 1, LANES)

    def count(self, workers: Workers) -> None:
        """Fill `totals`, with 0 for a feature that a lane's limits leave out."""
        add_rows(self.shards, self.train, self.totals, workers)
        totals = self.totals[: self.text_features, 0]
        limits = [variant.recipe.limits for variant in self.lanes]
        if all(limit.max_df == 1 and limit.max_features is None for limit in limits):
            least = [
                limit.rows_allowed(int(rows))[0]
                for limit, rows in zip(limits, self.rows, strict=True)
            ]
            totals *= totals >= np.ceil(least).astype(np.float32)
        else:
            for lane, variant in enumerate(self.lanes):
                own = totals[:, lane]
                own[self.term_count :] *= bool(variant.recipe.char_weight)
                # A character n-gram is counted by words, so it can outnumber the rows.
                own *= limits[lane].keep(
                    np.minimum(own, self.rows[lane]), own, int(self.rows[lane])
                )
        self.totals[self.text_features :] = 0

    def weighted_table(self, positive: Mask, workers: Workers) -> Floats:
        table = aligned_zeros(self.features, 2, LANES)
        add_rows(self.shards, positive, table, workers)
        powers = power_flags([variant.recipe.weighting for variant in self.lanes])
        char_weights = np.array([variant.recipe.char_weight for variant in self.lanes], np.float32)
        of_terms = self.sizes / (1 + char_weights**2)
        for kind, length in (
            (slice(self.term_count), of_terms),
            (slice(self.term_count, self.text_features), self.sizes - of_terms),
        ):
            weigh(self.totals[kind], self.rows, powers, length, table[kind])
        if self.columns is not None:
            energies = self.columns.matrix.power(2).sum(axis=0)
            weighting = np.minimum(
                _COLUMN_WEIGHTING * self.columns.variances, _COLUMN_ROWS / energies
            )
            table[self.text_features :, solver.WEIGHT] = 0
            table[self.text_features :, solver.WEIGHTING] = weighting[:, None]
        for lane, variant in enumerate(self.lanes):
            if variant.allowed is not None:
                barred = np.ones(self.features, np.bool_)
                barred[variant.allowed[variant.allowed < self.features]] = False
                table[barred, solver.WEIGHTING, lane] = 0
        return table


def solve_variants(
    corpus: Corpus,
    targets: Targets,
    variants: Sequence[Variant],
    tolerance: float,
    seed: int,
    workers: Workers,
    handle: Callable[[Solution], None],
) -> None:
    """Call `handle` for each output of each variant: one at a time, but in no fixed order."""
    numbers = range(len(variants))
    groups = [_Group(numbers[at : at + LANES], variants, corpus) for at in numbers[::LANES]]
    lock = threading.Lock()

    def solve_block(block: tuple[_Group, range]) -> None:
        group, outputs = block
        width = len(group.numbers)
        state = aligned_zeros(len(group.train), 4, LANES)
        goals, costs = state[:, solver.TARGET], state[:, solver.COST]
        for position, output in enumerate(outputs):
            goals[:, position * width : (position + 1) * width] = targets.column(output)[:, None]
        costs[:] = group.train * targets.weights[:, None]
        if targets.classes:
            costs *= goals != 0
        bias = np.einsum("il,il->l", costs, goals) / np.maximum(np.einsum("il->l", costs), 1e-12)
        table = group.weighted_table((goals > 0) & group.train, workers)
        costs *= np.array([variant.recipe.C for variant in group.lanes], np.float32)
        solver.solve(group.shards, table, state, bias, targets.classes, tolerance, seed, workers)
        products = solver.score_rows(group.shards, table, group.wanted, workers)
        with lock:
            for lane in range(len(outputs) * width):
                solution = Solution(
                    variant=group.numbers[lane % width],
                    output=outputs[lane // width],
                    weights=table[:, solver.WEIGHT, lane],
                    totals=group.totals[:, 0, lane],
                    bias=float(bias[lane]),
                    products=products[group.validated[lane % width], lane],
                )
                handle(solution)

    workers.map(lambda group: group.count(workers), groups)
    outputs = range(targets.outputs)
    blocks = [
        (group, outputs[at : at + group.outputs_per_block])
        for group in groups
        for at in outputs[:: group.outputs_per_block]
    ]
    workers.map(solve_block, blocks)

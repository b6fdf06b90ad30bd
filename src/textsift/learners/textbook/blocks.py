"""Lays trials and outputs out in lanes, and works out each lane's features from its own rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from textsift.arrays import Floats, Mask
from textsift.learners.features import Limits
from textsift.learners.protocol import Trial
from textsift.learners.textbook.matrix import Sparse
from textsift.learners.textbook.recipes import Recipe
from textsift.runtime.lanes import LANES, aligned_zeros
from textsift.runtime.workers import Workers
from textsift.tasks.base import Targets


@dataclass(frozen=True)
class Part:
    """Some features. Lane l of row i holds row_scales[i, l] * matrix[i, f] * scales[f, l]."""

    matrix: Sparse
    scales: Floats
    """0 for a feature that the lane does not have."""
    row_scales: Floats | None = None
    dense: bool = False


class Block:
    """Up to eight outputs of any trials or, if they `compete`, all the outputs of one trial."""

    def __init__(
        self,
        pairs: Sequence[tuple[int, int]],
        trials: Sequence[Trial],
        targets: Targets,
        compete: bool,
    ) -> None:
        """`pairs` are the trial and the output of each lane."""
        self.pairs, self.compete = pairs, compete
        self.trials = [trials[pairs[lane % len(pairs)][0]] for lane in range(LANES)]
        self.recipe: Recipe = self.trials[0].recipes[0]
        shape = len(targets.weights), -(-len(pairs) // LANES), LANES
        self.used = (np.arange(shape[1] * LANES) < len(pairs)).reshape(shape[1:])
        self.train = np.stack([trial.train for trial in self.trials], axis=1)[:, None]
        self.goals = aligned_zeros(*shape)
        columns = {output: targets.column(output) for output in {output for _, output in pairs}}
        self.goals.reshape(shape[0], -1)[:, : len(pairs)] = np.transpose(
            [columns[output] for _, output in pairs]
        )
        self.costs = aligned_zeros(*shape)
        self.costs[:] = self.train * targets.weights[:, None, None]
        self.costs *= self.goals != 0 if targets.classes else self.used

    def text_part(
        self, counts: Sparse, limits: Limits, skipped: int, workers: Workers
    ) -> tuple[Part, Mask, Mask]:
        """The features, which of `counts` they are, and the rows that have any of each lane's.

        The first `skipped` features are left out.
        """
        weighting, train = self.recipe.weighting, self.train.astype(np.float32)
        matrix = counts.ones if weighting in ("binary", "nb") else counts
        frequencies = counts.ones.by_feature(train, workers)
        frequencies[:skipped] = 0
        totals = frequencies if limits.max_features is None else matrix.by_feature(train, workers)
        rows = np.array([np.count_nonzero(trial.train) for trial in self.trials])
        kept = np.empty(frequencies.shape, np.bool_)
        for lane, trial in enumerate(self.trials):
            same = self.trials.index(trial)
            kept[:, 0, lane] = (
                kept[:, 0, same]
                if same < lane
                else limits.keep(frequencies[:, 0, lane], totals[:, 0, lane], rows[lane])
            )
        active = kept.view(np.uint64).ravel() != 0
        # Leaving out only a few features is not worth a copy of the matrix.
        if np.count_nonzero(active) > 0.7 * len(active):
            active[:] = True
        else:
            matrix = matrix.only(np.flatnonzero(active))
            kept = kept[active]
            frequencies = frequencies[active]
        scales = kept.astype(np.float32)
        if weighting == "tfidf":
            scales *= np.log((rows.astype(np.float32) + 1) / (frequencies + 1)) + 1
            lengths = np.sqrt(matrix.squares.by_row(np.square(scales), workers))
            return Part(matrix, scales, 1 / np.maximum(lengths, 1)), active, lengths > 0
        known = matrix.by_row(scales, workers) > 0
        if weighting == "nb":
            present = [Part(matrix, scales)]
            (inside,), (outside,) = (self.log_shares(present, sign, 1, workers) for sign in (1, -1))
            scales = scales * np.maximum(np.abs(inside - outside), np.float32(1e-6))
        return Part(matrix, scales), active, known

    def log_shares(
        self, parts: Sequence[Part], sign: int, alpha: float, workers: Workers
    ) -> list[Floats]:
        """The log of each feature's smoothed share of all that the rows with this goal hold."""
        chosen, sums = self.costs * (self.goals == sign), []
        for part in parts:
            rows = chosen if part.row_scales is None else chosen * part.row_scales
            sums.append(part.matrix.by_feature(rows, workers) * part.scales + np.float32(alpha))
        everything = sum(
            np.einsum(
                "fcl,fcl->cl",
                part_sums,
                np.broadcast_to(part.scales > 0, part_sums.shape),
                dtype=np.float64,
            )
            for part_sums, part in zip(sums, parts, strict=True)
        )
        scale = (1 / np.maximum(everything, alpha)).astype(np.float32)
        return [np.log(part_sums * scale) for part_sums in sums]


def lay_out(trials: Sequence[Trial], outputs: int, compete: bool) -> list[list[tuple[int, int]]]:
    """The trials have one recipe between them."""
    if compete:
        return [[(trial, output) for output in range(outputs)] for trial in range(len(trials))]
    pairs = [(trial, output) for output in range(outputs) for trial in range(len(trials))]
    return [pairs[start : start + LANES] for start in range(0, len(pairs), LANES)]

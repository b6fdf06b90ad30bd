"""The matrix of counts, held feature by feature, and its products with lanes of numbers.

Both products run through the features in order, so only the rows' side is reached at random, and
that side is small enough for the cache. Dense arrays are [rows or features, chunks, LANES].
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from textsift.arrays import Floats, Integers, bounds_of, runs
from textsift.runtime.jit import kernel
from textsift.runtime.lanes import LANES, aligned_zeros, load, splat, store
from textsift.runtime.workers import Workers
from textsift.text.texts import cut

_PARTS, _SMALLEST_PART, _LARGEST_PART = 2, 1 << 19, 1 << 25


@kernel
def _gather(bounds: Integers, rows: Integers, values: Floats, dense: Floats, sums: Floats) -> None:
    width, one = dense.shape[1] * LANES, np.uint64(1)
    for feature in range(len(bounds) - 1):
        start, count = bounds[feature], bounds[feature + 1] - bounds[feature]
        if width > LANES:
            first = feature * width
            for lane in range(0, width, LANES):
                store(sums, first + lane, splat(0))
            for position in range(start, start + count):
                row = rows[np.uint64(position)] * width
                value = splat(values[np.uint64(position)])
                for lane in range(0, width, LANES):
                    store(
                        sums,
                        first + lane,
                        load(sums, first + lane) + load(dense, row + lane) * value,
                    )
            continue
        even = odd = splat(0)
        at = np.uint64(start)
        for _ in range(count >> 1):
            even += load(dense, rows[at] * LANES) * splat(values[at])
            odd += load(dense, rows[at + one] * LANES) * splat(values[at + one])
            at += one + one
        if count & 1:
            even += load(dense, rows[at] * LANES) * splat(values[at])
        store(sums, feature * LANES, even + odd)


@kernel
def _scatter(bounds: Integers, rows: Integers, values: Floats, dense: Floats, sums: Floats) -> None:
    width = dense.shape[1] * LANES
    for feature in range(len(bounds) - 1):
        first = feature * width
        if width > LANES:
            for position in range(bounds[feature], bounds[feature + 1]):
                row = rows[np.uint64(position)] * width
                value = splat(values[np.uint64(position)])
                for lane in range(0, width, LANES):
                    store(
                        sums, row + lane, load(sums, row + lane) + load(dense, first + lane) * value
                    )
            continue
        weights = load(dense, first)
        for position in range(bounds[feature], bounds[feature + 1]):
            row = rows[np.uint64(position)] * LANES
            store(sums, row, load(sums, row) + weights * splat(values[np.uint64(position)]))


@dataclass(frozen=True)
class Sparse:
    height: int
    bounds: Integers
    """Feature f is in the rows at bounds[f] : bounds[f + 1]."""
    rows: Integers
    values: Floats

    @classmethod
    def of(cls, matrix: Any) -> "Sparse":
        """From a SciPy matrix."""
        columns = matrix.tocsc()
        return cls(
            columns.shape[0],
            columns.indptr.astype(np.int64),
            columns.indices.astype(np.uint32),
            columns.data.astype(np.float32),
        )

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def ones(self) -> "Sparse":
        return Sparse(self.height, self.bounds, self.rows, np.ones_like(self.values))

    @cached_property
    def squares(self) -> "Sparse":
        return Sparse(self.height, self.bounds, self.rows, np.square(self.values))

    @cached_property
    def parts(self) -> list[slice]:
        lengths = np.diff(self.bounds)
        return cut(lengths, _PARTS, _SMALLEST_PART, _LARGEST_PART) if len(self) else []

    def only(self, features: Integers) -> "Sparse":
        if len(features) == len(self):
            return self
        starts, lengths = self.bounds[features], np.diff(self.bounds)[features]
        bounds, cells = bounds_of(lengths), runs(starts, lengths)
        return Sparse(self.height, bounds, self.rows.take(cells), self.values.take(cells))

    def gather_part(self, part: slice, dense: Floats, sums: Floats) -> None:
        _gather(self.bounds[part.start : part.stop + 1], self.rows, self.values, dense, sums[part])

    def scatter_part(self, part: slice, dense: Floats) -> Floats:
        sums = aligned_zeros(self.height, *dense.shape[1:])
        _scatter(self.bounds[part.start : part.stop + 1], self.rows, self.values, dense[part], sums)
        return sums

    def by_feature(self, dense: Floats, workers: Workers) -> Floats:
        """The transpose times `dense`."""
        sums = aligned_zeros(len(self), *dense.shape[1:])
        workers.map(lambda part: self.gather_part(part, dense, sums), self.parts)
        return sums

    def by_row(self, dense: Floats, workers: Workers) -> Floats:
        """The matrix times `dense`."""
        sums = workers.map(lambda part: self.scatter_part(part, dense), self.parts)
        return sum(sums, aligned_zeros(self.height, *dense.shape[1:]))

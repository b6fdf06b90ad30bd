"""A rising, piecewise-linear map from each output's logit to its calibrated value."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Floats
from textsift.runtime.jit import kernel


@kernel
def _evaluate(logits: Floats, knots: Floats, bends: Floats, slope: Floats, values: Floats) -> None:
    """Add to `values`, which hold the offsets."""
    for row in range(len(values)):
        for output in range(len(slope)):
            values[row, output] += slope[output] * logits[row, output]
        for knot in range(len(knots)):
            for output in range(len(slope)):
                beyond = max(logits[row, output] - knots[knot, output], 0.0)
                values[row, output] += bends[knot, output] * beyond


@dataclass(frozen=True)
class Curve:
    """offset + slope x + sum_j bends[j] max(x - knots[j], 0), with a column for each output."""

    offset: Floats
    slope: Floats
    knots: Floats
    bends: Floats

    @classmethod
    def line(cls, offset: Floats, slope: Floats) -> "Curve":
        return cls(offset, slope, np.empty((0, len(slope))), np.empty((0, len(slope))))

    @classmethod
    def identity(cls, outputs: int) -> "Curve":
        return cls.line(np.zeros(outputs), np.ones(outputs))

    def __call__(self, logits: Floats) -> Floats:
        values = np.empty(logits.shape)
        values[:] = self.offset
        _evaluate(np.ascontiguousarray(logits), self.knots, self.bends, self.slope, values)
        return values

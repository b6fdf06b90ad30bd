"""Early stopping, for every learner that has epochs."""

import math

import numpy as np

from textsift.arrays import Keys, Mask

_SHARE, _FEWEST_ROWS, _MOST_ROWS = 0.05, 10, 3000


def set_aside(train: Mask, fingerprints: Keys) -> Mask:
    """Some of the shuffled training rows, with their copies, or none if there are too few."""
    rows = np.flatnonzero(train)
    count = min(int(len(rows) * _SHARE), _MOST_ROWS)
    aside = train & np.isin(fingerprints, fingerprints[rows[:count]])
    if count >= _FEWEST_ROWS and np.count_nonzero(aside) > 4 * count:
        # A few texts are very common.
        keys, copies = np.unique(fingerprints[aside], return_counts=True)
        aside &= np.isin(fingerprints, keys[copies <= 4])
    return aside & (np.count_nonzero(aside) >= _FEWEST_ROWS)


class Patience:
    def __init__(self, epochs: int, least_gain: float = 0.0) -> None:
        """With 0 `epochs` it never runs out. `least_gain` is a share of the loss."""
        self._epochs, self._least_gain = epochs or math.inf, least_gain
        self._best, self._waited = math.inf, 0

    def note(self, loss: float) -> bool:
        """Whether this epoch's loss is the best."""
        gained = loss < self._best * (1 - self._least_gain)
        self._best, self._waited = (loss, 0) if gained else (self._best, self._waited + 1)
        return gained

    @property
    def is_over(self) -> bool:
        return self._waited >= self._epochs

"""What a recipe means for a fit that sees each row once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textsift.arrays import Floats
from textsift.learners.additive import AdditiveScorer
from textsift.learners.features import Limits
from textsift.learners.linear.recipes import Recipe
from textsift.learners.linear.weighting import power_flags, weigh
from textsift.learners.online.steps import SOFTMAX
from textsift.learners.protocol import LOG_ODDS_PER_MARGIN, Whole
from textsift.learners.textbook.bayes import LEAST_ALPHA
from textsift.learners.textbook.recipes import BAYES, HINGE, LOGISTIC, SQUARE
from textsift.runtime.lanes import LANES
from textsift.tasks.base import Targets
from textsift.text.ngrams import Ngrams

_BYTES_PER_RECURRING_KEY = 40
_LEAST_PENALTY = 1e-3
"""With none, the first row to have a feature would fix its weight for good."""


def log_shares(sums: Floats, alpha: float) -> Floats:
    """The log of each feature's smoothed share of a column of `sums`."""
    smoothed = np.maximum(sums, 0) + max(alpha, LEAST_ALPHA)
    return np.log(smoothed / smoothed.sum(axis=0, dtype=np.float64))


@dataclass(frozen=True)
class Rule:
    ngrams: Ngrams
    with_terms: bool
    """False for a model of character n-grams alone."""
    loss: int
    compete: bool
    penalty: float
    """As the textbook's `alpha`."""
    weighting: str
    limits: Limits
    stretch: float
    """What the weights are multiplied by in the scorer."""
    sightings: int
    """How often a new key must be seen to become a feature."""
    inherited: int
    """How many features, from the first, the sample chose for good."""

    @classmethod
    def of(
        cls,
        recipe: Any,
        described: dict[str, Any],
        scorer: AdditiveScorer,
        targets: Targets,
        whole: Whole,
    ) -> "Rule":
        ngrams, compete, inherited = scorer.text.ngrams, targets.exclusive, 0
        # The less room there is, the commoner a feature must be. Its first sightings are lost.
        crowding = whole.size // (_BYTES_PER_RECURRING_KEY * whole.most_features)
        least = recipe.limits.min_df if isinstance(recipe.limits.min_df, int) else 2
        if isinstance(recipe, Recipe):
            loss, stretch = (HINGE, LOG_ODDS_PER_MARGIN) if targets.classes else (SQUARE, 1.0)
            penalty, inherited = 0.5 / recipe.C, len(scorer.text.keys)
            ngrams = replace(ngrams, folded=inherited) if ngrams.folded is None else ngrams
            sightings = least if recipe.explicit else 2 + crowding
        else:
            loss, stretch, penalty = recipe.loss, scorer.stretch, recipe.alpha
            loss = SOFTMAX if loss == LOGISTIC and compete else loss
            sightings = min(least, 1 + crowding)
        own = recipe.weighting, recipe.limits, stretch, sightings, inherited
        return cls(ngrams, described["ngrams"] > 0, loss, compete, penalty, *own)

    @property
    def counted(self) -> bool:
        """Whether rows hold counts, as the textbook's do, and not just what is present."""
        return self.ngrams.repeats

    @property
    def cost(self) -> float:
        return 1 / max(self.penalty, _LEAST_PENALTY)

    def priors(self, positives: Floats, totals: Floats, rows: float, size: float) -> Floats:
        """Each feature's weighting, for one output. `size` is that of all the rows together."""
        if self.loss == BAYES or (self.counted and self.weighting != "nb"):
            return np.ones(len(totals), np.float32)
        if self.counted:
            return np.square(log_shares(positives, 1) - log_shares(totals - positives, 1))
        # Each lane takes an eighth of the features. One that is not yet seen counts as seen once.
        table = np.zeros((-(-len(totals) // LANES), 2, LANES), np.float32)
        padded = np.zeros((2, len(table) * LANES), np.float32)
        padded[0, : len(totals)], padded[1, : len(totals)] = positives, np.maximum(totals, 1)
        table[:, 0], seen = padded[0].reshape(-1, LANES), padded[1].reshape(-1, 1, LANES)
        length = seen.sum(axis=(0, 1)) * np.float32(size / max(totals.sum(dtype=np.float64), 1))
        powers = power_flags([self.weighting] * LANES)
        weigh(seen, np.full(LANES, rows, np.float32), powers, length, table)
        return table[:, 1].ravel()[: len(totals)]

"""All that has been learned so far, and how the copies that went separate ways are merged."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from textsift.arrays import Floats, Keys, Mask
from textsift.learners.online.rule import Rule
from textsift.learners.online.steps import POSITIVE, TOTAL, VARIANCE, WEIGHT
from textsift.learners.textbook.recipes import BAYES
from textsift.runtime.lanes import aligned_zeros
from textsift.text.index import KeyIndex

_TINY = np.float32(1e-12)
_RAREST_SHARE, _MOST_GROWTH = 0.1, 4

_DAMPING = 0.75
"""At 0 a merge adds up the copies' steps, which overshoots where several learned the same thing
from different rare features. At 1 it averages them, which forgets most of what only one saw."""
_SAVED = ("table", "priors", "frequencies")


class State:
    """Entry 0 of each array is for the bias, and entry 1 + f for feature f.

    The arrays have room for `most` features. Pages past those in use are never touched.
    """

    def __init__(self, rule: Rule, outputs: int, most: int) -> None:
        self.rule, self.most, self.index = rule, most, KeyIndex(1 << 10)
        # Naive Bayes is its sums, and single precision stops counting at 17 million.
        shape = most + 1, 4, outputs
        self._table = np.zeros(shape) if rule.loss == BAYES else aligned_zeros(*shape)
        self._priors = np.zeros((most + 1, outputs), np.float32)
        self._frequencies = np.zeros(most + 1)
        self.fresh: Floats = np.zeros(outputs, np.float32)
        """The prior of a feature when it is taken in."""
        self.size = 0.0
        """That of all the rows together, as `Ngrams` defines it."""

    @property
    def table(self) -> Floats:
        return self._table[: self.index.size + 1]

    @property
    def priors(self) -> Floats:
        return self._priors[: self.index.size + 1]

    @property
    def frequencies(self) -> Floats:
        """The rows, and for a rule with counts those that have each feature."""
        return self._frequencies[: self.index.size + 1]

    def admit(self, keys: Keys) -> None:
        """Take in as many of these new and distinct keys as there is room for."""
        first = self.index.size + 1
        self.index.add(keys[: self.most - self.index.size])
        self.priors[first:] = self.table[first:, VARIANCE] = self.fresh

    def shift(self, amounts: Floats) -> None:
        """Add to every score. Naive Bayes has no weights but its sums, so it stays exact."""
        self.table[0, WEIGHT] += amounts / self.rule.stretch

    def forget_counts(self) -> None:
        self.table[:, POSITIVE:] = self.frequencies[:] = self.size = 0

    def allowed(self, finally_: bool) -> Mask:
        """Which features the recipe's limits keep. A least count can be judged only at the end."""
        rule, rows = self.rule, int(self.frequencies[0])
        totals = self.table[1:, TOTAL].max(axis=1)
        frequencies = self.frequencies[1:] if rule.counted else np.minimum(totals, rows)
        if not (finally_ and rule.counted) and isinstance(rule.limits.min_df, int):
            frequencies = np.maximum(frequencies, rule.limits.min_df)
        kept = rule.limits.keep(frequencies, totals, rows)
        kept[: rule.inherited] = True
        return kept

    def reweigh(self) -> None:
        """Put new priors, from the counts so far, in place of the old, and keep the evidence."""
        allowed, started = self.allowed(False), bool(self.fresh.any())
        for output in range(len(self.fresh)):
            weights, variances, positives, totals = self.table[:, :, output].T.copy()
            own = self.rule.priors(positives[1:], totals[1:], self.frequencies[0], self.size)
            self.fresh[output] = own[-int(_RAREST_SHARE * len(own)) :].mean() if len(own) else 1
            priors = np.append(np.float32(1), np.maximum(own * allowed, _TINY))
            renewed = priors
            if started:
                evidence = np.maximum(1 / variances - 1 / self.priors[:, output], 0)
                renewed = 1 / (evidence + 1 / priors)
                growth = np.minimum(renewed / variances, _MOST_GROWTH)
                self.table[:, WEIGHT, output] = weights * growth
            self.table[:, VARIANCE, output], self.priors[:, output] = renewed, priors
        self.table[1:, WEIGHT][~allowed] = 0

    def merge(self, copies: Iterable["State"]) -> None:
        """Take on what each copy of this state has since learned, by the precision of each."""
        sums = np.zeros(self._table.shape, self._table.dtype)
        frequencies, size, count = np.zeros(self.most + 1), 0.0, 0
        shared = self.index.size
        for copy in copies:
            added = copy.index.keys[shared:]
            self.admit(added[self.index.find(added) < 0])
            numbers = self.index.find(added)
            known = np.flatnonzero(numbers >= 0)
            for own, its in ((slice(shared + 1),) * 2, (1 + numbers[known], 1 + shared + known)):
                for output in range(len(self.fresh)):
                    before, after = self.table[own, :, output], copy.table[its, :, output]
                    change = after - before
                    change[:, WEIGHT] /= after[:, VARIANCE]
                    change[:, VARIANCE] = 1 / after[:, VARIANCE] - 1 / before[:, VARIANCE]
                    sums[own, :, output] += change
                frequencies[own] += copy.frequencies[its] - self.frequencies[own]
            size, count = size + copy.size - self.size, count + 1
            del copy
        table, sums = self.table, sums[: len(self.table)]
        sums[:, VARIANCE] += 1 / table[:, VARIANCE]
        sums[:, WEIGHT] /= sums[:, VARIANCE] + _DAMPING * (count - 1) / table[:, VARIANCE]
        table += sums
        table[:, VARIANCE] = 1 / sums[:, VARIANCE]
        self.frequencies[:] += frequencies[: len(table)]
        self.size += size

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            for array in (self.index.keys, self.fresh, self.size):
                np.save(file, array)
            for name in _SAVED:
                file.write(getattr(self, name).data)

    @classmethod
    def load(cls, path: Path, rule: Rule, most: int) -> "State":
        with path.open("rb") as file:
            keys, fresh, size = (np.load(file) for _ in range(3))
            state = cls(rule, len(fresh), most)
            state.index = KeyIndex(len(keys))
            state.fresh = fresh
            state.size = float(size)
            state.index.add(keys)
            for name in _SAVED:
                file.readinto(getattr(state, name).data)
        return state

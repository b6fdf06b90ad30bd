"""Cuts shuffled rows into folds, so that no row is validated by a model that saw its like."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from textsift.arrays import Array, Integers, Keys, Mask
from textsift.errors import TextsiftError, counted, notify
from textsift.text.index import distinct

_NEWEST_SHARE, _CHOOSING_SHARE = 0.3, 0.3
_LEAST_TRAINING, _LEAST_VALIDATED, _DOMINANT_UNIT = 0.25, 0.05, 0.1
"""Shares of all the rows."""
_GROUPS_PLACED_WITH_CARE = 2000
_SPLIT_PARTS = 10


@dataclass(frozen=True)
class Folds:
    fold_of: Integers
    """The fold that validates each row, or -1 for a row that only trains."""
    training: list[Mask]
    """For each fold, the rows that its model may learn from."""
    choosing: list[int]
    """The folds that a search may spend on its choice: the others can stand for the data."""
    copies: Integers
    """For each row, the number of rows with its text."""

    def __len__(self) -> int:
        return len(self.training)

    def only(self, *folds: int) -> "Folds":
        numbers = np.full(len(self) + 1, -1)
        numbers[list(folds)] = range(len(folds))
        return Folds(
            numbers[self.fold_of], [self.training[fold] for fold in folds], [], self.copies
        )

    @property
    def free(self) -> list[int]:
        """Those that no search chooses on."""
        return [fold for fold in range(len(self)) if fold not in self.choosing]

    @cached_property
    def validated(self) -> Integers:
        return np.flatnonzero(self.fold_of >= 0)


def _deal(units: Integers, strata: Integers, count: int) -> Integers:
    """A fold for each row, keeping units whole and folds alike in their strata.

    Large units go first, each to the fold that most lacks its strata. The rest are dealt round
    the folds, stratum by stratum.
    """
    sizes = np.bincount(units)
    strata = strata - strata.min()
    stratum_of = np.empty(len(sizes), np.intp)
    stratum_of[units] = strata
    fold_of = np.empty(len(sizes), np.intp)
    large = np.flatnonzero(sizes > max(1, len(units) / _GROUPS_PLACED_WITH_CARE))
    large = large[np.argsort(-sizes[large], kind="stable")]
    held = np.zeros((count, int(strata.max()) + 1))
    if len(large):
        by_unit, ends = strata[np.argsort(units, kind="stable")], np.cumsum(sizes)
        for unit in large:
            mix = np.bincount(
                by_unit[ends[unit] - sizes[unit] : ends[unit]], minlength=held.shape[1]
            )
            fold_of[unit] = np.argmin((held * (mix + 1e-6)).sum(axis=1))
            held[fold_of[unit]] += mix
    small = np.delete(np.arange(len(sizes)), large)
    small = small[np.argsort(stratum_of[small].astype(np.uint16), kind="stable")]
    emptiest_first = np.argsort(held.sum(axis=1), kind="stable")
    fold_of[small] = emptiest_first[np.arange(len(small)) % count]
    return fold_of[units]


def _newest(dates: Array, count: int) -> Integers:
    """The newest rows in up to `count` periods, never parting rows that share a date."""
    places = 1 - _NEWEST_SHARE * (1 - np.arange(count) / count)
    ordered = np.sort(dates)
    starts = np.unique(ordered[(places * len(dates)).astype(np.intp)])
    if ordered[0] == ordered[-1]:
        raise TextsiftError("Every row has the same date, so none is newest. Remove --date.")
    if starts[0] == ordered[0]:
        starts[0] = ordered[ordered > ordered[0]][0]
    return np.searchsorted(np.unique(starts), dates, side="right") - 1


def _sharing(units: Integers, rows: Mask) -> Mask:
    touched = np.zeros(len(units), np.bool_)
    touched[units[rows]] = True
    return touched[units]


def _without_starved(fold_of: Integers, training: list[Mask]) -> tuple[Integers, list[Mask]]:
    """A model of a few rows says nothing of the final one, and would miscalibrate it."""
    fed = np.array([rows.mean() >= _LEAST_TRAINING for rows in training])
    kept = np.append(np.where(fed, np.cumsum(fed) - 1, -1), -1)[fold_of]
    if (kept >= 0).mean() < _LEAST_VALIDATED:
        raise TextsiftError(
            "Nearly all rows share one text, group or date, so too few can be held out. "
            "Check --text, --group and --date, or use --model linear --folds 0."
        )
    if lost := np.count_nonzero(kept < 0) - np.count_nonzero(fold_of < 0):
        notify(
            f"Not validated: {counted(int(lost), 'row')} that share a text, group or date with so "
            "many that too few are left to train on."
        )
    return kept, list(compress(training, fed))


def make_folds(
    count: int, strata: Integers, fingerprints: Keys, groups: Integers | None, dates: Array | None
) -> Folds:
    """Up to `count` folds. Rows that share a text or a group never train for each other."""
    units = texts = distinct(fingerprints)[1]
    if groups is not None:
        # A row with no group is a group of its own, together with any copies of its text.
        merged = np.where(groups < 0, groups.max() + 1 + texts, groups)
        units = np.unique(merged, return_inverse=True)[1]
    if dates is None:
        fold_of = _deal(units, strata, min(count, int(units.max()) + 1))
        fold_of = (np.cumsum(np.bincount(fold_of) > 0) - 1)[fold_of]
    else:
        fold_of = _newest(dates, count)
    training = []
    for fold in range(fold_of.max() + 1):
        held_out = fold_of == fold
        rows = ~held_out if dates is None else fold_of < fold
        if groups is not None or dates is not None:
            rows &= ~(_sharing(texts, held_out) | _sharing(units, held_out))
        training.append(rows)
    fold_of, training = _without_starved(fold_of, training)
    sizes = np.bincount(units)
    dominated = set(fold_of[sizes[units] > _DOMINANT_UNIT * len(units)].tolist())
    typical = [fold for fold in range(len(training)) if fold not in dominated]
    choosing = typical[: round(_CHOOSING_SHARE * len(training))]
    copies = np.bincount(texts)
    if (repeated := len(texts) - len(copies)) > _DOMINANT_UNIT * len(texts):
        notify(
            f"{counted(repeated, 'row')} repeat another's text. Copies are held out together, so "
            "the quality shown is that on new texts."
        )
    return Folds(fold_of, training, choosing, copies[texts])


def make_split(
    strata: Integers, fingerprints: Keys, groups: Integers | None, dates: Array | None
) -> Folds:
    """One fold, of about a tenth of the rows."""
    if dates is not None:
        folds = make_folds(round(_NEWEST_SHARE * _SPLIT_PARTS), strata, fingerprints, groups, dates)
        return folds.only(len(folds) - 1)
    folds = make_folds(_SPLIT_PARTS, strata, fingerprints, groups, dates)
    return folds.only(folds.choosing[0] if folds.choosing else 0)

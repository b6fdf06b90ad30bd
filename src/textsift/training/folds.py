"""Cuts shuffled rows into folds, so that no row is validated by a model that saw its like."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys, Mask
from textsift.errors import TextsiftError, counted
from textsift.text.index import distinct

_NEWEST_SHARE = 0.3
_GROUPS_PLACED_WITH_CARE = 2000


@dataclass(frozen=True)
class Folds:
    fold_of: Integers
    """The fold that validates each row, or -1 for a row that only trains."""
    training: list[Mask]
    """For each fold, the rows that its model may learn from."""

    def __len__(self) -> int:
        return len(self.training)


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
    if not any(rows.any() for rows in training):
        kind = "distinct text" if groups is None else "group"
        raise TextsiftError(
            f"With {counted(int(units.max()) + 1, kind)}, no rows can be held out that are unlike "
            "the rest. Check --text, --group and --date, or use --model linear --folds 0."
        )
    return Folds(fold_of, training)

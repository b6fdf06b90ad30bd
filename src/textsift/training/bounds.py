"""Thresholds that hold with 95% confidence, by exact binomial tests on independent rows."""

import math
from typing import Any

import numpy as np

from textsift.arrays import Floats, Mask

RISK = 0.05
_STARTS, _GROWTH = (1, 4, 16), 1.04


def fewest_rows(target: float, risk: float = RISK) -> int:
    """So many must all be right before anything can be promised."""
    return math.ceil(math.log(risk) / math.log(target))


def _chance_of_so_few(mistakes: Any, rows: int, target: float) -> Any:
    from scipy.special import bdtr

    return bdtr(mistakes, rows, 1 - target)


def precise_above(scores: Floats, right: Mask, target: float) -> float | None:
    """A score past which at least `target` of rows are right, or None if none can be shown.

    The search is Learn then Test (Angelopoulos et al. 2021): from each of a few starts, which share
    the risk, it loosens the threshold until a test fails. Which rows are tested never depends on
    `right`.
    """
    order = np.argsort(-scores, kind="stable")
    ranked = np.append(scores[order], -1.0)
    wrong = np.append(0, np.cumsum(~right[order]))
    first = fewest_rows(target, RISK / len(_STARTS))
    starts = [first * factor for factor in _STARTS if first * factor <= len(scores)]
    starts = starts or [len(scores)]
    best = None
    for count in starts:
        while True:
            # Rows that tie with the threshold are not past it.
            past = int(np.searchsorted(-ranked, -ranked[count]))
            if not past or _chance_of_so_few(wrong[past], past, target) > RISK / len(starts):
                break
            best = float(ranked[count]) if best is None else min(best, float(ranked[count]))
            if count == len(scores):
                break
            count = min(math.ceil(count * _GROWTH), len(scores))
    return best


def complete_from(scores: Floats, target: float) -> float | None:
    """A score that at least `target` of positive rows reach. `scores` are some such rows'.

    Misses only grow with the threshold, so the search for it costs no risk.
    """
    allowed = np.count_nonzero(
        _chance_of_so_few(np.arange(len(scores)), len(scores), target) <= RISK
    )
    return float(np.sort(scores)[allowed - 1]) if allowed else None

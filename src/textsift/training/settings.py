"""The options of training, checked before any data is read."""

import math
import re
import time
from dataclasses import dataclass
from numbers import Integral, Real

from textsift.errors import TextsiftError, quoted

DEFAULT_FOLDS = 7
"""With the final model that makes eight, which the linear solver fits in the time of one."""
MOST_FOLDS = 100

_UNITS = {"": 1, "k": 1000, "m": 1000**2, "g": 1000**3, "ki": 1024, "mi": 1024**2, "gi": 1024**3}


@dataclass(frozen=True)
class Settings:
    folds: int
    folds_given: bool
    balance: bool
    calibrate: bool
    metric: str | None
    max_bytes: int | None
    seed: int
    device: str | None


def bytes_in(size: int | str, option: str) -> int:
    match = re.fullmatch(r"(\d{1,15}(?:\.\d*)?|\.\d+) *([kmg]i?)?b?", str(size).strip().lower())
    if not match:
        raise TextsiftError(f"{option} cannot be {quoted(size)}. Give a size such as 500KB or 1MB.")
    return int(float(match[1]) * _UNITS[match[2] or ""])


def check_settings(
    folds: int | None,
    balance: bool,
    calibrate: bool,
    metric: str | None,
    max_size: int | str | None,
    seed: int,
    device: str | None,
) -> Settings:
    folds_given, folds = folds is not None, DEFAULT_FOLDS if folds is None else folds
    if not isinstance(folds, Integral) or not (folds == 0 or 2 <= folds <= MOST_FOLDS):
        raise TextsiftError(
            f"--folds cannot be {quoted(folds)}. Give 2 to {MOST_FOLDS}, or 0 for no validation."
        )
    if not isinstance(seed, Integral) or seed < 0:
        raise TextsiftError(f"--seed cannot be {quoted(seed)}. Give a whole number from 0 up.")
    return Settings(
        folds=int(folds),
        folds_given=folds_given,
        balance=balance,
        calibrate=calibrate and folds > 0,
        metric=metric,
        max_bytes=None if max_size is None else bytes_in(max_size, "--max-size"),
        seed=int(seed),
        device=device,
    )


def deadline_after(time_limit: float | None) -> float:
    if time_limit is None:
        return math.inf
    if not isinstance(time_limit, Real) or not time_limit > 0:
        raise TextsiftError(f"--time-limit cannot be {quoted(time_limit)}. Give some seconds.")
    return time.monotonic() + time_limit

"""Numeric and categorical columns as the inputs of a linear model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textsift.arrays import Array, Floats, Integers, Keys, Mask
from textsift.data.examples import Columns, Inputs
from textsift.errors import listed, notify
from textsift.tasks.base import Scores
from textsift.text.names import FEWEST_TEXTS, Names

_LARGEST_LOGIT = 1e30
_COLLINEAR = 1e-10
_ROWS_AT_ONCE = 4096


def _places(known: Keys, keys: Keys) -> Integers:
    """Where each key is among the sorted `known`, or -1."""
    places = np.searchsorted(known, keys)
    return np.where(np.append(known, np.uint64(1))[places] == keys, places, -1)


@dataclass(frozen=True)
class ColumnWeights:
    centres: Floats
    """For each numeric column, the value that adds nothing, which a blank is taken to have."""
    slopes: Floats
    """[numeric columns, outputs], in the columns' own units."""
    levels: Keys
    level_weights: Floats
    level_names: Names

    def shares(self, columns: Columns) -> Floats:
        """[rows, columns, outputs]: what each number, and then each category, adds."""
        numbers = np.nan_to_num(columns.numbers - self.centres)[..., None] * self.slopes
        levels = np.pad(self.level_weights, ((0, 1), (0, 0)))[_places(self.levels, columns.levels)]
        return np.concatenate([numbers, levels], axis=1)

    def add_to(self, scores: Scores, columns: Columns) -> Scores:
        logits, known = scores.logits.astype(np.float64), scores.known.copy()
        for start in range(0, len(known), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            for share in self.shares(columns[rows]).transpose(1, 0, 2):
                logits[rows] += share
        has_number = ~np.isnan(columns.numbers).all(axis=1)
        has_known_level = (_places(self.levels, columns.levels) >= 0).any(axis=1)
        known |= has_number | has_known_level
        return Scores(np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT).astype(np.float32), known)

    def notify_unknown(self, columns: Columns) -> None:
        given = np.array(list(columns.level_names), np.uint64)
        if unknown := given[_places(self.levels, given) < 0].tolist():
            names = listed((columns.level_names[key] for key in unknown), most=5)
            notify(f"The model never saw the category {names}, which adds nothing to its score.")

    def to_arrays(self) -> dict[str, Array]:
        arrays = {name: part for name, part in vars(self).items() if name != "level_names"}
        return arrays | self.level_names.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], outputs: int) -> Self:
        centres, slopes, levels, weights = (
            arrays[name] for name in ("centres", "slopes", "levels", "level_weights")
        )
        if not (
            centres.ndim == levels.ndim == 1
            and levels.dtype == np.uint64
            and (slopes.shape, weights.shape) == ((len(centres), outputs), (len(levels), outputs))
        ):
            raise ValueError("its weights do not match its columns")
        return cls(centres, slopes, levels, weights, Names.from_arrays(arrays, len(levels)))


class ColumnFeatures:
    """The numbers and then one 0/1 feature for each level, as `matrix`: [rows, features].

    The numbers are turned to uncorrelated features of unit variance, so that no choice of units can
    slow a solver or cost it precision. That leaves the model as it was, provided that each weight
    is penalised in inverse proportion to its entry in `variances`.
    """

    def __init__(self, inputs: Inputs, *, units: str) -> None:
        """`units` is "own", "standard" for equal penalties on equal spreads, or "counts"."""
        from scipy import sparse

        columns = inputs.columns
        assert columns is not None
        numbers, count = columns.numbers, columns.numbers.shape[1]
        given = np.maximum(np.count_nonzero(~np.isnan(numbers), axis=0), 1)
        self._centres = np.nansum(numbers, axis=0) / given * (units != "counts")
        constant = np.fmin.reduce(numbers) == np.fmax.reduce(numbers)
        if units != "counts":  # A mean is rounded, and what it left over would be learned.
            self._centres[constant] = np.fmax.reduce(numbers)[constant]
        numbers = np.nan_to_num(numbers - self._centres)
        self._turn: Floats = np.eye(count)
        variances: Floats = np.ones(count)
        if count and units != "counts":
            self._turn, variances = _whitening(numbers, standard=units == "standard")
        rows, places = np.nonzero(columns.levels)
        self._levels, numbered = np.unique(columns.levels[rows, places], return_inverse=True)
        shape = len(numbers), len(self._levels)
        ones = sparse.csr_array((np.ones(len(rows)), (rows, numbered)), shape)
        turned = sparse.csr_array(np.einsum("ij,jk->ik", numbers, self._turn))
        self.matrix: Any = sparse.hstack([turned, ones], "csr", np.float32)
        self.variances = np.concatenate([variances, np.ones(len(self._levels))])
        sizes = np.bincount(numbered, _first_of_their_kind(inputs)[rows], len(self._levels))
        order = np.argsort(-sizes, kind="stable")
        lines = "".join(columns.level_names[key] + "\n" for key in self._levels[order].tolist())
        self._names = Names.of(order, lines, int(np.count_nonzero(sizes >= FEWEST_TEXTS)))

    def __len__(self) -> int:
        return len(self.variances)

    def weights(self, solved: Floats) -> ColumnWeights:
        """solved: [features, outputs]"""
        count = self._turn.shape[1]
        slopes = np.einsum("jk,ko->jo", self._turn, solved[:count])
        levels = np.ascontiguousarray(solved[count:], np.float32)
        return ColumnWeights(self._centres, slopes, self._levels, levels, self._names)


def _first_of_their_kind(inputs: Inputs) -> Mask:
    """For each row, whether no earlier one has the same text. A blank text is like no other."""
    if inputs.columns is None or not inputs.columns.levels.size:
        return np.ones(len(inputs), np.bool_)
    import polars as pl

    texts = pl.Series(inputs.texts.strings(), dtype=pl.String)
    return (texts.is_first_distinct() | (texts == "")).to_numpy()


def _whitening(centred: Floats, standard: bool) -> tuple[Floats, Floats]:
    """[columns, directions], and the variance along each direction that has any."""
    spreads = np.sqrt(np.square(centred).mean(axis=0))
    spreads[spreads == 0] = 1
    root = np.linalg.qr(centred / spreads / np.sqrt(len(centred)), mode="r")
    # Whether columns are collinear must not depend on their units.
    sizes = np.linalg.svd(root, compute_uv=False)
    rank = np.count_nonzero(sizes > _COLLINEAR)
    units = np.ones_like(spreads) if standard else spreads
    order = np.argsort(-units, kind="stable")  # Largest first keeps the smallest accurate.
    _, sizes, directions = np.linalg.svd((root * units)[:, order], full_matrices=False)
    sizes = np.maximum(sizes[:rank], 1e-150)
    turn = directions[:rank, np.argsort(order)].T / sizes * (units / spreads)[:, None]
    return turn, sizes**2

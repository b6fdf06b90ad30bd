"""From the counts of each part of a corpus to one SciPy matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from sklearn import get_config

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.runtime.jit import kernel
from textsift.runtime.workers import Workers
from textsift.text.counts import Counts
from textsift.text.texts import cut

_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 8, 1 << 19, 1 << 23
_NORMS = {None: 0, "l1": 1, "l2": 2}


@kernel
def _tally(columns: Integers, rows: Integers) -> None:
    for column in columns:
        rows[np.uint64(column)] += 1


def rows_with(columns: Sequence[Integers], width: int) -> Integers:
    """Each column's document frequency. `np.bincount` would first copy the columns to 64 bits."""
    rows = np.zeros(width, np.int64)
    for part in columns:
        _tally(part, rows)
    return rows


def keep_columns(part: Counts, kept: Mask, places: Integers) -> Counts:
    cells = np.flatnonzero(kept.take(part.columns))
    columns = places.take(part.columns.take(cells))
    return Counts(np.searchsorted(cells, part.bounds), columns, part.counts.take(cells))


def stack(
    parts: Sequence[Counts], width: int, binary: bool, dtype: DTypeLike, workers: Workers
) -> Any:
    starts = np.cumsum([0, *(len(part.columns) for part in parts)])
    index = np.int32 if starts[-1] < 1 << 31 else np.int64
    columns, values = np.empty(starts[-1], index), np.empty(starts[-1], dtype)

    def place(number: int) -> Integers:
        part, cells = parts[number], slice(starts[number], starts[number + 1])
        columns[cells], values[cells] = part.columns, 1 if binary else part.counts
        return part.bounds[1:] + starts[number]

    bounds = np.concatenate([[0], *workers.map(place, range(len(parts)))], dtype=index)
    kind = sparse.csr_array if get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix
    return kind((values, columns, bounds), shape=(len(bounds) - 1, width))


@kernel
def _weigh(
    bounds: Integers, columns: Integers, values: Array, sublinear: bool, idf: Floats, norm: int
) -> None:
    """`idf` may be empty. `norm` is the power that the length of a row is measured in, or 0."""
    for row in range(len(bounds) - 1):
        cells, held = values[bounds[row] : bounds[row + 1]], columns[bounds[row] :]
        length = 0.0
        for at in range(len(cells)):
            if sublinear and cells[at] > 1:
                cells[at] = np.log(cells[at]) + 1
            if len(idf):
                cells[at] *= idf[np.uint64(held[at])]
            length += cells[at] * cells[at] if norm == 2 else abs(cells[at])
        if norm and length:
            length = np.sqrt(length) if norm == 2 else length
            for at in range(len(cells)):
                cells[at] /= length


def weigh(matrix: Any, idf: Floats, sublinear: bool, norm: str | None) -> None:
    """Turn a matrix of counts into TF-IDF, in place."""

    def weigh_rows(rows: slice) -> None:
        bounds = matrix.indptr[rows.start : rows.stop + 1]
        _weigh(bounds, matrix.indices, matrix.data, sublinear, idf, _NORMS[norm])

    if matrix.nnz <= _SMALLEST_PIECE:
        weigh_rows(slice(0, matrix.shape[0]))
    else:
        lengths = np.diff(matrix.indptr)
        Workers().map(weigh_rows, cut(lengths, _PIECES, _SMALLEST_PIECE, _LARGEST_PIECE))

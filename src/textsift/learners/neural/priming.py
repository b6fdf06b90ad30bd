"""Embeddings to start from. A rare word gets too few steps to be learned from noise."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from textsift.arrays import Floats, Integers
from textsift.learners.vectors import unit_length
from textsift.tasks.base import Targets

_WINDOW, _MOST_TOKENS, _FEWEST_TOKENS = 4, 3_000_000, 100_000
_CONTEXT_SPREAD, _LABEL_LENGTH, _IMAGINED_ROWS = 0.15, 0.3, 10


def from_contexts(ids: Integers, rows: Integers, words: int, size: int) -> Floats:
    """The main axes of each word's positive PMI with its neighbours (Levy and Goldberg 2014)."""
    if len(ids) < _FEWEST_TOKENS or words < 2 * size:
        return np.zeros((words, size), np.float32)
    ids = ids[:_MOST_TOKENS]
    rows = rows[:_MOST_TOKENS]
    counts = sparse.csr_array((words, words), dtype=np.float32)
    for gap in range(1, _WINDOW + 1):
        near = np.flatnonzero((rows[:-gap] == rows[gap:]) & (ids[:-gap] != ids[gap:]))
        counts += sparse.csr_array(
            (np.full(len(near), gap**-0.5, np.float32), (ids[near], ids[near + gap])), counts.shape
        )
    counts = (counts + counts.T).tocoo()
    totals = counts.sum(axis=1)
    lift = counts.data * (totals**0.75).sum() / totals[counts.row] / totals[counts.col] ** 0.75
    counts.data = np.log(lift).clip(0)
    axes, sizes, _ = randomized_svd(counts.tocsr(), size, n_iter=2, random_state=0)
    values = unit_length(axes * np.sqrt(sizes))
    values -= values.mean(axis=0)
    return values * (_CONTEXT_SPREAD / (values.std() + 1e-12))


def from_labels(ids: Integers, rows: Integers, words: int, size: int, targets: Targets) -> Floats:
    """How far each word's rows differ from all rows, along a random direction for each output."""
    present = sparse.csr_array(
        (np.ones(len(ids), np.float32), (ids, rows)), (words, len(targets.weights))
    )
    present.data[:] = 1
    directions = unit_length(np.random.default_rng(0).normal(size=(targets.outputs, size)))
    leanings = np.empty((words, targets.outputs), np.float32)
    for output in range(targets.outputs):
        column = targets.column(output)
        if targets.classes:
            yes, no = (present @ (targets.weights * side) for side in (column > 0, column < 0))
            rate = (np.count_nonzero(column > 0) + 0.5) / (np.count_nonzero(column) + 1)
            if rate > 0.5:
                yes, no, rate = no, yes, 1 - rate
            imagined = _IMAGINED_ROWS * np.sqrt(rate)
            leanings[:, output] = np.log((yes + imagined) / ((yes + no) * rate + imagined))
        else:
            leanings[:, output] = present @ column / (present.sum(axis=1) + _IMAGINED_ROWS)
    return leanings @ directions * _LABEL_LENGTH

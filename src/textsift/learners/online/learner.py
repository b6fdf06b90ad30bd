"""Runs rows through a state: they are read side by side, and learned from in order."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from textsift.arrays import Floats, Keys, Mask
from textsift.learners.online.reading import Reading, Sightings
from textsift.learners.online.state import State
from textsift.learners.online.steps import sweep
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.tasks.base import Targets
from textsift.text.counts import count_rows
from textsift.text.index import KeyIndex, Numbering
from textsift.text.matrix import Matrix
from textsift.text.texts import Texts, cut

_PIECE = 1 << 18
_BYTES_PER_CELL = 8


def inverse_frequencies(state: State) -> Floats:
    rows, frequencies = state.frequencies[0], state.frequencies[1:]
    return (np.log((rows + 1) / (frequencies + 1)) + 1).astype(np.float32)


@dataclass(frozen=True)
class Sizes:
    """In bytes."""

    step: int
    """Of the texts that are read before any is learned from."""
    sightings: int


class OnlineLearner:
    def __init__(self, state: State, sizes: Sizes, counting: bool, workers: Workers) -> None:
        """Without `counting` it is quicker, but the state cannot be reweighed afterwards."""
        self._counting = counting or state.rule.counted or state.rule.limits.bounded
        self.state, self._sizes, self._workers = state, sizes, workers.quietly()
        self._sightings = Sightings(sizes.sightings, state.rule.sightings)
        self._scratch, self._ones = Scratch(), np.ones(0, np.float32)
        self._waiting: list[tuple[Matrix, Targets, Mask]] = []

    def _read(self, texts: Texts, rows: slice) -> Reading:
        rule, index = self.state.rule, self.state.index
        return Reading.of(texts[rows], rule.ngrams, rule.with_terms, index, self._scratch)

    def _pieces(self, texts: Texts) -> list[slice]:
        return cut(texts.lengths + _BYTES_PER_CELL * (len(self.state.fresh) - 1), 1, _PIECE, _PIECE)

    def fingerprints(self, texts: Texts) -> Keys:
        found = self._workers.map(
            lambda rows: self._read(texts, rows).fingerprints, self._pieces(texts)
        )
        return np.concatenate(found)

    def learn(
        self, texts: Texts, targets: Callable[[slice], Targets], wanted: Mask, held: Numbering
    ) -> Mask:
        """From the wanted rows whose fingerprints are not `held`. Returns which those were.

        The last of them are learned from during the next call, or by `finish`.
        """
        wanted = wanted.copy()
        pieces = self._pieces(texts)
        count = max(self._sizes.step // _PIECE, 1)
        for step in (pieces[at : at + count] for at in range(0, len(pieces), count)):
            # Reading needs only the index, and learning only the table, so they can overlap.
            jobs: list[Callable[[], Any]] = [self.finish]
            jobs += [partial(self._read, texts, rows) for rows in step]
            readings = self._workers.map(operator.call, jobs)[1:]
            for rows, reading in zip(step, readings, strict=True):
                wanted[rows] &= held.find(reading.fingerprints) < 0
            matrices = self._matrices(readings, [wanted[rows] for rows in step])
            self._waiting = [
                (matrix, targets(rows), wanted[rows])
                for rows, matrix in zip(step, matrices, strict=True)
            ]
        return wanted

    def finish(self) -> None:
        waiting, self._waiting = self._waiting, []
        for matrix, targets, wanted in waiting:
            self._workers.check()
            self._sweep(matrix, targets, wanted)

    def _matrices(self, readings: list[Reading], wanted: list[Mask]) -> list[Matrix]:
        state, first = self.state, self.state.index.size
        newcomers = KeyIndex(1 << 10)
        if first < state.most:
            for reading in readings:
                newcomers.add(self._sightings.ripe(reading.unknown))
            state.admit(newcomers.keys)
            if first + newcomers.size > state.index.size:
                newcomers = KeyIndex(state.index.size - first)
                newcomers.add(state.index.keys[first:])

        def matrix(number: int) -> Matrix:
            reading = readings[number]
            bounds, features = reading.resolved(newcomers, first, wanted[number])
            if not state.rule.counted:
                scales = 1 / np.sqrt(np.maximum(reading.sizes, 1), dtype=np.float32)
                return Matrix(bounds, features, self._ones, scales)
            found = count_rows(bounds, features, state.most, self._scratch)
            counts = (
                found.counts if state.rule.weighting in ("counts", "tfidf") else found.counts > 0
            )
            ones = np.ones(len(bounds) - 1, np.float32)
            return Matrix(found.bounds, found.columns, counts.astype(np.float32), ones)

        longest = max(len(reading.numbers) for reading in readings)
        if len(self._ones) < longest:
            self._ones = np.ones(2 * longest, np.float32)
        matrices = self._workers.map(matrix, range(len(readings)))
        for reading, rows, own in zip(readings, wanted, matrices, strict=True):
            state.frequencies[0] += np.count_nonzero(rows)
            state.size += reading.sizes[rows].sum()
            if state.rule.counted:
                np.add.at(state.frequencies[1:], own.features, 1.0)
        if state.rule.weighting == "tfidf":
            weights = inverse_frequencies(state)
            self._workers.map(lambda own: _to_unit_length(own, weights), matrices)
        return matrices

    def _sweep(self, matrix: Matrix, targets: Targets, wanted: Mask) -> None:
        table, rule, outputs = self.state.table, self.state.rule, targets.outputs
        goals = targets.matrix()
        if targets.classes:
            goals[goals == 0] = np.nan
        weights = targets.weights * wanted
        work = np.empty((6, outputs), table.dtype)
        several = None if outputs == 1 else outputs
        sweep(
            *matrix.arrays,
            goals,
            weights,
            rule.loss,
            rule.cost,
            self._counting,
            several,
            table.ravel(),
            work,
        )


def _to_unit_length(matrix: Matrix, weights: Floats) -> None:
    values, lengths = matrix.values, np.diff(matrix.bounds)
    values *= weights.take(matrix.features)
    squares = np.add.reduceat(np.append(np.square(values), np.float32(0)), matrix.bounds[:-1])
    values /= np.repeat(np.sqrt(squares), lengths)

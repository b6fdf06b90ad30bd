"""One CRF in training, an epoch at a time."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Floats, Integers, Mask, bounds_of, runs
from textsift.learners.crf.descent import DROPOUT_STEPS, Lesson, Parameters, sweep
from textsift.learners.crf.extraction import Extractor
from textsift.learners.crf.lattice import Lattice, marginals
from textsift.learners.crf.templates import USUAL, Templates
from textsift.learners.vectors import WordVectors
from textsift.runtime.jit import kernel
from textsift.runtime.workers import Workers
from textsift.text.forms import Forms

_MARGIN, _FIRST_SQUARE = 2.5, 0.03
_LONGEST_RUN = 200
"""Longer sentences are learned in parts, so that each update stays small."""
_TOKENS_TIMES_TAGS_BETWEEN_CHECKS = 1 << 22
_LATE_EPOCHS_COUNT = 3.0


@dataclass(frozen=True)
class Sentences:
    forms: Forms
    bounds: Integers
    gold: Integers
    costs: Floats

    def __getitem__(self, rows: Mask) -> "Sentences":
        lengths = np.diff(self.bounds)[rows]
        tokens = runs(self.bounds[:-1][rows], lengths)
        return Sentences(
            self.forms.only(tokens), bounds_of(lengths), self.gold[tokens], self.costs[tokens]
        )


@kernel
def _move_towards(mean: Floats, weights: Floats, share: np.float32) -> None:
    for at in range(len(mean)):
        mean[at] += (weights[at] - mean[at]) * share


class Run:
    def __init__(self, train: Sentences, tags: int, vectors: WordVectors | None, seed: int) -> None:
        self.train = train
        self._tags = tags
        self._random = np.random.default_rng(seed)
        self.extractor, self._features = Extractor.learn(
            Templates(USUAL), train.forms, train.bounds, train.gold, tags, vectors
        )
        shape = self.extractor.shape
        sparse, dense = (
            np.zeros((3, size), np.float32)
            for size in (shape.size(len(self.extractor.keys)), shape.dense)
        )
        self._parameters = Parameters(*sparse[:2]), Parameters(*dense[:2])
        self.means: tuple[Floats, Floats] = sparse[2], dense[2]
        """Of the weights after each epoch, with later ones counting more."""
        self._rest = np.zeros(len(train.gold), np.uint8)
        self.epochs = 0
        parts = -(-np.diff(train.bounds) // _LONGEST_RUN)
        self._starts = np.repeat(train.bounds[:-1], parts) + _LONGEST_RUN * runs(0 * parts, parts)
        self._ends = np.append(self._starts[1:], train.bounds[-1])

    def advance(self, dropout: float, learning_rate: float, workers: Workers) -> None:
        lattice, train = Lattice.sized(_LONGEST_RUN, self._tags), self.train
        slopes = np.empty(lattice.potentials.shape[1] ** 2, np.float32)
        rate = np.array([learning_rate, _FIRST_SQUARE], np.float32)
        dropped = round(dropout * DROPOUT_STEPS)
        seed = self._random.integers(1 << 63, dtype=np.uint64)
        lesson = Lesson(
            train.gold, train.costs, self._rest, self._tags, dropped, _MARGIN, rate, seed
        )
        pieces = len(train.gold) * self._tags // _TOKENS_TIMES_TAGS_BETWEEN_CHECKS + 1
        for order in np.array_split(self._random.permutation(len(self._starts)), pieces):
            workers.check()
            sweep(
                self._features,
                self._starts[order],
                self._ends[order],
                lesson,
                *self._parameters,
                lattice,
                slopes,
            )
        self.epochs += 1
        share = np.float32(_LATE_EPOCHS_COUNT / (self.epochs + _LATE_EPOCHS_COUNT - 1))
        for mean, parameters in zip(self.means, self._parameters, strict=True):
            _move_towards(mean, parameters.weights, share)


class Watch:
    """A run's quality, epoch by epoch, on sentences that it does not learn from."""

    def __init__(self, run: Run, sentences: Sentences) -> None:
        self._run, self._sentences = run, sentences
        self._features = run.extractor.features(sentences.forms, sentences.bounds)
        self.history: list[dict[str, float]] = []

    def measure(self) -> float:
        """The chance of drawing a wrong tag, which is smoother than the share of mistakes."""
        run, gold, costs = self._run, self._sentences.gold, self._sentences.costs
        tags = run.extractor.shape.tags
        logits = marginals(
            self._features, self._sentences.bounds, run.means[0], 1.0, run.means[1], tags
        )
        right = np.where(gold < tags, logits[np.arange(len(gold)), gold % tags], logits.min())
        loss, accuracy, chance = (
            float(np.average(part, weights=costs))
            for part in (-right, logits.argmax(axis=1) == gold, np.exp(right))
        )
        self.history.append(
            {"epoch": run.epochs, "validation_loss": round(loss, 5), "accuracy": round(accuracy, 5)}
        )
        return 1 - (chance + accuracy) / 2

"""Fits a CRF for each trial, and stops each when held-out sentences gain no more."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textsift.arrays import Keys, Mask
from textsift.data.examples import Inputs
from textsift.learners.crf.export import export
from textsift.learners.crf.extraction import condensed
from textsift.learners.crf.run import Run, Sentences, Watch
from textsift.learners.options import number, option, whole
from textsift.learners.protocol import Material, Outcome, Trial
from textsift.learners.seen import SeenWords
from textsift.learners.stopping import Patience, set_aside
from textsift.learners.vectors import VectorOptions, WordVectors, coverage
from textsift.runtime.workers import Workers
from textsift.tasks.base import Targets
from textsift.text.cleaning import Cleaning
from textsift.text.forms import Forms

_FEWEST_EPOCHS = 8
_LEAST_GAIN = 0.01
"""A share of the error."""


@dataclass(frozen=True)
class CrfOptions(VectorOptions):
    epochs: int = option(30, "The most passes over the data", whole(1, 1000))
    patience: int = option(
        2, "Epochs without a gain before it stops; 0 runs them all", whole(0, 1000)
    )
    dropout: float = option(0.25, "The share of features left out of each step", number(0, 0.9))
    learning_rate: float = option(0.1, "AdaGrad's step", number(1e-4, 2))

    cleaning = Cleaning()

    @property
    def reading(self) -> tuple[object, ...]:
        return "crf", self.vectors, self.limit


def _sentences(inputs: Inputs, targets: Targets) -> Sentences:
    assert inputs.bounds is not None
    assert targets.right is not None
    return Sentences(
        Forms.of(inputs.texts), inputs.bounds, targets.right.astype(np.int32), targets.weights
    )


class CrfLearner:
    def __init__(self, material: Material, variants: Sequence[CrfOptions]) -> None:
        self._material, self._variants = material, list(variants)
        self._all = _sentences(material.inputs, material.targets)
        self._dev = material.dev and _sentences(*material.dev)
        self.fingerprints: Keys = self._all.forms.fingerprints(self._all.bounds)
        self._vectors, self._record = None, {}
        if path := variants[0].vectors:
            keys, folded, values = WordVectors.read(path, variants[0].limit)
            self._vectors = WordVectors.rounded(keys, folded, condensed(values))
            forms = self._all.forms
            places = self._vectors.find_words(forms.words)
            self._record = coverage(
                len(values), values.shape[1], places, np.bincount(forms.numbers)
            )

    def recipes(self) -> list[CrfOptions]:
        return self._variants

    def neighbours(self, recipe: CrfOptions, outputs: int) -> list[CrfOptions]:
        return [recipe]

    def describe(self, recipe: CrfOptions) -> dict[str, Any]:
        options = asdict(recipe)
        path, limit = options.pop("vectors"), options.pop("limit")
        return options | ({"vectors": os.path.basename(path), "limit": limit} if path else {})

    def _train(
        self, recipe: CrfOptions, rows: list[Mask], workers: Workers
    ) -> tuple[list[Run], Watch | None]:
        """A run for each of `rows`, in step. The first tells all of them when to stop."""
        material, watched = self._material, self._dev
        if watched is None and recipe.patience:
            aside = set_aside(rows[0], self.fingerprints)
            if aside.any():
                watched, rows = self._all[aside], [rows[0] & ~aside, *rows[1:]]

        def begin(train: Mask) -> tuple[Run, Watch | None]:
            run = Run(self._all[train], material.targets.outputs, self._vectors, material.seed)
            return run, Watch(run, watched) if watched and train is rows[0] else None

        started = workers.quietly().map(begin, rows)
        patience = Patience(recipe.patience, _LEAST_GAIN)

        def advance(pair: tuple[Run, Watch | None]) -> None:
            run, watch = pair
            run.advance(recipe.dropout, recipe.learning_rate, workers)
            if watch:
                patience.note(watch.measure())

        for epoch in range(1, recipe.epochs + 1):
            workers.quietly().map(advance, started)
            workers.report(epoch / recipe.epochs)
            if patience.is_over and epoch >= _FEWEST_EPOCHS:
                break
        return [run for run, _ in started], started[0][1]

    def fit(
        self, targets: Targets, trials: Sequence[Trial], max_bytes: int | None
    ) -> list[Outcome]:
        """A kept model learns from all its rows, in step with one that has some to spare."""
        workers, inputs = self._material.workers, self._material.inputs
        groups = [[trial] for trial in trials]
        if len(trials) > 1 and trials[-1].keep:
            groups = [[trials[0], trials[-1]], *groups[1:-1]]

        def fit_group(group: list[Trial]) -> list[Outcome]:
            threads = workers if len(groups) == 1 else workers.alone()
            recipe = group[0].recipes[0]
            pilots = [group[0].train] * (group[0].keep and not self._dev and recipe.patience > 0)
            rows = [*pilots, *(trial.train.copy() for trial in group)]
            runs, watch = self._train(recipe, rows, threads)

            def finish(pair: tuple[Trial, Run]) -> Outcome:
                trial, run = pair
                seen = SeenWords.of(run.train.forms, run.train.bounds)
                scorer = export(run.extractor, *run.means, seen, max_bytes)
                record = {
                    **self._record,
                    "epochs": run.epochs,
                    "history": watch.history if watch else [],
                }
                return Outcome(
                    scorer.score(inputs[trial.validate]), scorer if trial.keep else None, record
                )

            return threads.quietly().map(finish, list(zip(group, runs[len(pilots) :], strict=True)))

        (first, *last), *others = workers.map(fit_group, groups)
        return [first, *(outcome for (outcome,) in others), *last]

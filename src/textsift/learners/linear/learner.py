"""The linear learner: runs trials as lanes of the solver."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from textsift.arrays import Floats, Integers, Keys
from textsift.errors import TextsiftError, notify
from textsift.learners.linear.blocks import Solution, Variant, solve_variants
from textsift.learners.linear.corpus import Corpus
from textsift.learners.linear.export import export
from textsift.learners.linear.recipes import (
    LinearOptions,
    Profile,
    Recipe,
    choose_features,
    default_recipe,
    neighbours,
)
from textsift.learners.protocol import Outcome, Trial
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores, Targets
from textsift.text.texts import Texts

_MOST_FEATURES, _MOST_WEIGHTS = 1 << 23, 1 << 27
_ROUGH_TOLERANCE, _TOLERANCE, _FINE_TOLERANCE = 0.2, 0.1, 0.04
_SMALL_CORPUS = 2_000_000
"""Below this many bytes, the last tenth of a point is worth the extra epochs."""
_LOG_ODDS_PER_MARGIN = 4.0
"""About what calibration finds, so that a model without it still gives usable probabilities."""
_KEY_BYTES = 8


class LinearLearner:
    def __init__(
        self, texts: Texts, targets: Targets, options: LinearOptions, seed: int, workers: Workers
    ) -> None:
        self._texts, self._seed, self._workers = texts, seed, workers
        profile = Profile.of(texts, targets)
        self._tolerance = _FINE_TOLERANCE if profile.size < _SMALL_CORPUS else _TOLERANCE
        self._candidates = neighbours(default_recipe(profile, options), targets.outputs)
        ngrams, self._min_df = choose_features(profile, options)
        limit = min(_MOST_FEATURES, _MOST_WEIGHTS // targets.outputs) // 2
        self._corpus = Corpus(texts, ngrams, self._min_df, limit, workers)
        self._vocabulary = self._corpus.vocabulary
        if not len(self._vocabulary.keys):
            raise TextsiftError(
                f"No word or part of one occurs in {self._min_df} or more texts, so there is "
                "nothing to learn from. Check --text, or use --model linear --set min_df=1."
            )
        if self._vocabulary.term_count == limit:
            notify(f"Kept the {limit:,} commonest words and phrases, to bound the model's size.")

    @property
    def fingerprints(self) -> Keys:
        return self._corpus.fingerprints

    def candidates(self) -> list[Recipe]:
        return self._candidates

    def describe(self, recipe: Recipe) -> dict[str, Any]:
        ngrams = self._vocabulary.ngrams
        chars = list(ngrams.characters) if recipe.char_weight else []
        features = {"ngrams": ngrams.words, "pairs": ngrams.pairs, "chars": chars}
        return {**asdict(recipe), **features, "min_df": self._min_df}

    def fit(
        self, targets: Targets, trials: Sequence[Trial], max_bytes: int | None
    ) -> list[Outcome]:
        shrink = max_bytes is not None
        kept: Sequence[Integers | None] = [None] * len(trials)
        if max_bytes is not None:
            kept = self._strongest(targets, trials, max_bytes // (_KEY_BYTES + targets.outputs))
        fits = [
            _Fit(trial, targets, self._all_features(trial) if chosen is None else chosen, shrink)
            if trial.keep or shrink
            else _Fit(trial, targets, np.empty(0, np.intp), shrink)
            for trial, chosen in zip(trials, kept, strict=True)
        ]
        self._solve(targets, trials, kept, lambda number, solution: fits[number].add(solution))
        return self._workers.map(lambda fit: self._outcome(fit, shrink), fits)

    def _all_features(self, trial: Trial) -> Integers:
        spelled = any(recipe.char_weight for recipe in trial.recipes)
        return np.arange(len(self._vocabulary.keys) if spelled else self._vocabulary.term_count)

    def _solve(
        self,
        targets: Targets,
        trials: Sequence[Trial],
        allowed: Sequence[Integers | None],
        handle: Callable[[int, Solution], None],
    ) -> None:
        """Folds of one recipe go side by side: they update the same rows, and skip the same."""
        variants, owners = [], []
        for position in range(max(len(trial.recipes) for trial in trials)):
            for number, trial in enumerate(trials):
                for recipe in trial.recipes[position : position + 1]:
                    variants.append(Variant(recipe, trial.train, trial.validate, allowed[number]))
                    owners.append(number)
        solve_variants(
            self._corpus,
            targets,
            variants,
            _ROUGH_TOLERANCE if all(trial.rough for trial in trials) else self._tolerance,
            self._seed,
            self._workers,
            lambda solution: handle(owners[solution.variant], solution),
        )

    def _strongest(self, targets: Targets, trials: Sequence[Trial], count: int) -> list[Integers]:
        """For each trial, the features that move its scores most when it may use them all."""
        strengths = np.zeros((len(trials), len(self._vocabulary.keys)), np.float32)

        def note(number: int, solution: Solution) -> None:
            row = strengths[number, : len(solution.weights)]
            np.maximum(row, np.square(solution.weights) * np.sqrt(solution.totals), out=row)

        self._solve(targets, trials, [None] * len(trials), note)
        return [
            np.sort(np.argsort(-row, kind="stable")[: min(count, np.count_nonzero(row))])
            for row in strengths
        ]

    def _outcome(self, fit: "_Fit", shrink: bool) -> Outcome:
        validate = fit.trial.validate
        known = np.asarray(fit.products.any(axis=0))
        scores = Scores(np.ascontiguousarray(fit.products.T) + fit.bias, known)
        if not (fit.trial.keep or shrink):
            return Outcome(scores, None)
        scorer = export(self._vocabulary, fit.features, fit.weights, fit.bias, coarse=shrink)
        if shrink:
            scores = scorer.score(self._texts[validate])
        return Outcome(scores, scorer if fit.trial.keep else None)


class _Fit:
    """The mean over a trial's recipes. With at most two, the order of adding cannot matter."""

    def __init__(self, trial: Trial, targets: Targets, features: Integers, chosen: bool) -> None:
        self.trial, self.features, self._chosen = trial, features, chosen
        scale = _LOG_ODDS_PER_MARGIN if targets.classes else 1.0
        self._share = np.float32(scale / len(trial.recipes))
        self.products: Floats = np.zeros((targets.outputs, trial.validate.sum()), np.float32)
        self.weights: Floats = np.zeros((targets.outputs, len(features)), np.float32)
        self.bias: Floats = np.zeros(targets.outputs, np.float32)

    def add(self, solution: Solution) -> None:
        # A recipe without characters has weights for only the first of the features.
        count = int(np.searchsorted(self.features, len(solution.weights)))
        weights = solution.weights[self.features[:count] if self._chosen else slice(count)]
        self.weights[solution.output, :count] += self._share * weights
        self.products[solution.output] += self._share * solution.products
        self.bias[solution.output] += self._share * np.float32(solution.bias)

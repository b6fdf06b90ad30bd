"""The linear learner: runs trials as lanes of the solver."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from textsift.arrays import Floats, Integers, Keys
from textsift.errors import notify
from textsift.learners.additive import AdditiveScorer, names_to_keep, room_for_features
from textsift.learners.columns import ColumnFeatures
from textsift.learners.linear.blocks import Solution, Variant, solve_variants
from textsift.learners.linear.corpus import Corpus
from textsift.learners.linear.export import export
from textsift.learners.linear.recipes import (
    LinearOptions,
    Recipe,
    choose_features,
    default_recipe,
    neighbours,
)
from textsift.learners.profile import Profile
from textsift.learners.protocol import LOG_ODDS_PER_MARGIN, Material, Outcome, Trial
from textsift.tasks.base import Scores, Targets
from textsift.text.names import Names

_MOST_FEATURES, _MOST_WEIGHTS = 1 << 23, 1 << 27
_ROUGH_TOLERANCE, _TOLERANCE, _FINE_TOLERANCE = 0.2, 0.1, 0.04
_SMALL_CORPUS = 2_000_000
"""Below this many bytes, the last tenth of a point is worth the extra epochs."""
_NAMING_BYTES = 2_000_000
_KEY_BYTES = 8


class LinearLearner:
    def __init__(self, material: Material, variants: Sequence[LinearOptions]) -> None:
        inputs = material.inputs
        targets = material.targets
        workers = material.workers
        whole = material.whole
        self._inputs, self._seed, self._workers = inputs, material.seed, workers
        profile = Profile.of(inputs.texts, targets)
        profile = replace(profile, size=whole.size) if whole else profile
        # Folded weights are quicker to go on from, but no longer share what a spelling teaches.
        self._fold = not whole or profile.vast
        self._tolerance = _FINE_TOLERANCE if profile.size < _SMALL_CORPUS else _TOLERANCE
        self._recipes = [default_recipe(profile, options) for options in variants]
        min_df = min(recipe.limits.surely_needs(len(inputs)) for recipe in self._recipes)
        limit = min(_MOST_FEATURES, _MOST_WEIGHTS // targets.outputs) // 2
        limit = min(limit, whole.most_features // 2) if whole else limit
        columns = ColumnFeatures(inputs, units="standard") if inputs.columns else None
        ngrams = choose_features(profile, variants[0])
        self._corpus = Corpus(inputs.texts, columns, ngrams, min_df, limit, workers)
        self._vocabulary = self._corpus.vocabulary
        if not len(self._vocabulary.keys):
            raise self._recipes[0].limits.leave_nothing(len(inputs))
        if self._vocabulary.term_count == limit and not whole:
            notify(f"Kept the {limit:,} commonest words and phrases, to bound the model's size.")

    @property
    def fingerprints(self) -> Keys:
        return self._corpus.fingerprints

    def recipes(self) -> list[Recipe]:
        return self._recipes

    def neighbours(self, recipe: Recipe, outputs: int) -> list[Recipe]:
        spelled = bool(self._vocabulary.ngrams.characters)
        return [own for own in neighbours(recipe, outputs) if spelled or not own.char_weight]

    def describe(self, recipe: Recipe) -> dict[str, Any]:
        ngrams = self._vocabulary.ngrams
        chars = list(ngrams.characters) if recipe.char_weight else []
        own = {name: getattr(recipe, name) for name in ("weighting", "C", "char_weight")}
        features = {"ngrams": ngrams.words, "pairs": ngrams.pairs, "chars": chars}
        features |= {} if ngrams.punctuation else {"punctuation": False}
        return {**own, **features, **recipe.limits.describe()}

    def fit(
        self, targets: Targets, trials: Sequence[Trial], max_bytes: int | None
    ) -> list[Outcome]:
        shrink = max_bytes is not None
        kept: Sequence[Integers | None] = [None] * len(trials)
        if max_bytes is not None:
            columns, outputs = len(self._corpus.columns or ()), targets.outputs
            room = room_for_features(max_bytes, _KEY_BYTES + outputs, outputs, columns)
            kept = self._strongest(targets, trials, room + columns)
        fits = [
            _Fit(trial, targets, self._all_features(trial) if chosen is None else chosen, shrink)
            if trial.keep or shrink
            else _Fit(trial, targets, np.empty(0, np.intp), shrink)
            for trial, chosen in zip(trials, kept, strict=True)
        ]
        self._solve(targets, trials, kept, lambda number, solution: fits[number].add(solution))
        deciding = [fit for fit in fits if fit.trial.keep] or fits
        if not (trials[0].rough or any(fit.learned for fit in deciding)):
            raise trials[0].recipes[0].limits.leave_nothing(len(self._inputs))
        return self._workers.map(lambda fit: self._outcome(fit, max_bytes), fits)

    def _all_features(self, trial: Trial) -> Integers:
        return np.arange(self._corpus.width(any(recipe.char_weight for recipe in trial.recipes)))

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
        strengths = np.zeros((len(trials), self._corpus.width(with_characters=True)), np.float32)

        def note(number: int, solution: Solution) -> None:
            row = strengths[number, : len(solution.weights)]
            np.maximum(row, np.square(solution.weights) * np.sqrt(solution.totals), out=row)

        self._solve(targets, trials, [None] * len(trials), note)
        strengths[:, len(self._vocabulary.keys) :] = np.inf
        return [
            np.sort(np.argsort(-row, kind="stable")[: min(count, np.count_nonzero(row))])
            for row in strengths
        ]

    def _outcome(self, fit: "_Fit", max_bytes: int | None) -> Outcome:
        trial, shrink = fit.trial, max_bytes is not None
        known = np.asarray(fit.products.any(axis=0))
        scores = Scores(np.ascontiguousarray(fit.products.T) + fit.bias, known)
        if not (trial.keep or shrink):
            return Outcome(scores, None)
        count = np.searchsorted(fit.features, len(self._vocabulary.keys))
        features, weights = fit.features[:count], fit.weights[:, :count]
        if not (used := fit.used[:count]).all():
            features, weights = features[used], weights[:, used]
        columns = self._corpus.columns
        scorer = AdditiveScorer(
            export(self._vocabulary, features, weights, fit.bias, coarse=shrink, fold=self._fold),
            None if columns is None else columns.weights(fit.weights[:, count:].T),
            self._names(features, trial.recipes[0].explicit, max_bytes)
            if trial.keep
            else Names.of(features[:0], "", 0),
        )
        if shrink:
            scores = scorer.score(self._inputs[trial.validate])
        return Outcome(scores, scorer if trial.keep else None)

    def _names(self, features: Integers, explicit: bool, max_bytes: int | None) -> Names:
        """By default those that are common in a sample: all would take a tenth of the time."""
        texts = self._inputs.texts
        sample = slice(np.searchsorted(np.cumsum(texts.lengths), _NAMING_BYTES) + 1)
        rows = slice(None) if explicit else sample
        return names_to_keep(
            texts[rows],
            self.fingerprints[rows],
            self._vocabulary,
            features,
            rare=explicit,
            explicit=explicit,
            max_bytes=max_bytes,
            workers=self._workers,
        )


class _Fit:
    """The mean over a trial's recipes. With at most two, the order of adding cannot matter."""

    def __init__(self, trial: Trial, targets: Targets, features: Integers, chosen: bool) -> None:
        self.trial, self.features, self._chosen = trial, features, chosen
        scale = LOG_ODDS_PER_MARGIN if targets.classes else 1.0
        self._share = np.float32(scale / len(trial.recipes))
        self.products: Floats = np.zeros((targets.outputs, trial.validate.sum()), np.float32)
        self.weights: Floats = np.zeros((targets.outputs, len(features)), np.float32)
        self.bias: Floats = np.zeros(targets.outputs, np.float32)
        self.used, self.learned = np.zeros(len(features), np.bool_), False

    def add(self, solution: Solution) -> None:
        # A recipe without characters has weights for only the first of the features.
        count = int(np.searchsorted(self.features, len(solution.weights)))
        features = self.features[:count] if self._chosen else slice(count)
        self.weights[solution.output, :count] += self._share * solution.weights[features]
        if not solution.output:
            self.used[:count] |= solution.totals[features] > 0
            self.learned |= bool(solution.totals.any())
        self.products[solution.output] += self._share * solution.products
        self.bias[solution.output] += self._share * np.float32(solution.bias)

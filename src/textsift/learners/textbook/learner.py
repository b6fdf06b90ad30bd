"""The textbook learner: runs trials as blocks of lanes over one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from textsift.arrays import Floats, Keys, Mask
from textsift.data.examples import Columns
from textsift.errors import TextsiftError, notify, quoted
from textsift.learners.additive import AdditiveScorer, names_to_keep, room_for_features
from textsift.learners.columns import ColumnFeatures
from textsift.learners.features import Limits
from textsift.learners.profile import Profile
from textsift.learners.protocol import LOG_ODDS_PER_MARGIN, Material, Outcome, Trial
from textsift.learners.textbook.bayes import fit_bayes
from textsift.learners.textbook.blocks import Block, Part, lay_out
from textsift.learners.textbook.counts import CountedCorpus
from textsift.learners.textbook.matrix import Sparse
from textsift.learners.textbook.recipes import BAYES, LOGISTIC, Recipe
from textsift.learners.textbook.scorer import CountScorer
from textsift.learners.textbook.solver import MOST_STEPS, solve
from textsift.runtime.lanes import LANES
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores, Targets
from textsift.text.ngrams import Ngrams

_MOST_WEIGHTS = 1 << 28
_FOLD_TOLERANCE, _TOLERANCE, _FINE_TOLERANCE = 2e-3, 1e-4, 1e-6
_SMALL_JOB = 60_000
"""In cells of the matrix times outputs."""


class Options(Protocol):
    @property
    def ngrams(self) -> int | None: ...

    @property
    def chars(self) -> tuple[int, ...] | None: ...

    @property
    def punctuation(self) -> bool | None: ...

    def recipe(self, targets: Targets) -> Recipe: ...


@dataclass
class _Fit:
    """What the blocks find for one trial."""

    logits: Floats
    known: Mask
    bias: Floats
    weights: Floats | None
    """[outputs, features]: the text's and then the columns'. Only if the scorer is wanted."""
    scales: Floats | None = None


def _stretch(recipe: Recipe, targets: Targets) -> float:
    margins = targets.classes and recipe.loss not in (BAYES, LOGISTIC)
    return LOG_ODDS_PER_MARGIN if margins else 1.0


def _check_counts(columns: Columns, has_text: bool) -> None:
    if not (has_text or columns.levels.size or len(columns.number_names) > 1):
        raise TextsiftError(
            "Naive Bayes compares counts, so it learns nothing from one number. "
            "Use --model logistic."
        )
    if (negative := columns.numbers < 0).any():
        row, column = np.argwhere(negative)[0]
        raise TextsiftError(
            f"The column {quoted(columns.number_names[column])} holds "
            f"{columns.numbers[row, column]:g}, but naive Bayes takes numbers as counts. "
            "Use --model logistic."
        )


class TextbookLearner:
    def __init__(self, material: Material, variants: Sequence[Options]) -> None:
        inputs, targets, workers = material.inputs, material.targets, material.workers
        self._inputs, self._workers = inputs, workers
        self._recipes = [options.recipe(targets) for options in variants]
        words, characters = variants[0].ngrams, variants[0].chars or ()
        if words is None:  # Without spaces a token is one character, and too little alone.
            words = 2 if Profile.of(inputs.texts, targets).unspaced else 1
        self._words, self._has_text = words, bool(inputs.texts.lengths.any())
        least = min(recipe.limits.surely_needs(len(inputs)) for recipe in self._recipes)
        ngrams = Ngrams(
            max(words, 1), characters, repeats=True, punctuation=bool(variants[0].punctuation)
        )
        most = material.whole.most_features // 2 if material.whole else 1 << 31
        self._corpus = CountedCorpus(inputs.texts, ngrams, least, most, workers)
        self._columns: dict[str, tuple[ColumnFeatures, Sparse]] = {}

    @property
    def fingerprints(self) -> Keys:
        return self._corpus.fingerprints

    def recipes(self) -> list[Recipe]:
        return self._recipes

    def neighbours(self, recipe: Recipe, outputs: int) -> list[Recipe]:
        return [recipe]

    def describe(self, recipe: Recipe) -> dict[str, Any]:
        if not self._has_text:
            return dict([recipe.shown])
        ngrams = self._corpus.vocabulary.ngrams
        features = {"ngrams": self._words, "chars": list(ngrams.characters)}
        return recipe.describe() | features | ({"punctuation": True} if ngrams.punctuation else {})

    def _column_features(self, recipe: Recipe) -> tuple[ColumnFeatures, Sparse] | None:
        if (columns := self._inputs.columns) is None:
            return None
        if recipe.units not in self._columns:
            if recipe.units == "counts":
                _check_counts(columns, self._has_text)
            features = ColumnFeatures(self._inputs, units=recipe.units)
            self._columns[recipe.units] = features, Sparse.of(features.matrix)
        return self._columns[recipe.units]

    def _limits(self, recipe: Recipe, outputs: int, columns: int, max_bytes: int | None) -> Limits:
        if max_bytes is None:
            return recipe.limits
        room = room_for_features(max_bytes, 12 + 4 * outputs, outputs, columns)
        return replace(recipe.limits, max_features=min(room, recipe.limits.max_features or room))

    def fit(
        self, targets: Targets, trials: Sequence[Trial], max_bytes: int | None
    ) -> list[Outcome]:
        (recipe,) = {recipe for trial in trials for recipe in trial.recipes}
        columns = self._column_features(recipe)
        extra = len(columns[0]) if columns else 0
        limits = self._limits(recipe, targets.outputs, extra, max_bytes)
        width = len(self._corpus.counts) + extra
        if min(width, (limits.max_features or width) + extra) * targets.outputs > _MOST_WEIGHTS:
            raise TextsiftError(
                f"{width:,} features times {targets.outputs:,} labels is over the limit of "
                f"{_MOST_WEIGHTS:,} weights. Set min_df or max_features, or use --model auto."
            )
        fits = [
            _Fit(
                np.empty((np.count_nonzero(trial.validate), targets.outputs), np.float32),
                np.empty(0, np.bool_),
                np.empty(targets.outputs, np.float32),
                np.zeros((targets.outputs, width), np.float32) if trial.keep else None,
            )
            for trial in trials
        ]
        compete = targets.exclusive and recipe.loss in (BAYES, LOGISTIC)
        layout = lay_out(trials, targets.outputs, compete)
        # With several blocks the threads take one each. A lone block shares its products out.
        inner = self._workers if len(layout) == 1 else self._workers.alone()

        def fit_block(pairs: list[tuple[int, int]]) -> None:
            self._fit_block(Block(pairs, trials, targets, compete), targets, limits, fits, inner)

        self._workers.map(fit_block, layout[::-1])
        return [
            Outcome(Scores(fit.logits, fit.known), self._scorer(fit, recipe, targets, max_bytes))
            for fit in fits
        ]

    def _fit_block(
        self, block: Block, targets: Targets, limits: Limits, fits: list[_Fit], workers: Workers
    ) -> None:
        recipe, corpus = block.recipe, self._corpus
        skipped = 0 if self._words else corpus.vocabulary.term_count
        text, active, known = block.text_part(corpus.counts, limits, skipped, workers)
        if self._has_text and limits.max_features != 0 and not known.any():
            raise limits.leave_nothing(len(self._inputs))
        parts = [text]
        if columns := self._column_features(recipe):
            features, matrix = columns
            present = matrix.ones.by_feature(block.train.astype(np.float32), workers) > 0
            spreads = np.sqrt(np.clip(features.variances, 1e-30, 1e30), dtype=np.float32)
            parts.append(Part(matrix, present * spreads[:, None, None], dense=True))
            known |= self._inputs.columns.given()[:, None, None]  # type: ignore[union-attr]
        weights, bias = self._solve(block, parts, targets, workers)
        scores = np.broadcast_to(bias.astype(np.float32), block.goals.shape).copy()
        for part, own in zip(parts, weights, strict=True):
            products = part.matrix.by_row(own, workers)
            scores += products if part.row_scales is None else products * part.row_scales
        places = np.append(
            np.flatnonzero(active), len(active) + np.arange(sum(map(len, weights[1:])))
        )
        for lane, (number, output) in enumerate(block.pairs):
            fit, at = fits[number], divmod(lane, LANES)
            if not output or not block.compete:
                rows = np.flatnonzero(block.trials[at[1]].validate)
            fit.logits[:, output], fit.bias[output] = scores[rows, *at], bias[at]
            if not output:
                fit.known = known[rows, 0, at[1]]
            if fit.weights is not None:
                fit.weights[output, places] = np.concatenate([own[:, *at] for own in weights])
                if not output:
                    fit.scales = np.zeros(len(active), np.float32)
                    fit.scales[active] = text.scales[:, 0, at[1]]

    def _solve(
        self, block: Block, parts: list[Part], targets: Targets, workers: Workers
    ) -> tuple[list[Floats], Floats]:
        if block.recipe.loss == BAYES:
            return fit_bayes(block, parts, workers)
        final = any(trial.keep for trial in block.trials)
        small = sum(len(part.matrix.rows) for part in parts) * targets.outputs < _SMALL_JOB
        tolerance = (_FINE_TOLERANCE if small else _TOLERANCE) if final else _FOLD_TOLERANCE
        solution = solve(block, parts, tolerance, workers)
        if final and not solution.converged:
            notify(
                f"The fit had not settled after {MOST_STEPS:,} steps. "
                "A stronger penalty would help."
            )
        scale = np.float32(_stretch(block.recipe, targets))
        return [weights * scale for weights in solution.weights], solution.bias * scale

    def _scorer(
        self, fit: _Fit, recipe: Recipe, targets: Targets, max_bytes: int | None
    ) -> AdditiveScorer | None:
        if fit.weights is None or fit.scales is None:
            return None
        vocabulary = self._corpus.vocabulary
        columns = self._column_features(recipe)
        features = np.flatnonzero(fit.scales)
        if self._has_text and max_bytes is None and not len(features):
            raise recipe.limits.leave_nothing(len(self._inputs))
        text = CountScorer(
            vocabulary.ngrams,
            vocabulary.keys[features],
            fit.weights.T[features],
            fit.bias,
            binary=recipe.weighting in ("binary", "nb"),
            idf=fit.scales[features if recipe.weighting == "tfidf" else slice(0)],
        )
        names = names_to_keep(
            self._inputs.texts,
            self.fingerprints,
            vocabulary,
            features,
            rare=True,
            explicit=recipe.explicit,
            max_bytes=max_bytes,
            workers=self._workers,
        )
        weights = columns[0].weights(fit.weights.T[len(fit.scales) :]) if columns else None
        return AdditiveScorer(text, weights, names, _stretch(recipe, targets))

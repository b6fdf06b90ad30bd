"""From examples to a scorer, a head and their out-of-fold quality."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from textsift.arrays import Array, Integers
from textsift.data.examples import Examples
from textsift.learners.protocol import Outcome, Scorer, Trial
from textsift.runtime.workers import Workers
from textsift.tasks.base import Answers, Head, Scores, Task
from textsift.tasks.quality import Quality
from textsift.training.folds import make_folds
from textsift.training.heads import OutOfFold, fit_head
from textsift.training.search import no_choice, search
from textsift.training.settings import Settings


@dataclass(frozen=True)
class Fitted:
    scorer: Scorer
    head: Head
    recipes: list[dict[str, Any]]
    recipes_compared: int
    folds: int
    quality: Quality | None
    baseline: dict[str, float]
    """The metrics, on the same rows, of a model that ignores the text."""


def _in_row_order(outcomes: list[Outcome], fold_of: Integers) -> Scores:
    first = outcomes[0].scores.logits
    scores = Scores(
        np.empty((len(fold_of), first.shape[1]), first.dtype), np.empty(len(fold_of), bool)
    )
    for fold, outcome in enumerate(outcomes):
        rows = np.flatnonzero(fold_of == fold)
        scores.logits[rows], scores.known[rows] = outcome.scores.logits, outcome.scores.known
    return scores


def fit(
    examples: Examples, task: Task, settings: Settings, scorer_bytes: int | None, workers: Workers
) -> Fitted:
    rows = len(examples.texts)
    order = np.random.default_rng(settings.seed).permutation(rows)

    def shuffled(column: Array | None) -> Array | None:
        return None if column is None else column[order]

    texts = examples.texts[order]
    weights = np.ones(rows) if examples.weights is None else examples.weights[order]
    answers = Answers(examples.answers[order], (weights / weights.mean()).astype(np.float32))
    plain, targets = task.plain_head(answers, settings.balance), task.targets(answers)

    workers.begin("Finding features")
    learner = settings.family.learner(texts, targets, settings.options, settings.seed, workers)
    choice, trials = no_choice(learner, rows), []
    if settings.folds:
        strata = task.strata(answers.values)
        groups, dates = shuffled(examples.groups), shuffled(examples.dates)
        folds = make_folds(settings.folds, strata, learner.fingerprints, groups, dates)
        if settings.family.searches:
            workers.begin("Choosing settings")
            choice = search(learner, task, targets, folds, texts.lengths)
        for fold, training in enumerate(folds.training):
            trials.append(Trial(choice.recipes, training, folds.fold_of == fold))

    workers.begin("Fitting")
    trials.append(Trial(choice.recipes, np.ones(rows, bool), np.zeros(rows, bool), keep=True))
    *outcomes, final = learner.fit(targets, trials, scorer_bytes)
    assert final.scorer is not None
    recipes = [learner.describe(recipe) for recipe in choice.recipes]
    if not outcomes:
        return Fitted(final.scorer, plain, recipes, choice.compared, 0, None, {})

    workers.begin("Calibrating")
    validated = np.flatnonzero(folds.fold_of >= 0)
    fold_of, judged = folds.fold_of[validated], ~choice.chose[validated]
    # Copies of a text are one piece of evidence on how far to trust the score of a new one.
    evidence = Answers(answers.values, answers.weights / folds.copies)[validated]
    held_out = OutOfFold(_in_row_order(outcomes, fold_of), evidence, fold_of, judged)
    head, quality = fit_head(task, plain, held_out, settings, workers)
    # With --date, the baseline knows how common each label has lately been, as the head does.
    usual = task.plain_head(answers[validated], balance=False).prior
    baseline = task.baseline(usual, evidence.values[judged])
    return Fitted(final.scorer, head, recipes, choice.compared, len(folds), quality, baseline)

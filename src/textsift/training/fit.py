"""From rows to a scorer, a head and their out-of-fold quality."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from textsift.arrays import Mask
from textsift.learners.protocol import Outcome, Scorer, Trial
from textsift.runtime.workers import Workers
from textsift.tasks.base import Head
from textsift.tasks.quality import Quality
from textsift.training.folds import Folds
from textsift.training.footprint import affordable_folds
from textsift.training.heads import Answered, Judged, OutOfFold, fit_head
from textsift.training.models import Candidate
from textsift.training.rows import Rows
from textsift.training.search import Choice, choose


@dataclass(frozen=True)
class Validation:
    folds: int = 0
    quality: Quality = field(default_factory=lambda: Quality(0, {}))
    baseline: dict[str, float] = field(default_factory=dict)
    """The metrics, on the same rows, of a model that ignores its inputs."""
    judged: Judged | None = None
    """Every validated item, also those that chose the recipe."""

    @classmethod
    def of(cls, rows: Rows, folds: Folds, answered: Answered) -> "Validation":
        # With --date, the baseline knows how common each label has lately been, as the head does.
        usual = rows.task.plain_head(rows.answers_of(folds.validated), balance=False).prior
        return cls(
            len(folds), answered.measure(rows.task), rows.task.baseline(usual, answered.truth)
        )


@dataclass(frozen=True)
class Fitted:
    candidate: Candidate
    scorer: Scorer
    head: Head
    recipes: list[dict[str, Any]]
    recipes_compared: int
    validation: Validation
    train_metrics: dict[str, float]
    """On the rows that it learned from, if they were scored."""
    record: dict[str, Any]

    @classmethod
    def of(
        cls,
        rows: Rows,
        candidate: Candidate,
        recipes: list[dict[str, Any]],
        choice: Choice,
        final: Outcome,
        head: Head,
        validation: Validation,
    ) -> "Fitted":
        assert final.scorer is not None
        metrics = {}
        if len(final.scores.known):
            own = Answered.by(rows.task, head, final.scores, rows.answers.values)
            metrics = own.measure(rows.task).metrics
        return cls(
            candidate,
            final.scorer,
            head,
            recipes,
            choice.compared,
            validation,
            metrics,
            final.record,
        )


def judged(rows: Rows, folds: Folds, held_out: OutOfFold, answered: Answered) -> Judged:
    plain = partial(Answered.by, rows.task, rows.plain, held_out.scores, answered.truth)
    return Judged(
        rows.item_order[rows.inputs.items(folds.validated)],
        answered,
        plain if rows.settings.calibrate else None,
    )


def calibrates(rows: Rows, candidate: Candidate) -> bool:
    return rows.settings.calibrate and (rows.targets.classes or not candidate.family.textbook)


def fold_trials(choice: Choice, folds: Folds) -> list[Trial]:
    return [
        Trial(choice.recipes, training, folds.fold_of == fold)
        for fold, training in enumerate(folds.training)
    ]


def final_trial(rows: Rows, candidate: Candidate, choice: Choice) -> Trial:
    """Those who name a model, or read coefficients, also expect its fit to the training rows."""
    named = candidate.family.textbook or rows.inputs.columns is not None
    scored: Mask = np.full(len(rows), named)
    return Trial(choice.recipes, np.ones(len(rows), np.bool_), scored, keep=True)


@dataclass(frozen=True)
class Learned:
    """What a candidate leaves before it is calibrated."""

    folds: Folds | None
    held_out: OutOfFold | None
    final: Outcome
    choice: Choice
    recipes: list[dict[str, Any]]


def learn(
    rows: Rows,
    candidate: Candidate,
    folds: Folds | None,
    scorer_bytes: int | None,
    workers: Workers,
) -> Learned:
    """Without `folds` it makes its own, unless the settings are for none."""
    workers.begin("Finding features")
    learner = rows.learner([candidate], workers)
    makes_folds = folds is None and rows.settings.folds > 0
    if makes_folds:
        folds = rows.folds(learner.fingerprints, [candidate])
    choice = choose(rows, candidate, learner, learner.recipes()[0], folds, workers)
    affordable = affordable_folds(len(rows), rows.targets.outputs)
    if folds and makes_folds and not rows.settings.folds_given and affordable < len(folds):
        folds = folds.only(*folds.free[-affordable:])
    workers.begin("Fitting")
    trials = [*(fold_trials(choice, folds) if folds else ()), final_trial(rows, candidate, choice)]
    *outcomes, final = learner.fit(rows.targets, trials, scorer_bytes)
    held_out = (
        OutOfFold.of([outcome.scores for outcome in outcomes], rows, folds) if folds else None
    )
    return Learned(folds, held_out, final, choice, list(map(learner.describe, choice.recipes)))


def calibrated(rows: Rows, candidate: Candidate, learned: Learned, workers: Workers) -> Fitted:
    head = rows.plain
    validation = Validation()
    folds = learned.folds
    held_out = learned.held_out
    if folds and held_out:
        workers.begin("Calibrating")
        head, answered = fit_head(rows, held_out, calibrates(rows, candidate), workers)
        validation = Validation.of(rows, folds, answered[~learned.choice.chose[held_out.rows]])
        validation = replace(validation, judged=judged(rows, folds, held_out, answered))
    return Fitted.of(
        rows, candidate, learned.recipes, learned.choice, learned.final, head, validation
    )

"""Out-of-fold answers from models that were not misled by the labels most in doubt."""

from dataclasses import replace

import numpy as np

from textsift.runtime.workers import Workers
from textsift.training.fit import fold_trials, judged
from textsift.training.heads import Judged, OutOfFold, fit_head
from textsift.training.models import Candidate
from textsift.training.rows import Rows
from textsift.training.search import choose

_DOUBTFUL = 0.6


def second_opinion(rows: Rows, candidate: Candidate, workers: Workers) -> Judged:
    """These answers have seen each other's labels, so they rank rows but measure nothing."""
    workers.begin("Finding features")
    learner = rows.learner([candidate], workers)
    folds = rows.folds(learner.fingerprints, [candidate])
    choice = choose(rows, candidate, learner, learner.recipes()[0], folds, workers)
    trials = fold_trials(choice, folds)
    for stage in ("Judging the labels", "Judging them again"):
        workers.begin(stage)
        held_out = OutOfFold.of(
            [one.scores for one in learner.fit(rows.targets, trials, None)], rows, folds
        )
        answered = fit_head(rows, held_out, True, workers)[1]
        doubts = rows.task.doubts(answered.values, answered.decisions, answered.truth)
        trusted = np.ones(len(rows), np.bool_)
        trusted[held_out.rows[doubts > _DOUBTFUL]] = False
        if trusted.all() or rows.inputs.bounds is not None:
            break
        trials = [replace(trial, train=trial.train & trusted) for trial in trials]
    return judged(rows, folds, held_out, answered)

"""Trains on every row of a shuffle: it starts on the sample, and ends on what was held out."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from textsift.arrays import Integers
from textsift.data.dataset import notify_skipped
from textsift.errors import holding_notices, notify
from textsift.learners.additive import AdditiveScorer
from textsift.learners.online.export import export, going_on_from
from textsift.learners.online.learner import OnlineLearner, Sizes
from textsift.learners.online.rule import Rule
from textsift.learners.profile import VAST
from textsift.learners.protocol import Outcome, Trial, Whole
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, Result, once
from textsift.streaming.passes import Course, Held, Tally, group_keys
from textsift.streaming.sample import Sample
from textsift.streaming.spill import read_rows
from textsift.tasks.base import Scores
from textsift.text.names import Names
from textsift.training.certify import PARTS, certify
from textsift.training.fit import Learned, calibrated
from textsift.training.folds import Folds
from textsift.training.footprint import Budget
from textsift.training.heads import OutOfFold
from textsift.training.rows import Rows, cleaned
from textsift.training.search import Choice, choose
from textsift.training.train import Order, Trained, assemble, training_rows

_LEFT_AFTER_EACH_ROUND = (15 / 16, 3 / 4, 1 / 2, 0)
"""Shares of the rows past the sample. There are as many rounds however many the rows are."""
_LEAST_FOR_A_COPY = 30_000_000
"""Bytes of rows. Copies that have each seen little merge into a worse model."""
_HELD_SHARE, _MOST_OF_SAMPLE = 1 / 7, 0.45
_PROBES = 2000

Wrap = Callable[[Trained, Workers], Result]
"""Makes of a trained model what is sent back, since its dataset should stay where it is."""


@dataclass(frozen=True)
class Streamed:
    sample: Sample
    budget: Budget
    folder: Path


@dataclass(frozen=True)
class _Start:
    course: Course
    folds: Folds | None
    """One, of the sample's rows that are held out until the model is calibrated."""
    held: Held
    promised: Held
    """The part of that which is never learned from."""
    recipes: list[dict[str, Any]]
    compared: int
    names: Names


def _held_out(folds: Folds, share: float) -> Folds:
    """As one fold, some that did not choose the recipe."""
    chosen = folds.free[: max(int(len(folds) * min(_HELD_SHARE / share, _MOST_OF_SAMPLE)), 1)]
    training = np.logical_and.reduce([folds.training[fold] for fold in chosen])
    return Folds(np.where(np.isin(folds.fold_of, chosen), 0, -1), [training], [], folds.copies)


def _start(
    sample: Sample, order: Order, budget: Budget, copies: int, path: Path, workers: Workers
) -> _Start:
    dataset = sample.dataset()
    candidate, examples = order.candidate(dataset.task), dataset.examples
    rows, room, aside = training_rows(dataset, None, order, workers)
    most = budget.most_features(rows.task.outputs, copies)
    whole = Whole(int(sample.spill.size * sample.usable), most)
    learner = rows.learner([candidate], workers, whole)
    folds = rows.folds(learner.fingerprints, [candidate]) if order.settings.folds else None
    choice = choose(rows, candidate, learner, learner.recipes()[0], folds, workers)
    folds = folds and _held_out(folds, sample.share)
    nobody = np.zeros(len(rows), np.bool_)
    trial = Trial(choice.recipes, folds.training[0] if folds else ~nobody, nobody, keep=True)
    scorer = learner.fit(rows.targets, [trial], room)[0].scorer
    assert isinstance(scorer, AdditiveScorer)
    recipes = list(map(learner.describe, choice.recipes))
    del learner

    rule = Rule.of(choice.recipes[0], recipes[0], scorer, rows.targets, whole)
    layout = dataset.layout
    state = going_on_from(scorer, rule, 0 if room else most)
    course = Course(
        sample.spill,
        replace(sample.roles, id=layout.id, task=dataset.task),
        sample.literal,
        layout,
        rows.task,
        rows.plain,
        1.0 if examples.weights is None else float(examples.weights.mean()),
        candidate.options.cleaning,
        rule,
        state.most,
        Sizes(budget.step, budget.sightings),
        budget.bucket,
        order.settings.seed,
    )
    names = scorer.names
    reader = OnlineLearner(state, course.sizes, False, workers)
    groups = group_keys(dataset)
    del scorer

    def held_at(places: Integers) -> Held:
        texts = cleaned(examples.inputs.texts[places], course.cleaning, workers)
        keys = reader.fingerprints(texts) if len(places) else groups[:0]
        return Held(np.unique(keys), np.setdiff1d(groups[places], np.uint64(0)))

    held = held_at(np.concatenate([aside, rows.order[folds.validated] if folds else aside]))
    # With no variances yet, this pass only counts.
    course.learn(state, course.buckets(0, sample.share), held, None, True, workers.quietly())
    state.reweigh()
    state.forget_counts()
    state.save(path)
    return _Start(course, folds, held, held_at(aside), recipes, choice.compared, names)


def _advance(
    course: Course,
    held: Held,
    source: Path,
    counting: bool,
    part: tuple[float, float, Path],
    workers: Workers,
) -> Tally:
    start, stop, path = part
    state = course.load(source)
    tally = course.learn(state, course.buckets(start, stop), held, path, counting, workers)
    state.save(path)
    return tally


def _merge(
    course: Course,
    source: Path,
    copies: list[Path],
    reweigh: bool,
    path: Path,
    stale: list[Path],
    _: Workers,
) -> None:
    for file in stale:
        file.unlink(missing_ok=True)
    state = course.load(source if copies[1:] else copies[0])
    if copies[1:]:
        state.merge(map(course.load, copies))
    if reweigh:
        state.reweigh()
    state.save(path)


def _scores(
    scorer: AdditiveScorer, rows: Rows, places: Integers, course: Course, workers: Workers
) -> Scores:
    return scorer.text.score(cleaned(rows.inputs.texts[places], course.cleaning, workers))


def _finish(
    sample: Sample,
    order: Order,
    start: _Start,
    tally: Tally,
    path: Path,
    wrap: Wrap[Result],
    workers: Workers,
) -> Result:
    course, folds, coarse = start.course, start.folds, order.settings.max_bytes is not None
    with holding_notices():
        dataset = sample.dataset()
        rows, _, aside = training_rows(dataset, None, order, workers)
    state, held_out = course.load(path), None

    def scored(*chosen: Integers) -> list[Scores]:
        scorer = export(state, start.names, coarse=coarse)
        return [_scores(scorer, rows, places, course, workers) for places in chosen]

    if folds:
        probes = np.flatnonzero(folds.training[0])[:_PROBES]
        scores, before = scored(folds.validated, probes)
        held_out = OutOfFold.of([scores], rows, folds)
        late = [partial(read_rows, file) for file in tally.held]
        course.learn(state, late, start.promised, None, False, workers)
        # The last rows sway a model, most of all in whole groups. It was calibrated without them.
        (after,) = scored(probes)
        state.shift((before.logits - after.logits).mean(axis=0))
    scorer = export(state, start.names, coarse=coarse)
    full = state.index.size == state.most
    if full and not coarse:
        notify(f"Kept {course.most_features:,} features, which is all that --memory has room for.")
    final = Outcome(_scores(scorer, rows, aside[:0], course, workers), scorer)
    choice = Choice((), np.zeros(len(rows), np.bool_), start.compared)
    learned = Learned(folds, held_out, final, choice, start.recipes)
    fitted = calibrated(rows, order.candidate(dataset.task), learned, workers)
    model = assemble(dataset, rows, fitted)
    if order.wish is not None:
        certify(model, dataset.examples, aside, order.wish, workers.limit)
    notify_skipped(dataset.table.name, tally.skipped)
    model.training |= {
        "rows": tally.rows,
        "labels": {label: tally.labels[number] for number, label in enumerate(model.labels)},
        "skipped": dict(tally.skipped),
        "sample_rows": len(dataset),
    }
    return wrap(Trained(dataset, model, fitted), workers)


def train_streamed(
    streamed: Streamed, order: Order, wrap: Wrap[Result], executor: Executor
) -> Result:
    sample, budget, folder = streamed.sample, streamed.budget, streamed.folder
    if order.wish is not None:  # Rows that certify are only scored, so there is room for more.
        more = min(sample.share, 1 / PARTS)
        sample = replace(sample, share=sample.share + more)
        order = replace(order, parts_to_certify=round(sample.share / more))
    copies = min(executor.width, sample.spill.size // _LEAST_FOR_A_COPY + 1)
    source = folder / "model-0"
    tallies = []
    stale: list[Path] = []
    ends = [1 - (1 - sample.share) * left for left in _LEFT_AFTER_EACH_ROUND]
    start = once(
        executor, "Fitting the sample", partial(_start, sample, order, budget, copies, source)
    )
    for number, (first, last) in enumerate(pairwise([0, *ends]), 1):
        cuts = pairwise(np.linspace(first, last, copies + 1).tolist())
        paths = [folder / f"copy-{number}-{copy}" for copy in range(copies)]
        parts = [(*cut, path) for cut, path in zip(cuts, paths, strict=True)]
        reweigh = last < 1 and last * sample.spill.size < VAST
        stage = f"Fitting, up to {last:.0%}"
        tallies += executor.map(
            stage, partial(_advance, start.course, start.held, source, reweigh), parts
        )
        merged = folder / f"model-{number}"
        once(executor, stage, partial(_merge, start.course, source, paths, reweigh, merged, stale))
        source, stale = merged, [source, *paths]
    finish = partial(_finish, sample, order, start, reduce(add, tallies), source, wrap)
    return once(executor, "Calibrating", finish)

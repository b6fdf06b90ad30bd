"""The training rows, shuffled, as every candidate sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.data.examples import Examples, Inputs
from textsift.data.label_names import places_among
from textsift.errors import TextsiftError, listed, notify
from textsift.learners.protocol import Learner, Material, Whole
from textsift.runtime.workers import Workers
from textsift.tasks.base import Answers, Head, Targets, Task
from textsift.text.cleaning import STEPS, Cleaning
from textsift.text.forms import Forms
from textsift.text.sequences import Sequences
from textsift.text.texts import Texts, cut
from textsift.text.tokens import HASH_FACTOR
from textsift.training.folds import Folds, make_folds, make_split
from textsift.training.models import Candidate
from textsift.training.settings import Settings

_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 8, 1 << 18, 1 << 22
_FOLDS_TO_RANK = 3


def cleaned(texts: Texts, cleaning: Cleaning, workers: Workers) -> Texts:
    if not cleaning:
        return texts
    pieces = cut(texts.lengths, _PIECES, _SMALLEST_PIECE, _LARGEST_PIECE)
    return Texts.joined(workers.map(lambda rows: cleaning.apply(texts[rows]), pieces))


def _dev_set(dev: Examples, task: Task, plain: Head) -> tuple[Inputs, Targets]:
    places, unseen = places_among(task.labels, dev.labels)
    inputs, right = dev.inputs, task.align(dev, places)
    if unseen and len(unseen) == len(places):
        raise TextsiftError(
            f"--dev has none of the training labels, but {listed(unseen, 4)}. Check the file."
        )
    if unseen:
        notify(f"The training rows lack the label {listed(unseen, 4)}, so --dev does not count it.")
    if unseen and right.ndim == 1 and inputs.bounds is None:
        inputs = inputs[right < len(task.labels)]
        right = right[right < len(task.labels)]
    return inputs, task.targets(Answers(right, np.ones(len(right), np.float32)), plain)


@dataclass(frozen=True)
class Rows:
    task: Task
    settings: Settings
    order: Integers
    """Each row's place in the data."""
    item_order: Array
    inputs: Inputs
    answers: Answers
    groups: Array | None
    dates: Array | None
    plain: Head
    targets: Targets
    dev: tuple[Inputs, Targets] | None

    @classmethod
    def shuffled(
        cls,
        examples: Examples,
        task: Task,
        settings: Settings,
        dev: Examples | None,
        only: Integers | None = None,
    ) -> "Rows":
        chosen = np.arange(len(examples.inputs)) if only is None else only
        order = np.random.default_rng(settings.seed).permutation(chosen)
        weights = np.ones(len(order)) if examples.weights is None else examples.weights[order]
        inputs = examples.inputs[order]
        items = np.asarray(examples.inputs.items(order))
        answers = Answers(
            examples.answers[items], inputs.spread((weights / weights.mean()).astype(np.float32))
        )
        groups, dates = (
            None if column is None else column[order]
            for column in (examples.groups, examples.dates)
        )
        plain = task.plain_head(answers, settings.balance)
        aside = None if dev is None else _dev_set(dev, task, plain)
        targets = task.targets(answers, plain)
        return cls(
            task, settings, order, items, inputs, answers, groups, dates, plain, targets, aside
        )

    def __len__(self) -> int:
        return len(self.order)

    def answers_of(self, rows: Array) -> Answers:
        return self.answers[self.inputs.items(rows)]

    def common_fingerprints(self, candidates: Sequence[Candidate], workers: Workers) -> Keys:
        """Equal for rows that any of the candidates could take for copies."""
        cleanings = [one.options.cleaning for one in candidates]
        strongest = Cleaning(
            tuple(step for step in STEPS if any(step in one.steps for one in cleanings)),
            tuple(sorted({word for one in cleanings for word in one.stop_words})),
            next((one.language for one in cleanings if one.language), None),
        )
        if self.inputs.bounds is not None:
            return Forms.of(self.inputs.texts).fingerprints(self.inputs.bounds)
        texts = cleaned(self.inputs.texts, strongest, workers)
        return Sequences.of(texts, punctuation=False).fingerprints

    def learner(
        self, candidates: Sequence[Candidate], workers: Workers, whole: Whole | None = None
    ) -> Learner:
        """For candidates whose options have the same `reading`."""
        first, variants = candidates[0], [one.options for one in candidates]

        def ready(inputs: Inputs) -> Inputs:
            return replace(inputs, texts=cleaned(inputs.texts, first.options.cleaning, workers))

        dev = self.dev and (ready(self.dev[0]), self.dev[1])
        material = Material(
            ready(self.inputs),
            self.targets,
            dev,
            self.settings.seed,
            self.settings.device,
            workers,
            whole,
        )
        return first.family.learner(material, variants)

    def own_keys(self, fingerprints: Keys) -> Keys:
        """Rows with no text are no copies of each other, even where their columns agree."""
        if self.inputs.columns is None:
            return fingerprints
        own = (2 * np.arange(len(self), dtype=np.uint64) + 1) * HASH_FACTOR
        return np.where(self.inputs.texts.lengths > 0, fingerprints, own)

    def folds(self, fingerprints: Keys, candidates: Sequence[Candidate]) -> Folds:
        fingerprints = self.own_keys(fingerprints)
        strata = self.task.strata(self.answers.values)[: len(self)]
        slow = any(len(self) >= one.family.one_split_from for one in candidates)
        if self.settings.folds_given or not slow:
            return make_folds(self.settings.folds, strata, fingerprints, self.groups, self.dates)
        if len(candidates) > 1:  # The winner must be scored on rows that did not choose it.
            return make_folds(_FOLDS_TO_RANK, strata, fingerprints, self.groups, self.dates)
        return make_split(strata, fingerprints, self.groups, self.dates)

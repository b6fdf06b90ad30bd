"""The training rows, shuffled, as every candidate sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.data.examples import Examples, Inputs
from textsift.learners.protocol import Learner
from textsift.runtime.workers import Workers
from textsift.tasks.base import Answers, Head, Targets, Task
from textsift.text.cleaning import STEPS, Cleaning
from textsift.text.ngrams import Ngrams
from textsift.text.terms import collect_in_shards
from textsift.text.texts import Texts, cut
from textsift.text.tokens import HASH_FACTOR
from textsift.training.folds import Folds, make_folds
from textsift.training.models import Candidate
from textsift.training.settings import Settings

_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 8, 1 << 18, 1 << 22


@dataclass(frozen=True)
class Rows:
    task: Task
    settings: Settings
    order: Integers
    """Each row's place in the data."""
    inputs: Inputs
    answers: Answers
    groups: Array | None
    dates: Array | None
    plain: Head
    targets: Targets

    @classmethod
    def shuffled(cls, examples: Examples, task: Task, settings: Settings) -> "Rows":
        order = np.random.default_rng(settings.seed).permutation(len(examples.inputs))
        weights = np.ones(len(order)) if examples.weights is None else examples.weights[order]
        answers = Answers(examples.answers[order], (weights / weights.mean()).astype(np.float32))
        groups, dates = (
            None if column is None else column[order]
            for column in (examples.groups, examples.dates)
        )
        plain, targets = task.plain_head(answers, settings.balance), task.targets(answers)
        return cls(
            task, settings, order, examples.inputs[order], answers, groups, dates, plain, targets
        )

    def __len__(self) -> int:
        return len(self.order)

    def _cleaned(self, cleaning: Cleaning, workers: Workers) -> Texts:
        texts = self.inputs.texts
        if not cleaning:
            return texts
        pieces = cut(texts.lengths, _PIECES, _SMALLEST_PIECE, _LARGEST_PIECE)
        return Texts.joined(workers.map(lambda rows: cleaning.apply(texts[rows]), pieces))

    def common_fingerprints(self, candidates: Sequence[Candidate], workers: Workers) -> Keys:
        """Equal for rows that any of the candidates could take for copies."""
        cleanings = [one.options.cleaning for one in candidates]
        strongest = Cleaning(
            tuple(step for step in STEPS if any(step in one.steps for one in cleanings)),
            tuple(sorted({word for one in cleanings for word in one.stop_words})),
            next((one.language for one in cleanings if one.language), None),
        )
        words = Ngrams(1, (), repeats=True, punctuation=False)
        _, shards = collect_in_shards(self._cleaned(strongest, workers), words, workers)
        return np.concatenate([shard.fingerprints for shard in shards])

    def learner(self, candidates: Sequence[Candidate], workers: Workers) -> Learner:
        """For candidates whose options have the same `reading`."""
        first, variants = candidates[0], [one.options for one in candidates]
        inputs = replace(self.inputs, texts=self._cleaned(first.options.cleaning, workers))
        return first.family.learner(inputs, self.targets, variants, self.settings.seed, workers)

    def folds(self, fingerprints: Keys) -> Folds:
        if self.inputs.columns is not None:
            # Rows with no text are no copies of each other, even where their columns agree.
            own = (2 * np.arange(len(self), dtype=np.uint64) + 1) * HASH_FACTOR
            fingerprints = np.where(self.inputs.texts.lengths > 0, fingerprints, own)
        strata = self.task.strata(self.answers.values)
        return make_folds(self.settings.folds, strata, fingerprints, self.groups, self.dates)

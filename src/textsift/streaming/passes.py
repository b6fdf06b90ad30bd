"""Takes shuffled rows through a model: the one piece of logic that every shard of a fit runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from textsift.arrays import Keys, Mask
from textsift.data.dataset import Dataset, NoUsableRowsError, Roles
from textsift.data.documents import DocumentDataset
from textsift.data.examples import Layout
from textsift.data.frames import joined_text
from textsift.data.label_names import places_among
from textsift.errors import holding_notices
from textsift.learners.online.learner import OnlineLearner, Sizes
from textsift.learners.online.rule import Rule
from textsift.learners.online.state import State
from textsift.runtime.workers import Workers, read_ahead
from textsift.streaming.spill import Bucket, Spill, placed, write_rows
from textsift.tasks.base import Answers, Head, Targets, Task
from textsift.text.cleaning import Cleaning
from textsift.text.index import Numbering
from textsift.text.texts import Texts
from textsift.training.rows import cleaned


def group_keys(dataset: Dataset) -> Keys:
    """For each usable row, 0 if it has no group."""
    if not dataset.roles.group:
        return np.zeros(len(dataset), np.uint64)
    column = dataset.table.require(dataset.roles.group, "--group")
    names = joined_text(dataset.to_frame(), [column]).str.strip_chars()
    return (names.hash().to_numpy() | np.uint64(1)) * (names != "").to_numpy()


@dataclass(frozen=True)
class Held:
    """No row with one of these texts or groups is learned from."""

    fingerprints: Keys
    groups: Keys


@dataclass
class Tally:
    rows: int = 0
    labels: Counter[int] = field(default_factory=Counter)
    """By their numbers."""
    skipped: Counter[str] = field(default_factory=Counter)
    held: list[Path] = field(default_factory=list)
    """Files of the rows that were not learned from."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(**{name: part + getattr(other, name) for name, part in vars(self).items()})


@dataclass(frozen=True)
class _Loaded:
    frame: pl.DataFrame
    """With `places`, where each of the rest is from."""
    places: np.ndarray
    texts: Texts
    answers: Answers
    wanted: Mask


@dataclass(frozen=True)
class Course:
    """All that is settled on the sample, and holds for every row."""

    spill: Spill
    roles: Roles
    literal: bool
    layout: Layout
    task: Task
    plain: Head
    mean_weight: float
    cleaning: Cleaning
    rule: Rule
    most_features: int
    sizes: Sizes
    bucket: int
    seed: int

    def buckets(self, start: float, stop: float) -> list[Bucket]:
        # A row of answers may be much larger than the row of the table that it is read from.
        each = self.spill.size / self.spill.rows
        size = int(
            self.bucket * each / (each + self.task.outputs * (self.task.name == "multilabel"))
        )
        return self.spill.buckets(start, stop, size)

    def load(self, path: Path) -> State:
        return State.load(path, self.rule, self.most_features)

    def _targets(self, answers: Answers, rows: slice) -> Targets:
        return self.task.targets(answers[rows], self.plain)

    def _loaded(
        self, buckets: Sequence[Bucket], groups: Keys, tally: Tally, workers: Workers
    ) -> Iterator[_Loaded]:
        random = np.random.default_rng(self.seed)
        for frame in filter(len, (bucket() for bucket in buckets)):
            table = self.spill.table(frame)
            try:
                with holding_notices(), placed(table):
                    dataset = DocumentDataset(table, self.roles, self.literal, self.layout)
                    examples = dataset.examples
            except NoUsableRowsError as error:
                tally.skipped.update(error.skipped)
                continue
            numbers = places_among(self.task.labels, examples.labels)[0]
            tally.rows += len(dataset)
            tally.skipped.update(dataset.skipped)
            for number, count in zip(numbers.tolist(), dataset.labels.values(), strict=True):
                tally.labels[number] += count
            order = random.permutation(len(dataset))
            weights = np.ones(len(order)) if examples.weights is None else examples.weights[order]
            yield _Loaded(
                frame,
                dataset.row_numbers[order] - 1,
                cleaned(examples.inputs.texts[order], self.cleaning, workers.quietly()),
                Answers(
                    self.task.align(examples, numbers)[order],
                    (weights / self.mean_weight).astype(np.float32),
                ),
                ~np.isin(group_keys(dataset), groups)[order],
            )

    def learn(
        self,
        state: State,
        buckets: Sequence[Bucket],
        held: Held,
        keep: Path | None,
        counting: bool,
        workers: Workers,
    ) -> Tally:
        """The rows that are `held` go to files that are named after `keep`, if it is given."""
        learner = OnlineLearner(state, self.sizes, counting, workers)
        tally = Tally()
        texts = Numbering(held.fingerprints)
        loading = self._loaded(buckets, held.groups, tally, workers)
        for done, own in enumerate(loading if workers.limit == 1 else read_ahead(loading), 1):
            learned = learner.learn(
                own.texts, partial(self._targets, own.answers), own.wanted, texts
            )
            if keep is not None and not learned.all():
                tally.held.append(keep.with_suffix(f".held-{done}"))
                write_rows(own.frame[own.places[~learned]], tally.held[-1])
            workers.report(done / len(buckets))
        learner.finish()
        return tally

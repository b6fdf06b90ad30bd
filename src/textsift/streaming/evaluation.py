"""A model's quality on more labelled rows than fit in memory."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from textsift.analysis.evaluation import Evaluation, evaluate_model, rows_by_group
from textsift.analysis.pooling import Pool
from textsift.data.dataset import Dataset, NoUsableRowsError, notify_skipped
from textsift.data.examples import Label
from textsift.data.table import Table, in_chunks, size_of, stacked
from textsift.errors import RowError, holding_notices
from textsift.model.model import Model
from textsift.runtime.workers import read_ahead

_WHOLE_BYTES, _WHOLE_CELLS = 1 << 26, 1 << 23
_CHUNK_BYTES, _CHUNK_CELLS = 1 << 24, 1 << 21


def within_memory(table: Table, outputs: int) -> Table | None:
    loaded = table.fits(_WHOLE_BYTES)
    return loaded if loaded and len(loaded.collect()) * outputs <= _WHOLE_CELLS else None


class _Reservoir:
    """A random sample of about a chunk or two of the rows."""

    def __init__(self, most_rows: int) -> None:
        self._random = np.random.default_rng(0)
        self._share = 1.0
        self._most_rows = most_rows
        self.frames: list[pl.DataFrame] = []

    def _some(self, frame: pl.DataFrame, share: float) -> pl.DataFrame:
        # Copied out, since a filtered frame holds on to all of its strings.
        kept = frame.filter(self._random.random(len(frame)) < share)
        return pl.DataFrame(kept.to_arrow(compat_level=pl.CompatLevel.oldest()))

    def add(self, frame: pl.DataFrame) -> None:
        self.frames.append(self._some(frame, self._share))
        size, rows = (sum(map(measure, self.frames)) for measure in (size_of, len))
        if (size > 2 * _CHUNK_BYTES or rows > 2 * self._most_rows) and rows > 100:
            self.frames = [self._some(stacked(self.frames), 0.5)]
            self._share = self._share / 2


def _with_rows(table: Table, frame: pl.DataFrame, first: int) -> Table:
    return replace(table, batches=lambda: iter([frame]), place=lambda row: table.place(first + row))


def _datasets(
    table: Table, read: Callable[[Table], Dataset], most_rows: int, skipped: Counter[str]
) -> Iterator[Dataset]:
    done = 0
    for chunk in in_chunks(table.batches(), _CHUNK_BYTES):
        for frame in chunk.iter_slices(most_rows):
            try:
                with holding_notices():
                    dataset = read(_with_rows(table, frame, done))
                    _ = dataset.examples
                skipped.update(dataset.skipped)
                yield dataset
            except NoUsableRowsError as error:
                skipped.update(error.skipped)
            except RowError as error:
                raise error.at(table.place(done + error.row)) from None
            done += len(frame)


def evaluate_streamed(
    model: Model,
    table: Table,
    read: Callable[[Table], Dataset],
    by: str | None,
    threads: int | None,
) -> Evaluation:
    """The figures are of every row. The baseline, the promise and a report are of a sample."""
    rules, most_rows = model.rules, _CHUNK_CELLS // model.rules.outputs
    whole = Pool(rules, with_auc=True)
    groups = dict[str, Pool]()
    sample = _Reservoir(most_rows)
    skipped, unseen = Counter[str](), Counter[Label]()
    for dataset in read_ahead(_datasets(table, read, most_rows, skipped)):
        found = evaluate_model(model, dataset, by, threads)
        whole.add(found.answered, found)
        unseen.update(found.unseen_labels)
        sample.add(dataset.to_frame())
        for name, rows in rows_by_group(dataset, by).items() if by else ():
            own = found.answered[dataset.examples.inputs.items(rows)]
            groups.setdefault(name, Pool(rules, with_auc=False)).add(own, found.groups[name])
    if whole.first is None:
        raise NoUsableRowsError(table.name, dict(skipped), "row")
    notify_skipped(table.name, skipped)
    found = evaluate_model(model, read(_with_rows(table, stacked(sample.frames), 0)), by, threads)
    pooled = {name: pool.quality(found.groups.get(name)) for name, pool in groups.items()}
    return replace(
        found,
        **vars(whole.quality(found)),
        unseen_labels=dict(unseen),
        groups=dict(sorted(pooled.items(), key=lambda group: -group[1].rows)),
        data=found.data | {"skipped": dict(skipped), "sample_rows": found.rows},
    )

"""Each label's share of some rows, corrected for the model's errors."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from functools import reduce
from operator import add
from typing import Any, ClassVar

import numpy as np
import polars as pl

from textsift.analysis.groups import rows_by_value
from textsift.analysis.result import Result
from textsift.arrays import Array, Floats, Mask
from textsift.data import values
from textsift.data.frames import joined_text
from textsift.data.inputs import InputReader
from textsift.data.label_names import places_among
from textsift.data.labels import read_labels
from textsift.errors import TextsiftError, notify
from textsift.model.correction import as_questions
from textsift.model.model import Model, scores_of
from textsift.tasks.metrics import Z_95

_MOST_CELLS = 1 << 22


@dataclass(frozen=True, repr=False)
class Shares(Result):
    kind: ClassVar[str] = "shares"

    rows: int
    labelled_rows: int
    shares: dict[Any, float]
    intervals: dict[Any, list[float]]
    counted: dict[Any, float]
    """What counting the predictions would give."""
    groups: dict[str, dict[str, Any]] = field(default_factory=dict)
    """With `by`, those fields for each value of that column."""
    skipped: dict[str, int] = field(default_factory=dict)
    unlike: list[str] = field(default_factory=list)
    """How the texts differ from the training texts, if they do."""
    source: str = ""

    def __repr__(self) -> str:
        return f"<Shares of {self.rows:,} rows: {self.shares}>"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass
class _Tally:
    """The arrays are [questions, answers], as in `Correction`."""

    given: Array
    probabilities: Array
    predicted: Array
    rows: int = 0
    labelled: int = 0
    others: Counter[Any] = field(default_factory=Counter)
    """The rows with each label that the model does not know."""

    def __add__(self, other: "_Tally") -> "_Tally":
        return _Tally(**{name: part + getattr(other, name) for name, part in vars(self).items()})


def _given(
    model: Model, reader: InputReader, frame: pl.DataFrame, columns: list[str]
) -> tuple[Array, list[Any], Mask]:
    """[rows, questions] with -1 for unknown; the labels that the model lacks, and their rows."""
    several, count = model.task == "multilabel", len(model.labels)
    answers = np.full((len(frame), count if several else 1), -1)
    cells = [values.cleaned(frame[name]) for name in columns]
    if all(column.is_null().all() for column in cells):
        return answers, [], np.empty((len(frame), 0), np.bool_)
    table, everyone = reader.table, np.ones(len(frame), np.bool_)
    found = read_labels(
        cells,
        model.task,
        everyone,
        merge=bool(table.found),
        decimal_commas=False,
        blank_rows="skip",
    )
    places, unseen = places_among(model.labels, found.labels)
    if not several:
        answers[found.given, 0] = places[found.answers[found.given]]
        return answers, unseen, answers == count + np.arange(len(unseen))
    wide = np.full((len(frame), count + len(unseen)), 0 if found.exhaustive else -1)
    wide[:, places] = found.answers
    wide[~found.given] = -1
    return wide[:, :count], unseen, wide[:, count:] == 1


def _tallies(
    model: Model,
    reader: InputReader,
    frame: pl.DataFrame,
    done: int,
    columns: list[str],
    by: str | None,
    threads: int | None,
) -> dict[str, _Tally]:
    inputs = reader.read(frame, done)
    scores = scores_of(model, inputs, threads)
    answers, unseen, others = _given(model, reader, frame, columns)
    shares = as_questions(model.rules, model.probabilities(scores))
    has_input = reader.has_input(frame).to_numpy()
    open_ = ((answers < 0) & has_input[:, None])[..., None]
    choices = np.arange(shares.shape[2])
    decided = model.decide(scores).reshape(len(frame), -1, 1) == choices
    parts = {
        "given": answers[..., None] == choices,
        "probabilities": shares * open_,
        "predicted": decided & open_,
    }
    labelled = answers.max(axis=1) >= 0
    members = rows_by_value(joined_text(frame, [by] if by else []))
    return {
        name: _Tally(
            **{key: part[rows].sum(axis=0) for key, part in parts.items()},
            rows=int((has_input | labelled)[rows].sum()),
            labelled=int(labelled[rows].sum()),
            others=Counter(dict(zip(unseen, others[rows].sum(axis=0).tolist(), strict=True))),
        )
        for name, rows in members.items()
    }


def _estimate(model: Model, tally: _Tally) -> dict[str, Any]:
    assert model.correction is not None
    several, open_rows = model.task == "multilabel", tally.predicted.sum(axis=1)
    other_rows = 0 if several else tally.others.total()
    totals = np.maximum(tally.given.sum(axis=1) + open_rows + other_rows, 1)[:, None]
    raw, variances = model.correction.estimate(tally.probabilities, open_rows)
    shares = raw.clip(0)
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-12)
    margins = Z_95 * np.sqrt(variances)
    low = np.minimum(raw - margins, shares).clip(0)
    high = np.maximum(raw.clip(0) + margins, shares).clip(max=1)

    def with_given(counts: Floats) -> dict[Any, float]:
        found = (tally.given + counts) / totals
        own = dict(zip(model.labels, (found[:, 1] if several else found[0]).tolist(), strict=True))
        return own | {label: count / max(tally.rows, 1) for label, count in tally.others.items()}

    middle, lows, highs = (with_given(part * open_rows[:, None]) for part in (shares, low, high))
    intervals = {label: [lows[label], highs[label]] for label in middle}
    return {
        "rows": tally.rows,
        "labelled_rows": tally.labelled,
        "shares": middle,
        "intervals": intervals,
        "counted": with_given(tally.predicted),
    }


def estimate_shares(
    model: Model, reader: InputReader, columns: list[str], by: str | None, threads: int | None
) -> Shares:
    """`columns` hold any labels that are known. The table is read a batch at a time."""
    groups: dict[str, _Tally] = {}
    done, unlike = 0, list[str]()
    for batch in reader.table.batches():
        if not done and len(batch) and model.familiar is not None:
            unlike = model.familiar.differences(reader.read(batch).texts)
        for frame in batch.iter_slices(_MOST_CELLS // len(model.labels)):
            for name, tally in _tallies(model, reader, frame, done, columns, by, threads).items():
                groups[name] = groups[name] + tally if name in groups else tally
            done += len(frame)
    groups = {
        name: tally
        for name, tally in sorted(groups.items(), key=lambda pair: -pair[1].rows)
        if tally.rows
    }
    if not groups:
        raise TextsiftError(f"{reader.table.name} has no texts to count. Check --text.")
    whole = reduce(add, groups.values())
    if unlike:
        notify(
            f"These texts look unlike the model's training texts: {'; '.join(unlike)}. Its errors "
            "may differ here, and the intervals cannot allow for that."
        )
    return Shares(
        **_estimate(model, whole),
        groups={name: _estimate(model, tally) for name, tally in groups.items()} if by else {},
        skipped={"no text": done - whole.rows} if done > whole.rows else {},
        unlike=unlike,
        source=reader.table.name,
    )

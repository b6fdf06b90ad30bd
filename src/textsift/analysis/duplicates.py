"""Rows that repeat each other, within a dataset or between it and its test set."""

from typing import Any

import numpy as np
import polars as pl

from textsift.analysis.items import named, row_table
from textsift.arrays import Integers, Mask, bounds_of
from textsift.data.dataset import Dataset
from textsift.data.examples import Examples
from textsift.runtime.workers import Workers
from textsift.text.forms import WORD, Forms
from textsift.text.likeness import firsts, near_copies
from textsift.text.sequences import Sequences
from textsift.text.texts import Texts

_MOST_GROUPS, _MOST_ROWS, _SHOWN_CHARACTERS = 50, 10, 300


def copies_of(datasets: list[Dataset], workers: Workers) -> tuple[Integers, Integers]:
    """Over all their rows, a number shared by exact copies, and one shared by near ones too."""
    parts = [dataset.examples.inputs for dataset in datasets]
    texts = Texts.joined([part.texts for part in parts])
    if parts[0].bounds is None:
        tokens = Sequences.of(texts, workers=workers)
        keys, bounds, fingerprints = tokens.keys, tokens.bounds, tokens.fingerprints
    else:
        lengths = [np.diff(part.bounds) for part in parts if part.bounds is not None]
        forms, bounds = Forms.of(texts), bounds_of(np.concatenate(lengths))
        keys = forms.traits[forms.numbers, WORD]
        fingerprints = forms.fingerprints(bounds)
    alone, own = np.diff(bounds) == 0, np.arange(len(fingerprints))
    exact = np.where(alone, own, firsts(fingerprints))
    originals = np.flatnonzero(exact == own)
    near = np.empty_like(own)
    near[originals] = near_copies(keys, bounds[originals], bounds[originals + 1])
    return exact, np.where(alone, len(own) + own, near[exact])


def conflicting(examples: Examples, groups: Integers) -> Mask:
    """Rows in a group whose rows do not all have the same answer."""
    answers, bounds = examples.answers, examples.inputs.bounds
    if bounds is not None:
        places = np.arange(len(answers)) - examples.inputs.spread(bounds[:-1])
        answers = np.add.reduceat(np.sin(places + 0.7 * answers * (places + 1)), bounds[:-1])
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    differs = (answers != answers[first_rows[group_of]]).reshape(len(groups), -1).any(axis=1)
    return np.isin(groups, groups[differs])


def _listed(
    dataset: Dataset, groups: Integers, conflicts: Mask, chosen: Mask
) -> list[dict[str, Any]]:
    """The groups that conflict, and then the largest."""
    names, first, sizes = np.unique(groups[chosen], return_index=True, return_counts=True)
    clashes, examples, found = conflicts[chosen][first], dataset.examples, []
    shown = np.lexsort((-sizes, ~clashes))[:_MOST_GROUPS]
    members = [np.flatnonzero(groups == names[at])[:_MOST_ROWS] for at in shown]
    table = row_table(dataset, np.concatenate([np.empty(0, np.intp), *members])).with_columns(
        pl.col("text").str.head(_SHOWN_CHARACTERS)
    )
    listing = iter(table.to_dicts())
    for at, rows in zip(shown, members, strict=True):
        own = [next(listing) for _ in rows]
        if examples.inputs.bounds is None:
            labels = named(examples.labels, examples.answers[rows])
            own = [row | {"label": label} for row, label in zip(own, labels, strict=True)]
        found.append({"size": int(sizes[at]), "conflict": bool(clashes[at]), "rows": own})
    return found


def duplicates(dataset: Dataset, exact: Integers, near: Integers) -> dict[str, Any]:
    """A near group has at least two different texts."""
    examples, found = dataset.examples, {}
    texts_in = np.bincount(near[np.unique(exact, return_index=True)[1]], minlength=near.max() + 1)
    for name, groups, chosen in (
        ("exact", exact, np.bincount(exact)[exact] > 1),
        ("near", near, texts_in[near] > 1),
    ):
        conflicts = chosen & conflicting(examples, groups)
        if name == "near" and examples.inputs.bounds is not None:
            conflicts[:] = False  # Other tokens must have other tags.
        found[name] = {
            "rows": int(chosen.sum()),
            "groups": len(np.unique(groups[chosen])),
            "conflicting_rows": int(conflicts.sum()),
            "conflicting_groups": len(np.unique(groups[conflicts])),
            "listed": _listed(dataset, groups, conflicts, chosen),
        }
    return found


def overlap(dataset: Dataset, test: Dataset, exact: Integers, near: Integers) -> dict[str, Any]:
    """`exact` and `near` cover the rows of both, in that order."""
    count = len(dataset)
    same, alike = (np.isin(groups[count:], groups[:count]) for groups in (exact, near))
    rows = np.flatnonzero(alike)[np.argsort(~same[alike], kind="stable")][:_MOST_GROUPS]

    def first_match(row: int) -> int:
        groups = exact if same[row] else near
        return int(np.argmax(groups[:count] == groups[count + row]))

    matches = [first_match(row) for row in rows.tolist()]
    table = row_table(test, rows).with_columns(
        pl.col("text").str.head(_SHOWN_CHARACTERS),
        exact=same[rows],
        training_row=dataset.row_numbers[matches],
    )
    return {
        "test_rows": len(test),
        "exact": int(same.sum()),
        "near": int((alike & ~same).sum()),
        "listed": table.to_dicts(),
    }

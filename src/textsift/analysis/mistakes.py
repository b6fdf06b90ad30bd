"""The mistakes that a model was surest of, with the evidence that misled it."""

from typing import Any

import numpy as np

from textsift.analysis.evidence import MOST_PARTS, gather_evidence
from textsift.analysis.items import item_table, named, rows_of
from textsift.arrays import Floats, Integers
from textsift.data.dataset import Dataset
from textsift.model.model import Model
from textsift.tasks.multilabel import Multilabel
from textsift.training.heads import Answered, Judged

_MOST_SHOWN, _MOST_FOR_A_LABEL, _MOST_LABELS = 60, 5, 100
_TEXTS_HIDDEN, _FEWEST_PARTS = 600, 6
_LONGEST_EXCERPT = 600


def _chosen(model: Model, answered: Answered) -> list[tuple[Any, int, int]]:
    """(heading, place among the answers, label to explain), the surest first in each group."""
    rules = model.rules
    values = answered.values
    decisions = answered.decisions
    truth = answered.truth
    doubts = rules.doubts(values, decisions, truth)
    groups: list[tuple[Any, Integers, Floats]] = []
    if not model.labels:
        groups = [
            (side, np.flatnonzero(wrong), doubts)
            for side, wrong in (("too high", decisions > truth), ("too low", decisions < truth))
        ]
    elif isinstance(rules, Multilabel):
        each = rules.label_doubts(values, truth)
        for at, label in enumerate(model.labels[:_MOST_LABELS]):
            mistaken = (truth[:, at] >= 0) & (decisions[:, at] != truth[:, at])
            groups.append((label, np.flatnonzero(mistaken), each[:, at]))
    else:
        wrong = np.flatnonzero(decisions != truth)
        groups = [
            (label, wrong[truth[wrong] == at], doubts)
            for at, label in enumerate(model.labels[:_MOST_LABELS])
        ]
    count = int(np.clip(_MOST_SHOWN // len(groups), 1, _MOST_FOR_A_LABEL))

    def to_explain(group: int, place: int) -> int:
        if decisions.ndim == 2:
            return group
        return int(decisions[place]) if model.labels else 0

    return [
        (heading, place, to_explain(at, place))
        for at, (heading, places, own) in enumerate(groups)
        for place in places[np.argsort(-own[places], kind="stable")[:count]].tolist()
    ]


def excerpt(text: str, words: list[dict[str, Any]]) -> dict[str, Any]:
    """The stretch of a long text with the most evidence."""
    start = 0
    if len(text) > _LONGEST_EXCERPT and words:
        starts = np.array([word["start"] for word in words])
        sums = np.cumsum([0, *(abs(word["weight"]) for word in words)])
        held = sums[np.searchsorted(starts, starts + _LONGEST_EXCERPT)] - sums[:-1]
        if best := int(held.argmax()):
            start = int(starts[best])
    end, lead = start + _LONGEST_EXCERPT, "… " * bool(start)
    shift = len(lead) - start
    kept = [
        {**word, "start": word["start"] + shift, "end": word["end"] + shift}
        for word in words
        if start <= word["start"] and word["end"] <= end
    ]
    return {"text": lead + text[start:end] + " …" * (end < len(text)), "words": kept}


def _marks(
    model: Model, dataset: Dataset, items: Integers, labels: Integers, threads: int | None
) -> list[list[dict[str, Any]]]:
    inputs = dataset.examples.inputs
    if inputs.bounds is None:
        parts = int(np.clip(_TEXTS_HIDDEN // len(items), _FEWEST_PARTS, MOST_PARTS))
        return [
            one.words() for one in gather_evidence(model, inputs[items], labels, threads, parts)
        ]
    marks = []
    for item, row in zip(items.tolist(), rows_of(dataset, items).tolist(), strict=True):
        *before, token = inputs.texts[inputs.bounds[row] : item + 1].strings()
        start = sum(map(len, before)) + len(before)
        marks.append([{"start": start, "end": start + len(token), "weight": 1.0}])
    return marks


def worst_mistakes(
    model: Model, dataset: Dataset, judged: Judged, threads: int | None
) -> dict[Any, list[dict[str, Any]]]:
    if not (chosen := _chosen(model, judged.answered)):
        return {}
    headings = [heading for heading, _, _ in chosen]
    places = np.array([place for _, place, _ in chosen], np.intp)
    labels = np.array([label for _, _, label in chosen], np.intp)
    items = judged.items[places]
    answered = judged.answered[places]
    found = dict[Any, list[dict[str, Any]]]()
    examples = dataset.examples
    marks = _marks(model, dataset, items, labels, threads)
    given = named(examples.labels, examples.answers[items])
    predicted = named(model.rules.labels, answered.decisions)
    for at, row in enumerate(item_table(dataset, items).to_dicts()):
        row |= {"label": given[at], "prediction": predicted[at], **excerpt(row["text"], marks[at])}
        if model.labels:
            shares = (
                answered.values[:, [1]]
                if model.task == "tagging"
                else model.rules.probabilities(answered.values)
            )
            row["probability"] = float(shares[at, labels[at] % shares.shape[1]])
        found.setdefault(headings[at], []).append(row)
    return found

"""Explains any model: what is lost from its score when one part of the input is hidden."""

from dataclasses import dataclass, field

import numpy as np

from textsift.arrays import Floats, Integers, bounds_of
from textsift.data.examples import Columns, Inputs
from textsift.model.model import Model, scores_of
from textsift.text.texts import Texts
from textsift.text.tracing import locate_tokens

_NEAR = 30
_NO_WORD, _NO_LETTERS = "qxzqxzq", "qxz"


@dataclass(frozen=True)
class Occlusion:
    score: float
    spans: Integers
    weights: Floats
    columns: dict[str, float] = field(default_factory=dict)


def _log_odds(model: Model, inputs: Inputs, output: int, threads: int | None) -> Floats:
    """Among classes, that of the one against all the others."""
    logits = scores_of(model, inputs, threads).logits.astype(np.float64)
    if model.task not in ("multiclass", "tagging"):
        return logits[:, output]
    return logits[:, output] - np.logaddexp.reduce(np.delete(logits, output, axis=1), axis=1)


def _blanked_in_turn(columns: Columns | None, count: int) -> Columns | None:
    """Copies of one row, of which the last ones each lack a column."""
    if columns is None:
        return None
    copies = columns[np.zeros(count, np.intp)]
    numbers = columns.numbers.shape[1]
    levels = columns.levels.shape[1]
    copies.numbers[count - levels - numbers + np.arange(numbers), np.arange(numbers)] = np.nan
    copies.levels[count - levels + np.arange(levels), np.arange(levels)] = 0
    return copies


def hide_words(
    model: Model, row: Inputs, output: int, most_parts: int, threads: int | None
) -> Occlusion:
    """A long text is hidden a run of words at a time."""
    (text,), tokens = row.texts.strings(), locate_tokens(row.texts).spans
    runs = np.array_split(tokens, min(len(tokens), most_parts)) if len(tokens) else []
    spans = np.array([(run[0, 0], run[-1, 1]) for run in runs], np.int64).reshape(-1, 2)
    variants = Texts.from_strings(
        [
            text,
            *(f"{text[:start]} {text[end:]}" for start, end in spans.tolist()),
            *[text] * len(model.layout.features),
        ]
    )
    inputs = Inputs(variants, _blanked_in_turn(row.columns, len(variants)))
    scores = _log_odds(model, inputs, output, threads)
    lost = scores[0] - scores[1:]
    return Occlusion(
        float(scores[0]),
        spans,
        lost[: len(spans)],
        dict(zip(model.layout.features, lost[len(spans) :].tolist(), strict=True)),
    )


def hide_near_token(
    model: Model,
    tokens: list[str],
    offsets: list[tuple[int, int]],
    place: int,
    tag: int,
    threads: int | None,
) -> Occlusion:
    """Each word nearby becomes an unknown one. So do the token's own start and end, in turn."""
    first, last = max(place - _NEAR, 0), min(place + _NEAR + 1, len(tokens))
    changes = [(at, _NO_WORD, offsets[at]) for at in range(first, last)]
    word, (start, end), part = tokens[place], offsets[place], len(_NO_LETTERS)
    if len(word) >= 2 * part:
        changes[place - first : place - first + 1] = [
            (place, _NO_LETTERS + word[part:], (start, start + part)),
            (place, word[:-part] + _NO_LETTERS, (end - part, end)),
        ]
    window = tokens[first:last]
    variants = [
        window,
        *([*window[: at - first], new, *window[at - first + 1 :]] for at, new, _ in changes),
    ]
    inputs = Inputs(
        Texts.from_strings([word for own in variants for word in own]),
        bounds=bounds_of(np.full(len(variants), len(window))),
    )
    scores = _log_odds(model, inputs, tag, threads)[place - first :: len(window)]
    return Occlusion(
        float(scores[0]), np.array([span for *_, span in changes]), scores[0] - scores[1:]
    )

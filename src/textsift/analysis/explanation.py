"""Why a model gave one text its answer."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from textsift.analysis.evidence import Evidence, answered_labels, gather_evidence
from textsift.analysis.occlusion import hide_near_token
from textsift.analysis.result import Result
from textsift.arrays import bounds_of
from textsift.data.examples import Inputs, Label
from textsift.errors import TextsiftError, listed, quoted
from textsift.model.model import Model, scores_of
from textsift.tasks.base import Scores


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    kind: ClassVar[str] = "explanation"

    text: str
    prediction: Any
    label: Label | None
    """What the weights are for. Regression has none."""
    probability: float | None
    score: float
    """The label's score before calibration, or the predicted amount."""
    bias: float | None
    """With it the contributions add up to the score. None if they come from hiding words."""
    contributions: list[dict[str, Any]]
    """Each has `text`, `start`, `end` and `weight`. The strongest come first."""
    words: list[dict[str, Any]]
    """The same weights shared out over the tokens, in order, to colour the text by."""
    known: bool
    token: dict[str, Any] | None = None
    """For a tagger, the one that is explained."""

    def __repr__(self) -> str:
        top = ", ".join(
            f"{part['text']!r} {part['weight']:+.2f}" for part in self.contributions[:3]
        )
        return f"<Explanation of {self.prediction!r}: {top}>"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"method": "occlusion" if self.bias is None else "exact"}


def _explanation(
    model: Model,
    scores: Scores,
    item: int,
    prediction: Any,
    label: int,
    evidence: Evidence,
    token: dict[str, Any] | None = None,
) -> Explanation:
    named: Label | None = None
    share: float | None = None
    if model.labels:
        named, share = model.labels[label], float(model.probabilities(scores)[item, label])
    return Explanation(
        evidence.text,
        prediction,
        named,
        share,
        evidence.score,
        evidence.bias,
        evidence.contributions(),
        evidence.words(),
        bool(scores.known[item]),
        token,
    )


def explain_rows(
    model: Model, inputs: Inputs, label: Label | None, threads: int | None
) -> list[Explanation]:
    scores = scores_of(model, inputs, threads)
    decisions = model.decide(scores)
    labels = answered_labels(model, model.head.apply(scores), decisions)
    labels = labels if label is None else np.full(len(inputs), model.label_number(label))
    rows = zip(
        model.rules.name_decisions(decisions),
        labels.tolist(),
        gather_evidence(model, inputs, labels, threads),
        strict=True,
    )
    return [_explanation(model, scores[row : row + 1], 0, *own) for row, own in enumerate(rows)]


def _place_of(tokens: list[str], token: str | int) -> int:
    if isinstance(token, str) and token in tokens:
        return tokens.index(token)
    if str(token).isdecimal() and 1 <= int(token) <= len(tokens):
        return int(token) - 1
    raise TextsiftError(
        f"There is no token {quoted(token)}. Give one of {listed(tokens)}, or its place from 1."
    )


def explain_token(
    model: Model,
    text: str | list[str],
    token: str | int | None,
    label: Label | None,
    threads: int | None,
) -> Explanation:
    """By default, the token that the model is least sure of."""
    assert model.layout.splitting is not None
    if isinstance(text, str):
        offsets = model.layout.splitting.spans(text)
    else:
        starts = bounds_of(np.array([len(word) + 1 for word in text], np.int64)).tolist()
        offsets = [(start, start + len(word)) for start, word in zip(starts, text, strict=False)]
        text = " ".join(text)
    tokens = [text[start:end] for start, end in offsets]
    if not tokens:
        raise TextsiftError("The text has no tokens to explain.")
    (scores,) = model.in_pieces(lambda scores, _: scores, [tokens], threads)
    decisions = model.decide(scores)
    sureness = model.probabilities(scores)[np.arange(len(tokens)), decisions]
    place = int(sureness.argmin()) if token is None else _place_of(tokens, token)
    tag = int(decisions[place]) if label is None else model.label_number(label)
    hidden = hide_near_token(model, tokens, offsets, place, tag, threads)
    evidence = Evidence.by_hiding(text, hidden)
    which = {
        "text": tokens[place],
        "place": place + 1,
        "start": offsets[place][0],
        "end": offsets[place][1],
    }
    return _explanation(model, scores, place, model.labels[decisions[place]], tag, evidence, which)

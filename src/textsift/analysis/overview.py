"""What a model learned."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from textsift.analysis.histograms import histogram
from textsift.analysis.result import Result
from textsift.arrays import Floats
from textsift.data.examples import Inputs
from textsift.learners.additive import AdditiveScorer
from textsift.model.model import Model, scores_of
from textsift.text.texts import Texts

TOP = 10
_MOST_CELLS, _MOST_WORDS_FOR_A_NETWORK = 4_000_000, 2000


@dataclass(frozen=True, repr=False)
class Overview(Result):
    kind: ClassVar[str] = "overview"

    task: str
    model: str
    labels: list[Any]
    calibrated: bool
    features: dict[Any, list[dict[str, Any]]]
    """For each label its most telling words and phrases, with their `probability` alone. For
    regression, those that give the "highest" and "lowest" `prediction`."""
    weights: dict[str, Any] | None
    """For a linear model, a histogram."""
    intercept: Any
    coefficients: dict[str, Any]
    layers: list[dict[str, Any]]
    networks: int
    """How many have those layers."""

    def __repr__(self) -> str:
        return f"<Overview of a {self.task} model>"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def _strengths(model: Model, words: list[str], values: Floats) -> Floats:
    """[words, labels]. A linear model's own weight says more than a score that is shared."""
    scorer = model.scorer
    if isinstance(scorer, AdditiveScorer):
        places = dict(zip(scorer.names.strings(), scorer.names.features.tolist(), strict=True))
        values = scorer.coefficients[[places[word] for word in words]]
    if model.task in ("multiclass", "tagging"):
        # Against the strongest rival, so that a word which fits several labels comes later.
        second, best = np.sort(values, axis=1)[:, -2:].T
        values = values - np.where(values == best[:, None], second[:, None], best[:, None])
    return (
        np.c_[-values, values]
        if model.rules.outputs == 1 and model.task != "multilabel"
        else values
    )


def _telling(model: Model, top: int, threads: int | None) -> dict[Any, list[dict[str, Any]]]:
    most = (
        _MOST_WORDS_FOR_A_NETWORK if model.scorer.layers() else _MOST_CELLS // model.rules.outputs
    )
    if not (words := [word for word in model.scorer.common_words()[:most] if word.strip()]):
        return {}
    bounds = np.arange(len(words) + 1) if model.layout.splitting else None
    scores = scores_of(model, Inputs(Texts.from_strings(words), bounds=bounds), threads)
    values = model.head.apply(scores)
    strengths = _strengths(model, words, values)
    alone = model.rules.probabilities(values) if model.labels else np.c_[values, values]
    figure = "probability" if model.labels else "prediction"
    return {
        label: [
            {
                "text": words[word],
                "weight": float(strengths[word, at]),
                figure: float(alone[word, at]),
            }
            for word in np.argsort(-strengths[:, at], kind="stable")[:top].tolist()
            if strengths[word, at] > 0 or not isinstance(model.scorer, AdditiveScorer)
        ]
        for at, label in enumerate(model.labels or ["lowest", "highest"])
    }


def overview(model: Model, top: int, threads: int | None) -> Overview:
    scorer, record, weights = model.scorer, model.training, None
    if isinstance(scorer, AdditiveScorer) and scorer.text.weights.size:
        weights = histogram(scorer.coefficients.ravel(), 61)
    features = _telling(model, top, threads)
    return Overview(
        model.task,
        record["model"],
        model.labels,
        record["calibrated"],
        features,
        weights,
        record.get("intercept"),
        record.get("coefficients", {}),
        scorer.layers(),
        record.get("networks", 1),
    )

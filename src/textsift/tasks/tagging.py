"""A tag for each token. Its items are tokens, and their `marks` tell where sentences start."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data.examples import Label
from textsift.data.tags import OUTSIDE, Entities, Scheme
from textsift.tasks import metrics
from textsift.tasks.base import Answers, Head, Scores
from textsift.tasks.calibration import fit_softmax
from textsift.tasks.classes import Multiclass, confusion
from textsift.tasks.curve import Curve
from textsift.tasks.decoding import Decoder
from textsift.tasks.quality import Estimate, Quality

FIRST, SEEN = 1, 2
"""The bits of a token's marks. SEEN is for a word that the model had in training."""

_OUTSIDE_CUTOFFS = (0.5, 0.0, 1.0, 1.5, 2.0, -0.5)
_LUCKY_ENTITIES = 1.0


def token_marks(bounds: Integers, seen: Mask) -> Array:
    marks = np.append(seen * np.uint8(SEEN), np.uint8(0))
    marks[bounds[:-1]] |= FIRST
    return marks[:-1]


def _at_starts(entities: Entities, count: int) -> Integers:
    """For each token, the end and kind of the entity that starts there, as one number, or 0."""
    found = np.zeros(count, np.int64)
    found[entities.starts] = entities.ends << 16 | entities.kinds
    return found


def _entity_counts(scheme: Scheme, decisions: Array, answers: Array, first: Mask) -> list[Integers]:
    """The right, the predicted and the true entities, by `_at_starts`."""
    claimed, true = (
        _at_starts(scheme.entities(tags, first), len(tags)) for tags in (decisions, answers)
    )
    return [np.where(claimed == true, true, 0), claimed, true]


def _accuracy(right: Mask, tokens: Mask, starts: Integers) -> Estimate:
    """Wilson's interval, widened as far as the mistakes gather in some sentences."""
    alone = metrics.proportion(right[tokens])
    together = metrics.ratio(right & tokens, tokens).in_runs(starts).estimate()
    return Estimate(
        alone.value,
        min(alone.low, together.low),
        max(alone.high, together.high),
        together.influence,
    )


def _entity_estimates(counts: list[Integers], starts: Integers) -> dict[str, Estimate]:
    right, claimed, true = ((part > 0).astype(np.int8) for part in counts)
    pairs = {
        "entity_f1": (2 * right, claimed + true),
        "entity_precision": (right, claimed),
        "entity_recall": (right, true),
    }
    return {
        name: metrics.ratio(*pair).in_runs(starts).estimate()
        if pair[1].any()
        else Estimate(0.0, 0.0, 1.0)
        for name, pair in pairs.items()
    }


def _per_entity(scheme: Scheme, counts: list[Integers]) -> dict[str, dict[str, float]]:
    totals = (
        np.bincount(part[part > 0] & 0xFFFF, minlength=len(scheme.names)).tolist()
        for part in counts
    )
    return {
        name: metrics.label_figures(*own) for name, *own in zip(scheme.names, *totals, strict=True)
    }


class Tagging(Multiclass):
    name = "tagging"
    objectives: tuple[str, ...] = (
        "log_loss",
        "log_likelihood",
        "accuracy",
        "accuracy_unseen",
        "entity_f1",
        "macro_f1",
        "ece",
    )

    def __init__(self, labels: Sequence[Label]) -> None:
        super().__init__(labels)
        self.scheme = Scheme.of(labels)
        if self.scheme is None:
            self.objectives = tuple(name for name in self.objectives if name != "entity_f1")
        self._decoder = Decoder(self.scheme) if self.scheme and self.scheme.has_begin else None

    def strata(self, answers: Array) -> Integers:
        return np.zeros(len(answers), np.intp)

    def calibrate(self, plain: Head, logits: Floats, answers: Answers) -> Curve:
        return fit_softmax(logits, answers.values, answers.weights, np.zeros(self.outputs))[0]

    def tune(self, head: Head, scores: Scores, answers: Answers, metric: str | None) -> Head:
        """Entity F1 gains from claiming an entity that is somewhat less likely than none."""
        scheme = self.scheme
        if scheme is None or scores.marks is None or metric in ("accuracy", "accuracy_unseen"):
            return head
        values = head.apply(scores)
        outside = scheme.roles == OUTSIDE
        marks = scores.marks

        def merit(cutoff: float) -> float:
            decisions = self.decide(values - cutoff * outside, marks)
            counts = _entity_counts(scheme, decisions, answers.values, marks & FIRST > 0)
            right, claimed, true = (int(np.count_nonzero(part)) for part in counts)
            luck = _LUCKY_ENTITIES * abs(cutoff - _OUTSIDE_CUTOFFS[0])
            return (2 * right - luck) / max(claimed + true, 1)

        return replace(head, cutoff=max(_OUTSIDE_CUTOFFS, key=merit) * outside.astype(np.float64))

    def decide(self, margins: Floats, marks: Array | None = None) -> Array:
        if self._decoder is None or marks is None:
            return margins.argmax(axis=1)
        return self._decoder.decode(margins, marks & FIRST > 0)

    def condense(self, values: Floats, marks: Array | None, answers: Array) -> Floats:
        assert marks is not None
        shares, known = self.probabilities(values), answers < self.outputs
        of_truth = shares[np.arange(len(shares)), answers * known] * known
        return np.stack(
            [of_truth, shares.max(axis=1), shares.argmax(axis=1) == answers, marks], axis=1
        )

    def measure(
        self, values: Floats, decisions: Array, answers: Array, unseen: Sequence[Label] = ()
    ) -> Quality:
        of_truth, highest, highest_is_right, marks = values.T
        first, seen = (marks.astype(np.uint8) & bit > 0 for bit in (FIRST, SEEN))
        labels, right = [*self.labels, *unseen], decisions == answers
        starts, per_entity = np.flatnonzero(first), {}
        estimates = {"accuracy": _accuracy(right, np.ones_like(right), starts)}
        for name, tokens in (("accuracy_seen", seen), ("accuracy_unseen", ~seen)):
            if tokens.any():
                estimates[name] = _accuracy(right, tokens, starts)
        if self.scheme is not None:
            scheme = Scheme.reading(labels)
            counts = _entity_counts(scheme, decisions, answers, first)
            estimates |= _entity_estimates(counts, starts)
            per_entity = _per_entity(scheme, counts)
        figures, macro_f1 = metrics.class_figures(decisions, answers, len(labels))
        per_label = dict(zip(labels, figures, strict=True))
        estimates["macro_f1"] = macro_f1.in_runs(starts).estimate()
        estimates["log_loss"] = metrics.log_loss(of_truth).in_runs(starts).estimate(highest=np.inf)
        estimates["ece"] = (
            metrics.calibration_error(highest, highest_is_right > 0).in_runs(starts).estimate()
        )
        return Quality(
            int(first.sum()),
            estimates,
            per_label,
            confusion(labels, decisions, answers),
            per_entity,
        )

    def forecasts(self, values: Floats, answers: Array) -> tuple[Floats, Mask]:
        return values[:, 1], values[:, 2] > 0

    def doubts(self, values: Floats, decisions: Array, answers: Array) -> Floats:
        return np.where(values[:, 2] > 0, 0, values[:, 1]) - values[:, 0]

    def label_scores(
        self, values: Floats, answers: Array, labels: Iterable[int]
    ) -> Iterator[tuple[Floats, Mask]]:
        return iter(())

    def baseline(
        self, prior: Floats, answers: Array, unseen: Sequence[Label] = ()
    ) -> dict[str, float]:
        of_truth = np.append(np.exp(prior), np.zeros(len(unseen)))[answers]
        accuracy = float((answers == prior.argmax()).mean())
        return {"accuracy": accuracy, "log_loss": metrics.log_loss(of_truth).value}

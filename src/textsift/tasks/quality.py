"""Measured quality, as plain data."""

from dataclasses import dataclass, field, replace
from typing import Any

from textsift.arrays import Floats
from textsift.data.examples import Label

_LOWER_IS_BETTER = ("log_loss", "brier", "ece", "mae", "rmse")


def merit(metric: str, value: float) -> float:
    """The value, negated if need be so that more is better."""
    return -value if metric in _LOWER_IS_BETTER else value


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float
    influence: Floats | None = field(default=None, repr=False, compare=False)
    """How far each row pulls it, so that two figures from the same rows can be compared."""

    def moved(self, value: float, narrowing: float) -> "Estimate":
        below, above = (narrowing * abs(end - self.value) for end in (self.low, self.high))
        return Estimate(value, value - below, value + above)


@dataclass(frozen=True)
class Confusion:
    labels: list[Label]
    counts: list[list[int]]
    """counts[i][j] rows of labels[i] were predicted as labels[j]."""


@dataclass(frozen=True)
class Quality:
    rows: int
    estimates: dict[str, Estimate]
    """A metric that these rows leave undefined, such as `roc_auc` for one class, is absent."""
    per_label: dict[Label, dict[str, float]] = field(default_factory=dict)
    confusion: Confusion | None = None
    per_entity: dict[str, dict[str, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if loss := self.estimates.get("log_loss"):
            self.estimates["log_likelihood"] = Estimate(-loss.value, -loss.high, -loss.low)

    @property
    def metrics(self) -> dict[str, float]:
        return {name: estimate.value for name, estimate in self.estimates.items()}

    @property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return {name: (estimate.low, estimate.high) for name, estimate in self.estimates.items()}

    def without_influences(self) -> "Quality":
        bare = {name: replace(own, influence=None) for name, own in self.estimates.items()}
        return Quality(self.rows, bare, self.per_label, self.confusion, self.per_entity)

    def to_dict(self) -> dict[str, Any]:
        return {
            "metrics": self.metrics,
            "intervals": {name: list(interval) for name, interval in self.intervals.items()},
            "per_label": self.per_label,
            "confusion": self.confusion and vars(self.confusion),
            **({"per_entity": self.per_entity} if self.per_entity else {}),
        }

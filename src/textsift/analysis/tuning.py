"""What `tune` found."""

from dataclasses import dataclass
from typing import Any, ClassVar

from textsift.analysis.result import Result
from textsift.arrays import Integers
from textsift.model.model import Model


@dataclass(frozen=True, repr=False)
class Tuning(Result):
    kind: ClassVar[str] = "training"

    model: Model
    """The best candidate, refitted on all the rows."""
    metric: str
    results: list[dict[str, Any]]
    """One for each candidate that was tried, the best first."""
    untried: int
    """How many candidates the time limit left out."""
    folds: Integers
    """The fold that validated each usable row, or -1. Empty if the rows were streamed."""

    @property
    def best(self) -> dict[str, Any]:
        return self.results[0]

    def __repr__(self) -> str:
        best = self.best
        found = f"{best['model']} {best['options']}, {self.metric} {best['mean']:.4f}"
        return f"<Tuning of {len(self.results):,} candidates: {found}>"

    def to_dict(self) -> dict[str, Any]:
        found = {"best": self.best, "results": self.results, "untried": self.untried}
        return {**self.model.training, "metric": self.metric, **found}

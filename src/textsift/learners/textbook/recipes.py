"""The options of the textbook models."""

from dataclasses import dataclass
from typing import Any, ClassVar

from textsift.learners.features import FeatureOptions, Limits
from textsift.learners.options import choice, number, option
from textsift.tasks.base import Targets

WEIGHTINGS = ("counts", "binary", "tfidf", "nb")
BAYES, LOGISTIC, SQUARE, HINGE = range(4)


@dataclass(frozen=True)
class Recipe:
    loss: int
    alpha: float
    """For naive Bayes what is added to each count. Otherwise the objective is the sum of the rows'
    losses plus alpha |w|^2 / 2, with half the squared error or squared hinge as a loss."""
    weighting: str
    limits: Limits
    explicit: bool
    shown: tuple[str, float]
    """The option that `alpha` came from."""
    units: str
    """How numeric columns are taken: see `ColumnFeatures`."""

    def describe(self) -> dict[str, Any]:
        return {self.shown[0]: self.shown[1], "weighting": self.weighting, **self.limits.describe()}


@dataclass(frozen=True)
class TextbookOptions(FeatureOptions):
    loss: ClassVar[int]

    weighting: str = option("tfidf", "What a row holds for each feature", choice(*WEIGHTINGS))

    def _recipe(self, alpha: float, shown: str) -> Recipe:
        given = shown, getattr(self, shown)
        units = "counts" if self.loss == BAYES else "own"
        return Recipe(self.loss, alpha, self.weighting, self.limits(1), self.explicit, given, units)


@dataclass(frozen=True)
class BayesOptions(TextbookOptions):
    loss = BAYES

    weighting: str = option("counts", "What a row holds for each feature", choice(*WEIGHTINGS[:3]))
    alpha: float = option(1.0, "What is added to every count", number(0, 1e9))

    def recipe(self, targets: Targets) -> Recipe:
        return self._recipe(self.alpha, "alpha")


@dataclass(frozen=True)
class LogisticOptions(TextbookOptions):
    loss = LOGISTIC

    C: float = option(1.0, "How closely to fit the training rows", number(1e-9, 1e12))

    def recipe(self, targets: Targets) -> Recipe:
        return self._recipe(1 / self.C, "C")


@dataclass(frozen=True)
class RidgeOptions(TextbookOptions):
    loss = SQUARE

    alpha: float = option(1.0, "The penalty on the squared weights", number(0, 1e9))

    def recipe(self, targets: Targets) -> Recipe:
        return self._recipe(self.alpha, "alpha")

"""What training asks of a learner, and what a model asks of the scorer that it returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, ClassVar, Protocol

from textsift.arrays import Array, Floats, Integers, Keys, Mask
from textsift.data.examples import Inputs
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores, Targets
from textsift.text.tokens import tokenize

LOG_ODDS_PER_MARGIN = 4.0
"""About what calibration finds, so that a model without it still gives usable probabilities."""


@dataclass(frozen=True)
class Attribution:
    """Exactly what makes up one output's score for each of some rows."""

    bias: Floats
    terms: Integers
    """[terms, 4], as in `Trace`. Each word or phrase of a row is there once."""
    weights: Floats
    columns: Floats
    """[rows, other columns]"""
    punctuation: bool
    """Whether the terms' tokens count punctuation marks."""


class Scorer(ABC):
    kind: ClassVar[str]
    """Names the class in a model file."""

    @property
    @abstractmethod
    def outputs(self) -> int: ...

    @property
    @abstractmethod
    def vocabulary(self) -> list[str]:
        """The features that it has readable names for, sorted."""

    def tokenize(self, text: str) -> list[str]:
        return tokenize(text)

    def threads(self, workers: Workers) -> AbstractContextManager[Workers]:
        """The workers to score on. One with threads of its own takes over their limit."""
        return nullcontext(workers)

    @abstractmethod
    def score(self, inputs: Inputs) -> Scores:
        """Called from several threads at once, each with a piece of a batch."""

    def attribute(self, inputs: Inputs, outputs: Integers) -> Attribution | None:
        """For one output of each row. None if its scores are no sum over parts of the text."""
        return None

    def common_words(self) -> list[str]:
        """Words and phrases that it may show, the commonest first."""
        return []

    def layers(self) -> list[dict[str, Any]]:
        """For a network, each layer's `name`, `shape`, and `trainable` and `frozen` parameters."""
        return []

    @abstractmethod
    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """Everything needed to score, as JSON and arrays. `open_scorer` undoes it."""


@dataclass(frozen=True)
class Opening:
    """What a user may give to open a saved network."""

    module: Callable[..., Any] | None = None
    device: str | None = None


@dataclass(frozen=True, eq=False)
class Trial:
    """One fit. Nothing in it may depend on the labels of rows outside `train`."""

    recipes: tuple[Any, ...]
    """The learner's own settings. With several, the fit is the mean of one model for each."""
    train: Mask
    validate: Mask
    keep: bool = False
    """Whether the scorer is wanted, or only its scores."""
    rough: bool = False
    """Whether the scores are only to rank recipes, so that the fit may stop early."""


@dataclass(frozen=True)
class Outcome:
    scores: Scores
    """For the items of the trial's `validate` rows, in order."""
    scorer: Scorer | None
    record: dict[str, Any] = field(default_factory=dict)
    """What else to tell of a kept fit, such as its `history`, as JSON."""


@dataclass(frozen=True)
class Whole:
    """The data that a learner's rows are only a sample of."""

    size: int
    most_features: int


@dataclass(frozen=True)
class Material:
    """What a learner is made from."""

    inputs: Inputs
    targets: Targets
    dev: tuple[Inputs, Targets] | None
    """Rows that the user set aside to tell when to stop."""
    seed: int
    device: str | None
    workers: Workers
    whole: Whole | None = None


class Learner(Protocol):
    """Made for shuffled inputs and some variants of its options, all with the same `reading`.

    What needs no labels is prepared once, for all trials.
    """

    @property
    def fingerprints(self) -> Keys:
        """Equal for texts that the learner cannot tell apart."""

    def recipes(self) -> list[Any]:
        """One for each variant."""

    def neighbours(self, recipe: Any, outputs: int) -> list[Any]:
        """The recipes that a search should compare, starting with this one."""

    def describe(self, recipe: Any) -> dict[str, Any]:
        """The options that would ask for this recipe, as JSON."""

    def fit(
        self, targets: Targets, trials: Sequence[Trial], max_bytes: int | None
    ) -> list[Outcome]:
        """Trials come together so that they can share passes over the data.

        With `max_bytes`, each trial's scores come from a scorer whose arrays fit in that size.
        """

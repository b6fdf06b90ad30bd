"""What each name given to `--model` stands for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from textsift.errors import TextsiftError, listed, quoted
from textsift.learners.linear.learner import LinearLearner
from textsift.learners.linear.recipes import LinearOptions
from textsift.learners.protocol import Learner
from textsift.runtime.workers import Workers
from textsift.tasks.base import Targets
from textsift.text.texts import Texts


@dataclass(frozen=True)
class NoOptions:
    pass


@dataclass(frozen=True)
class Family:
    options: type
    learner: Callable[[Texts, Targets, Any, int, Workers], Learner]
    searches: bool


def _auto(texts: Texts, targets: Targets, _: NoOptions, seed: int, workers: Workers) -> Learner:
    return LinearLearner(texts, targets, LinearOptions(), seed, workers)


FAMILIES = {
    "auto": Family(NoOptions, _auto, searches=True),
    "linear": Family(LinearOptions, LinearLearner, searches=False),
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise TextsiftError(f"There is no model {quoted(name)}. Choose from {listed(FAMILIES)}.")
    return FAMILIES[name]

"""What each name given to `--model` stands for."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from textsift.errors import TextsiftError, listed, quoted
from textsift.learners.crf.learner import CrfLearner, CrfOptions
from textsift.learners.linear.learner import LinearLearner
from textsift.learners.linear.recipes import LinearOptions
from textsift.learners.options import parse_options
from textsift.learners.protocol import Learner, Material
from textsift.learners.textbook.recipes import BayesOptions, LogisticOptions, RidgeOptions
from textsift.text.cleaning import Cleaning

_CLASSES = ("binary", "multiclass", "multilabel")
_WHOLE_TEXTS = (*_CLASSES, "regression")


@dataclass(frozen=True)
class NoOptions:
    cleaning = Cleaning()
    reading = ("auto",)


@dataclass(frozen=True)
class Family:
    options: type
    """Its instances have `cleaning`, and `reading`, which is equal if they can share a learner."""
    learner: Callable[[Material, Sequence[Any]], Learner]
    tasks: tuple[str, ...]
    searches: bool = False
    textbook: bool = False
    """Whether users expect its own solution, so that amounts are not rescaled."""
    one_split_from: float = math.inf
    """With so many rows, it is validated on one held-out split unless --folds is given."""
    stops_early: bool = False


def _textbook(material: Material, variants: Sequence[Any]) -> Learner:
    from textsift.learners.textbook.learner import TextbookLearner

    return TextbookLearner(material.inputs, material.targets, variants, material.workers)


def _linear(material: Material, variants: Sequence[Any]) -> Learner:
    inputs = material.inputs
    if (inputs.columns is not None and not inputs.texts.lengths.any()) or variants[0].counted:
        return _textbook(material, variants)
    return LinearLearner(inputs, material.targets, variants, material.seed, material.workers)


def _auto(material: Material, _: Sequence[Any]) -> Learner:
    return _linear(material, [LinearOptions()])


FAMILIES = {
    "auto": Family(NoOptions, _auto, _WHOLE_TEXTS, searches=True),
    "linear": Family(LinearOptions, _linear, _WHOLE_TEXTS),
    "nb": Family(BayesOptions, _textbook, _CLASSES, textbook=True),
    "logistic": Family(LogisticOptions, _textbook, _CLASSES, textbook=True),
    "ridge": Family(RidgeOptions, _textbook, _WHOLE_TEXTS, textbook=True),
    "crf": Family(CrfOptions, CrfLearner, ("tagging",), one_split_from=300, stops_early=True),
}


def model_for(name: str, task: str) -> str:
    return "crf" if (name, task) == ("auto", "tagging") else name


def family_named(name: str) -> Family:
    if not isinstance(name, str) or name not in FAMILIES:
        raise TextsiftError(f"There is no model {quoted(name)}. Choose from {listed(FAMILIES)}.")
    return FAMILIES[name]


@dataclass(frozen=True)
class Candidate:
    """A model and its options."""

    model: str
    family: Family
    options: Any

    @classmethod
    def of(cls, model: str, given: Mapping[str, object] | None) -> "Candidate":
        if not isinstance(given, Mapping | None):
            raise TextsiftError(
                f"options is a dictionary, such as {{'C': 1}}, not {quoted(given)}."
            )
        family = family_named(model)
        return cls(model, family, parse_options(family.options, given or {}, model))

    def check_task(self, task: str) -> None:
        if task not in self.family.tasks:
            able = [name for name, family in FAMILIES.items() if task in family.tasks]
            raise TextsiftError(
                f"The model {self.model!r} cannot do the task {task}. Choose from {listed(able)}."
            )

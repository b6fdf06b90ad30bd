"""What each name given to `--model` stands for."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from textsift.errors import TextsiftError, listed, quoted
from textsift.learners.crf.learner import CrfLearner, CrfOptions
from textsift.learners.linear.learner import LinearLearner
from textsift.learners.linear.recipes import LinearOptions
from textsift.learners.neural import options as networks
from textsift.learners.options import Kind, option, parse_options
from textsift.learners.protocol import Learner, Material
from textsift.learners.textbook.recipes import BayesOptions, LogisticOptions, RidgeOptions
from textsift.learners.vectors import VectorOptions
from textsift.runtime.extras import require
from textsift.text.cleaning import Cleaning

_CLASSES = ("binary", "multiclass", "multilabel")
_WHOLE_TEXTS = (*_CLASSES, "regression")
_ALL = (*_WHOLE_TEXTS, "tagging")


@dataclass(frozen=True)
class NoOptions:
    cleaning = Cleaning()
    reading = ("auto",)


def _names(value: Any) -> tuple[str, ...]:
    names = tuple(map(str.strip, re.split(r"[,+]", value) if isinstance(value, str) else value))
    if not set(names) <= FAMILIES.keys() - {"best"}:
        raise ValueError(value)
    return names


@dataclass(frozen=True)
class BestOptions(VectorOptions):
    members: tuple[str, ...] | None = option(
        None, "The models to try", Kind("such as auto,embed,gru", _names)
    )
    encoder: str | None = option(
        None, "The pretrained model", Kind("a name on the hub, or a folder", os.fspath)
    )

    cleaning = Cleaning()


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
    streams: bool = False
    extra: str | None = None
    """What must be installed."""
    blends: bool = False
    """Whether it is a blend of other families, as `members_of` lists them."""


def _textbook(material: Material, variants: Sequence[Any]) -> Learner:
    from textsift.learners.textbook.learner import TextbookLearner

    return TextbookLearner(material, variants)


def _linear(material: Material, variants: Sequence[Any]) -> Learner:
    inputs = material.inputs
    if (inputs.columns is not None and not inputs.texts.lengths.any()) or variants[0].counted:
        return _textbook(material, variants)
    return LinearLearner(material, variants)


def _auto(material: Material, _: Sequence[Any]) -> Learner:
    return _linear(material, [LinearOptions()])


def _network(
    material: Material, variants: Sequence[Any], module: Callable[..., Any] | None = None
) -> Learner:
    from textsift.learners.neural.learner import NeuralLearner

    return NeuralLearner(material, variants, module)


def _frozen(material: Material, variants: Sequence[Any]) -> Learner:
    from textsift.learners.pretrained.frozen import FrozenLearner

    return FrozenLearner(material, variants)


def _neural(options: type, tasks: tuple[str, ...] = _WHOLE_TEXTS) -> Family:
    return Family(options, _network, tasks, one_split_from=300, stops_early=True, extra="neural")


FAMILIES = {
    "auto": Family(NoOptions, _auto, _WHOLE_TEXTS, searches=True, streams=True),
    "linear": Family(LinearOptions, _linear, _WHOLE_TEXTS, streams=True),
    "nb": Family(BayesOptions, _textbook, _CLASSES, textbook=True, streams=True),
    "logistic": Family(LogisticOptions, _textbook, _CLASSES, textbook=True, streams=True),
    "ridge": Family(RidgeOptions, _textbook, _WHOLE_TEXTS, textbook=True, streams=True),
    "crf": Family(CrfOptions, CrfLearner, ("tagging",), one_split_from=300, stops_early=True),
    "mlp": _neural(networks.MlpOptions),
    "cnn": _neural(networks.CnnOptions),
    "gru": _neural(networks.GruOptions),
    "hybrid": _neural(networks.HybridOptions),
    "affix": _neural(networks.AffixOptions, ("tagging",)),
    "embed": Family(
        networks.EmbedOptions, _frozen, _WHOLE_TEXTS, searches=True, extra="pretrained", blends=True
    ),
    "finetune": replace(
        _neural(networks.FinetuneOptions, _ALL), one_split_from=0, extra="pretrained"
    ),
    "best": Family(
        BestOptions,
        _auto,
        _ALL,
        searches=True,
        one_split_from=10_000,
        stops_early=True,
        blends=True,
    ),
}


def model_for(name: Any, task: str | None) -> Any:
    return "crf" if (name, task) == ("auto", "tagging") else name


def family_named(name: Any) -> Family:
    """In place of a name there may be a PyTorch module's class."""
    if callable(name) and not hasattr(name, "training"):
        return replace(_neural(networks.ModuleOptions), learner=partial(_network, module=name))
    if callable(name):
        raise TextsiftError(
            "Give the module's class, not an instance, so that each fold gets a new one."
        )
    if not isinstance(name, str) or name not in FAMILIES:
        raise TextsiftError(
            f"There is no model {quoted(name)}. Choose from {listed(FAMILIES, 20)}."
        )
    return FAMILIES[name]


@dataclass(frozen=True)
class Candidate:
    """A model and its options."""

    model: str
    family: Family
    options: Any

    @classmethod
    def of(cls, model: Any, given: Mapping[str, object] | None) -> "Candidate":
        if not isinstance(given, Mapping | None):
            raise TextsiftError(
                f"options is a dictionary, such as {{'C': 1}}, not {quoted(given)}."
            )
        family = family_named(model)
        name = model if isinstance(model, str) else getattr(model, "__name__", "module")
        if family.extra:
            require(family.extra, f"The model {name!r}")
        return cls(name, family, parse_options(family.options, given or {}, name))

    def check(self, task: str, with_columns: bool, shrunk: bool) -> None:
        family = self.family
        if task not in family.tasks:
            able = [name for name, other in FAMILIES.items() if task in other.tasks]
            raise TextsiftError(
                f"The model {self.model!r} cannot do the task {task}. Choose from "
                f"{listed(able, 20)}."
            )
        if with_columns and family.extra and not (family.blends and self.options.sparse):
            raise TextsiftError(
                f"The model {self.model!r} reads only text. For --feature, use auto, embed or best."
            )
        if shrunk and (family.extra or family.blends):
            raise TextsiftError(
                f"The model {self.model!r} cannot shrink to a --max-size. Use auto."
            )

"""The options of the networks."""

import os
from dataclasses import dataclass
from typing import Any, ClassVar

from textsift.errors import TextsiftError
from textsift.learners import options as kinds
from textsift.learners.features import CleaningOptions
from textsift.learners.options import (
    BOOLEAN,
    FREQUENCY,
    Kind,
    Need,
    choice,
    number,
    option,
    optional,
    whole,
)
from textsift.learners.vectors import WITH_VECTORS, VectorOptions
from textsift.text.cleaning import Cleaning
from textsift.text.forms import LONGEST_AFFIX
from textsift.text.ngrams import LONGEST_WORD_NGRAM

_SIZE, _SIZE_OR_NONE = whole(1, 1 << 20), whole(0, 1 << 20)
_OPTIMIZERS = ("adam", "adamw", "adagrad", "rmsprop", "sgd")
_POOLINGS = ("last", "max", "mean", "topk", "attention")
_WITH_TOP_K = Need("without pooling=top-k", lambda options: options.pooling == "topk")
_WITH_CONTEXT = Need("without context=lstm", lambda options: options.context)
_WITHOUT_VECTORS = Need("with vectors, which have a size", lambda options: not options.vectors)


def _epochs(default: int) -> Any:
    return option(default, "The most passes over the data", whole(1, 10_000))


def _optimizer(default: str) -> Any:
    return option(default, "How the weights are updated", choice(*_OPTIMIZERS))


def _dropout(default: float) -> Any:
    return option(default, "The share of units left out of each step", number(0, 0.95))


def _pooling(default: str) -> Any:
    return option(default, "How a text's states become one", choice(*_POOLINGS))


def _dense(default: int) -> Any:
    return option(default, "The units before the output; 0 for none", _SIZE_OR_NONE)


def _max_length(default: int) -> Any:
    return option(default, "How many tokens of a text to read", whole(1, 1 << 20))


def _encoder(default: str) -> Any:
    return option(
        default, "The pretrained model", Kind("a name on the hub, or a folder", os.fspath)
    )


@dataclass(frozen=True)
class LoopOptions:
    design: ClassVar[str]
    """Names the reader, which builds the network."""
    rates: ClassVar = {"adam": 2e-3, "adamw": 2e-3, "adagrad": 0.05, "rmsprop": 1e-3, "sgd": 0.3}
    batch_sizes: ClassVar = 8, 128
    """The bounds of the default, which grows with the data."""
    anneals: ClassVar = False

    epochs: int = _epochs(30)
    batch_size: int | None = option(None, "The rows in each step", _SIZE)
    learning_rate: float | None = option(None, "The size of each step", number(1e-9, 1e9))
    optimizer: str = _optimizer("adam")
    patience: int = option(2, "Epochs without a gain before it stops; 0 runs them all", whole(0))

    @property
    def reading(self) -> tuple[object, ...]:
        shared = ("cleaning", "vectors", "limit", "encoder")
        return self.design, *(getattr(self, name, None) for name in shared)


@dataclass(frozen=True)
class MlpOptions(CleaningOptions, LoopOptions):
    design = "bag"

    optimizer: str = _optimizer("adagrad")
    hidden: int = option(100, "The ReLU units; 0 for none", _SIZE_OR_NONE)
    dropout: float = _dropout(0.5)
    weighting: str = option(
        "tfidf", "What a row holds for each feature", choice("counts", "binary", "tfidf")
    )
    ngrams: int = option(2, "The longest word n-gram", whole(1, LONGEST_WORD_NGRAM))
    min_df: int | float = option(2, "The fewest rows that a feature must occur in", FREQUENCY)
    max_features: int | None = option(
        100_000, "How many of the commonest features to keep", optional(whole(1))
    )


@dataclass(frozen=True)
class TokenOptions(CleaningOptions, LoopOptions):
    design = "sequence"

    vocabulary: int = option(100_000, "The most words, with padding and the unknown one", whole(3))
    min_count: int = option(2, "How often a word must occur to be known", whole(1))
    max_length: int = _max_length(100)
    joint: bool = option(True, "Whether one network learns all the labels", BOOLEAN)


@dataclass(frozen=True)
class ModuleOptions(TokenOptions):
    design = "module"


@dataclass(frozen=True)
class SequenceOptions(VectorOptions, TokenOptions):
    embedding: int = option(50, "The size of a word's embedding", _SIZE, needs=_WITHOUT_VECTORS)
    freeze: bool = option(
        False, "Whether the vectors stay as they are", BOOLEAN, needs=WITH_VECTORS
    )
    word_encoder: str | None = option(
        None, "A layer over each embedding", optional(choice("dense", "highway"))
    )
    pooling: str = _pooling("max")
    top_k: int = option(3, "How many values top-k pooling keeps", whole(1, 100), needs=_WITH_TOP_K)
    dense: int = _dense(72)
    dropout: float = _dropout(0.2)


@dataclass(frozen=True)
class CnnOptions(SequenceOptions):
    filters: int = option(120, "The filters of each width", _SIZE)
    widths: tuple[int, ...] = option((2, 3, 4), "The filters' widths", kinds.lengths(50))

    def __post_init__(self) -> None:
        if not self.widths:
            raise TextsiftError("The option widths needs at least one, such as widths=2,3,4.")


@dataclass(frozen=True)
class GruOptions(SequenceOptions):
    units: int = option(48, "The GRU units in each direction", _SIZE)
    layers: int = option(2, "The GRU layers", whole(1, 20))
    pooling: str = _pooling("last")
    dense: int = _dense(32)


@dataclass(frozen=True)
class HybridOptions(GruOptions, CnnOptions):
    layers: int = option(1, "The GRU layers", whole(1, 20))
    filters: int = option(64, "The filters of each width", _SIZE)
    widths: tuple[int, ...] = option((2,), "The filters' widths", kinds.lengths(50))
    pooling: str = _pooling("max")
    dense: int = _dense(0)
    dropout: float = _dropout(0.5)


@dataclass(frozen=True)
class AffixOptions(VectorOptions, LoopOptions):
    design = "affix"
    batch_sizes: ClassVar = 4, 32
    rates: ClassVar = LoopOptions.rates | {"adam": 3e-3, "adamw": 3e-3}
    cleaning = Cleaning()

    embedding: int = option(100, "The size of each affix's embedding", _SIZE)
    hidden: int = option(100, "The tanh units", _SIZE)
    context: str | None = option(
        None, "What lets a token see its sentence", optional(choice("lstm"))
    )
    units: int = option(100, "The LSTM units in each direction", _SIZE, needs=_WITH_CONTEXT)
    dropout: float = _dropout(0.3)
    affixes: tuple[int, ...] | None = option(
        None, "The lengths of the affixes of ^word$", kinds.lengths(LONGEST_AFFIX + 1)
    )

    @property
    def lengths(self) -> tuple[int, ...]:
        usual = (2, 3, 4, 5, 7) if self.context else (2, 3, 4)
        return self.affixes or usual

    def __post_init__(self) -> None:
        if self.affixes is not None and min(self.affixes, default=1) < 2:
            raise TextsiftError(
                "An affix's length counts the mark for an end of the word, so give affixes from 2."
            )


@dataclass(frozen=True)
class FinetuneOptions(LoopOptions):
    design = "transformer"
    rates: ClassVar = {"adam": 5e-5, "adamw": 5e-5, "adagrad": 5e-4, "rmsprop": 2e-5, "sgd": 5e-3}
    batch_sizes: ClassVar = 8, 32
    anneals: ClassVar = True
    cleaning = Cleaning()

    encoder: str = _encoder("distilbert/distilbert-base-uncased")
    max_length: int = _max_length(256)
    epochs: int = _epochs(3)
    optimizer: str = _optimizer("adamw")


@dataclass(frozen=True)
class EmbedOptions:
    cleaning = Cleaning()

    encoder: str = _encoder("sentence-transformers/all-MiniLM-L6-v2")
    max_length: int = _max_length(256)
    C: float | None = option(None, "How closely to fit the training rows", number(1e-6, 1e6))
    sparse: bool = option(True, "Whether to blend in the sparse model", BOOLEAN)

    @property
    def reading(self) -> tuple[object, ...]:
        return "embed", self.encoder, self.max_length

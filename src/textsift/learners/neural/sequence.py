"""`cnn`, `gru` and `hybrid`, and a user's own module: networks over a text's first tokens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from textsift.arrays import Array, Integers, Keys, bounds_of, runs
from textsift.data.examples import Inputs
from textsift.errors import TextsiftError
from textsift.learners.neural.layers import BothWays, Highway, Pooling, Table
from textsift.learners.neural.options import CnnOptions, GruOptions, SequenceOptions
from textsift.learners.neural.priming import from_contexts, from_labels
from textsift.learners.neural.reading import PADDING, UNKNOWN, Encoded, Ids, Kit, padded
from textsift.learners.neural.strongest import Strongest
from textsift.learners.vectors import WordVectors
from textsift.tasks.base import Targets
from textsift.text.sequences import Sequences
from textsift.text.texts import Texts

_SPREAD = 0.05
_EMBEDDING_DROPOUT = 0.5
"""A share of `dropout`."""


class SequenceNetwork(nn.Module):
    """A word's embedding is its pretrained vector, if it has one, plus a learned row."""

    def __init__(self, words: int, size: int, options: SequenceOptions, outputs: int) -> None:
        super().__init__()
        self.table = Table(words, size, _SPREAD)
        self.drop = options.dropout * _EMBEDDING_DROPOUT
        self.word_encoder: nn.Module = nn.Identity()
        if options.word_encoder == "dense":
            self.word_encoder = nn.Sequential(nn.Linear(size, size), nn.ReLU())
        elif options.word_encoder == "highway":
            self.word_encoder = Highway(size)
        self.recurrent, self.convolutions = nn.ModuleList(), nn.ModuleList()
        if isinstance(options, GruOptions):
            for _ in range(options.layers):
                self.recurrent.append(BothWays(nn.GRU, size, options.units))
                size = 2 * options.units
        if isinstance(options, CnnOptions):
            self.convolutions.extend(
                nn.Linear(width * size, options.filters) for width in options.widths
            )
            size, self.widest = options.filters, max(options.widths)
        self.poolings = nn.ModuleList(
            Pooling(options.pooling, size, options.top_k, both_ways=not self.convolutions)
            for _ in self.convolutions or [None]
        )
        size = sum(pooling.size for pooling in self.poolings)  # type: ignore[misc]
        self.top = nn.Sequential(nn.Dropout(options.dropout))
        if options.dense:
            self.top.extend([nn.Linear(size, options.dense), nn.ReLU()])
        self.top.append(nn.Linear(options.dense or size, outputs))

    def _convolved(self, states: Tensor, lengths: Tensor) -> Tensor:
        """A filter sees the tokens up to its place, and so never the padding after them."""
        steps, widest = states.shape[1], self.widest
        padded = nn.functional.pad(states, (0, 0, widest - 1, 0))
        windows = torch.cat([padded[:, at : at + steps] for at in reversed(range(widest))], dim=2)
        if self.poolings[0].kind == "max":
            layers: Any = self.convolutions
            filters = [
                nn.functional.pad(layer.weight, (0, windows.shape[2] - layer.in_features))
                for layer in layers
            ]
            biases = torch.cat([layer.bias for layer in layers])
            return (Strongest.apply(windows, torch.cat(filters), lengths) + biases).relu()  # type: ignore[no-untyped-call]
        pooled = []
        for layer, pooling in zip(self.convolutions, self.poolings, strict=True):
            found = layer(windows[..., : layer.in_features])
            # ReLU keeps the order of values, so it can wait for the few that are kept.
            by_order = pooling.kind == "topk"
            pooled.append(
                pooling(found, lengths).relu() if by_order else pooling(found.relu(), lengths)
            )
        return torch.cat(pooled, dim=1)

    def forward(self, ids: Tensor, lengths: Tensor, vectors: Tensor | None = None) -> Tensor:
        states = self.table(ids)
        if vectors is not None:
            states = states * (ids != PADDING)[..., None] + vectors
        if self.training:  # Whole dimensions, since a word's neighbours would fill in single ones.
            states = states * nn.functional.dropout(torch.ones_like(states[:, :1]), self.drop)
        states = self.word_encoder(states)
        for layer in self.recurrent:
            states = layer(states, lengths)
        pooled = (
            self._convolved(states, lengths)
            if self.convolutions
            else self.poolings[0](states, lengths)
        )
        return self.top(pooled)


def vector_places(vectors: WordVectors, tokens: Sequences, keys: Keys) -> Integers:
    words, index = tokens.words.distinct()
    return vectors.find_words(Texts.from_strings(words.strings()))[index.find(keys)]


def _first_tokens(texts: Texts, most: int) -> tuple[Sequences, Keys, Integers]:
    tokens = Sequences.of(texts)
    lengths = np.minimum(np.diff(tokens.bounds), most)
    return tokens, tokens.keys[runs(tokens.bounds[:-1], lengths)], lengths


@dataclass(frozen=True)
class SequenceReader:
    kit: Kit
    ids: Ids

    @classmethod
    def learn(cls, kit: Kit, inputs: Inputs) -> Self:
        options = kit.options
        tokens, keys, _ = _first_tokens(inputs.texts, options.max_length)
        keys, counts = np.unique(keys, return_counts=True)
        if kit.vectors is not None and options.freeze:
            counts[vector_places(kit.vectors, tokens, keys) >= 0] = 0
        ids = Ids.commonest(keys, counts, options.min_count, options.vocabulary - 2)
        if not len(ids.keys) and kit.vectors is None:
            raise TextsiftError(
                f"No word occurs {options.min_count} times, so there is nothing to learn from. "
                "Check --text, or --set min_count=1."
            )
        return cls(kit, ids)

    def prime(self, network: SequenceNetwork, inputs: Inputs, targets: Targets) -> None:
        _, keys, lengths = _first_tokens(inputs.texts, self.kit.options.max_length)
        weights = network.table.weight
        tokens = (
            self.ids.of(keys),
            np.repeat(np.arange(len(lengths)), lengths),
            len(weights),
            weights.shape[1],
        )
        start = from_labels(*tokens, targets) + (
            from_contexts(*tokens) if self.kit.vectors is None else 0
        )
        weights += torch.from_numpy(start).to(weights)

    def encode(self, inputs: Inputs) -> Encoded:
        vectors, module = self.kit.vectors, self.kit.module
        tokens, keys, lengths = _first_tokens(inputs.texts, self.kit.options.max_length)
        ids, bounds = self.ids.of(keys), bounds_of(lengths)
        if vectors is not None:
            places = vector_places(vectors, tokens, keys)
            ids[(ids == UNKNOWN) & (places >= 0)] = PADDING
        sizes = np.maximum(lengths, 1)

        def batch(rows: Integers) -> tuple[Array, ...]:
            spans = bounds[rows], lengths[rows]
            if module is not None:
                numbered = padded(ids, *spans)
                numbered[lengths[rows] == 0, 0] = UNKNOWN
                return (numbered,)
            fixed = [] if vectors is None else [vectors.at(padded(places, *spans, fill=-1))]
            return padded(ids, *spans), sizes[rows], *fixed

        known = np.diff(bounds_of(ids != UNKNOWN)[bounds]) > 0
        cut = int(np.count_nonzero(np.diff(tokens.bounds) > lengths))
        return Encoded(sizes, known, batch, cut, same_sizes=module is not None)

    def network(self, outputs: int) -> nn.Module:
        options, vectors = self.kit.options, self.kit.vectors
        if self.kit.module is not None:
            return self.kit.module(len(self.ids), outputs)
        return SequenceNetwork(
            len(self.ids), options.embedding if vectors is None else vectors.size, options, outputs
        )

    def to_arrays(self) -> dict[str, Array]:
        return {"keys": self.ids.keys}

    @classmethod
    def from_arrays(cls, kit: Kit, arrays: Mapping[str, Array]) -> Self:
        return cls(kit, Ids(arrays["keys"]))

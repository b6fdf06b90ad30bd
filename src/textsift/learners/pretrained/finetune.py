"""`finetune`: a transformer under one more layer, for texts or for their tokens."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from torch import Tensor, nn

from textsift.arrays import Array, Integers, bounds_of, runs
from textsift.data.examples import Inputs
from textsift.learners.neural.reading import Encoded, Kit, padded
from textsift.learners.pretrained.encoder import Encoder
from textsift.text.forms import Forms

_MOST_PIECES_OF_A_TOKEN = 8


def _framed(
    encoder: Encoder, ids: Integers, starts: Integers, lengths: Integers
) -> tuple[Array, Array]:
    """The runs of ids with the special ones around each, and the mask of what is not padding."""
    before, after = encoder.frame
    rows = np.pad(
        padded(ids, starts, lengths, encoder.padding),
        ((0, 0), (len(before), len(after))),
        constant_values=encoder.padding,
    )
    rows[:, : len(before)] = before
    for offset, special in enumerate(after, len(before)):
        rows[np.arange(len(rows)), lengths + offset] = special
    sizes = np.maximum(lengths + len(before) + len(after), 1)
    return rows, (np.arange(rows.shape[1]) < sizes[:, None]).astype(np.int64)


def encode_texts(encoder: Encoder, inputs: Inputs, max_length: int) -> Encoded:
    ids, bounds, cut = encoder.pieces(inputs.texts.strings(), encoder.room(max_length))
    lengths = np.diff(bounds)
    known = np.diff(bounds_of(ids != encoder.unknown)[bounds]) > 0
    return Encoded(
        lengths + 2,
        known,
        lambda rows: _framed(encoder, ids, bounds[rows], lengths[rows]),
        cut,
    )


def _encode_tokens(encoder: Encoder, inputs: Inputs, max_length: int) -> Encoded:
    """A token is tagged at its first piece. A long sentence is read in several windows."""
    forms = Forms.of(inputs.texts)
    bounds = inputs.bounds
    room = encoder.room(max_length)
    assert bounds is not None
    most = min(_MOST_PIECES_OF_A_TOKEN, room)
    spelled, spans, _ = encoder.pieces([f" {word}" for word in forms.words.strings()], most)
    # A token that the tokeniser drops, such as a control character, still needs a place.
    empty = np.flatnonzero(np.diff(spans) == 0)
    spelled = np.insert(spelled, spans[empty], encoder.padding)
    spans = bounds_of(np.maximum(np.diff(spans), 1))
    counts = np.diff(spans)[forms.numbers]
    ids, firsts = spelled[runs(spans[forms.numbers], counts)], bounds_of(counts)
    window = (firsts[:-1] - inputs.spread(firsts[bounds[:-1]])) // (room - most + 1)
    opens = np.diff(inputs.spread(np.arange(len(inputs))) * len(ids) + window, prepend=-1) != 0

    def batch(rows: Integers) -> tuple[Array, ...]:
        tokens = np.asarray(inputs.items(rows))
        starts, own = firsts[tokens[opens[tokens]]], np.cumsum(opens[tokens]) - 1
        lengths = np.bincount(own, counts[tokens]).astype(np.int64)
        places = firsts[tokens] - starts[own] + len(encoder.frame[0])
        return *_framed(encoder, ids, starts, lengths), own, places

    return Encoded(np.diff(firsts[bounds]), np.ones(len(counts), np.bool_), batch)


class TransformerNetwork(nn.Module):
    def __init__(self, encoder: Encoder, outputs: int) -> None:
        super().__init__()
        self._pooled, self.transformer = encoder.pooled, encoder.network()
        size = self.transformer.config.hidden_size  # type: ignore[union-attr]
        self.top = nn.Sequential(nn.Dropout(0.1), nn.Linear(size, outputs))  # type: ignore[arg-type]

    def forward(self, ids: Tensor, mask: Tensor, *places: Tensor) -> Tensor:
        states = self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state
        return self.top(states[places] if places else self._pooled(states, mask))


@dataclass(frozen=True)
class PieceReader:
    encoder: Encoder
    max_length: int

    @classmethod
    def learn(cls, kit: Kit, inputs: Inputs) -> Self:
        return cls.from_arrays(kit, {})

    def encode(self, inputs: Inputs) -> Encoded:
        encode = encode_texts if inputs.bounds is None else _encode_tokens
        return encode(self.encoder, inputs, self.max_length)

    def network(self, outputs: int) -> nn.Module:
        return TransformerNetwork(self.encoder, outputs)

    def to_arrays(self) -> dict[str, Array]:
        return {}

    @classmethod
    def from_arrays(cls, kit: Kit, arrays: Mapping[str, Array]) -> Self:
        assert kit.encoder is not None
        return cls(kit.encoder, kit.options.max_length)

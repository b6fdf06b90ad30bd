"""`affix`: a tagger over a word's vector and the embeddings of its first and last letters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from textsift.arrays import Array, Integers, Keys, runs
from textsift.data.examples import Inputs
from textsift.learners.neural.layers import BothWays, Table
from textsift.learners.neural.options import AffixOptions
from textsift.learners.neural.reading import UNKNOWN, Encoded, Ids, Kit
from textsift.text.forms import CASED, TRAITS, WORD, Forms
from textsift.text.tokens import HASH_FACTOR

_FEWEST_USES = 2
_VECTOR_GAIN = 8.0
"""A vector of unit length would be faint beside the learned embeddings."""
_SLIGHT = 0.4
"""With context, single values are dropped this share as often as whole affixes."""


def _slots(kit: Kit) -> list[str]:
    """An affix's length counts the mark for the word's start or end."""
    affixes = [
        f"{end}{length - 1}" for end in ("prefix", "suffix") for length in kit.options.lengths
    ]
    return affixes + ["word"] * (kit.vectors is None)


def _keys(forms: Forms, slots: list[str]) -> Keys:
    """[distinct words, slots]. A prefix keeps the case of its first letter."""
    traits = forms.traits[:-1]
    keys = traits[:, [TRAITS.index(slot) for slot in slots]]
    keys = np.where(keys == 0, ~traits[:, [WORD]], keys)
    is_prefix = [slot.startswith("prefix") for slot in slots]
    keys[:, is_prefix] += traits[:, [TRAITS.index("initial")]] << np.uint64(8)
    return (keys + 2 * np.arange(len(slots), dtype=np.uint64)) * HASH_FACTOR | np.uint64(1)


class AffixNetwork(nn.Module):
    def __init__(
        self, rows: int, slots: int, vector_size: int, options: AffixOptions, outputs: int
    ) -> None:
        super().__init__()
        self.table = Table(rows, options.embedding, 0.05)
        self.drop = options.dropout
        size = slots * options.embedding + vector_size
        self.context = BothWays(nn.LSTM, size, options.units) if options.context else None
        self.top = nn.Sequential(
            nn.Linear(size + 2 * options.units * bool(options.context), options.hidden),
            nn.Tanh(),
            nn.Linear(options.hidden, outputs),
        )

    def forward(self, ids: Tensor, vectors: Tensor, words: Tensor, lengths: Tensor) -> Tensor:
        """`ids` and `vectors` are for the batch's distinct words, and `words` for its tokens."""
        affixes = self.table(ids)
        if self.training:
            affixes = affixes * nn.functional.dropout(torch.ones_like(affixes[..., :1]), self.drop)
        states = torch.cat([affixes.flatten(1), vectors * _VECTOR_GAIN], dim=1)
        if self.context is None:
            return self.top(states).index_select(0, words)
        states = nn.functional.dropout(states, _SLIGHT * self.drop, self.training)
        present = torch.arange(max(int(lengths.max()), 1), device=ids.device) < lengths[:, None]
        grid = torch.zeros_like(present, dtype=torch.long).masked_scatter(present, words)
        around = self.context(nn.functional.embedding(grid, states), lengths)[present]
        around = nn.functional.dropout(around, self.drop, self.training)
        return self.top(torch.cat([states.index_select(0, words), around], dim=1))


@dataclass(frozen=True)
class AffixReader:
    kit: Kit
    ids: Ids

    @classmethod
    def learn(cls, kit: Kit, inputs: Inputs) -> Self:
        forms = Forms.of(inputs.texts)
        keys = _keys(forms, _slots(kit))
        unique, places = np.unique(keys, return_inverse=True)
        counts = np.bincount(places.ravel(), np.repeat(np.bincount(forms.numbers), keys.shape[1]))
        return cls(kit, Ids.commonest(unique, counts, _FEWEST_USES))

    def encode(self, inputs: Inputs) -> Encoded:
        forms = Forms.of(inputs.texts)
        bounds = inputs.bounds
        vectors = self.kit.vectors
        assert bounds is not None
        keys, lengths = _keys(forms, _slots(self.kit)), np.diff(bounds)
        ids = self.ids.of(keys.ravel()).reshape(keys.shape)
        ids = np.where(ids == UNKNOWN, len(self.ids) + np.arange(keys.shape[1]), ids)
        values: Array = np.empty((len(ids), 0), np.float32)
        if vectors is not None:
            values = vectors.at(vectors.find(forms.traits[:-1, CASED], forms.traits[:-1, WORD]))

        def batch(rows: Integers) -> tuple[Array, ...]:
            used, words = np.unique(
                forms.numbers[runs(bounds[rows], lengths[rows])], return_inverse=True
            )
            return ids[used], values[used], words, lengths[rows]

        return Encoded(lengths, np.ones(len(forms.numbers), np.bool_), batch)

    def network(self, outputs: int) -> nn.Module:
        """Each slot has its own unknown row, after the known ones."""
        slots = len(_slots(self.kit))
        size = 0 if self.kit.vectors is None else self.kit.vectors.size
        return AffixNetwork(len(self.ids) + slots, slots, size, self.kit.options, outputs)

    def to_arrays(self) -> dict[str, Array]:
        return {"keys": self.ids.keys}

    @classmethod
    def from_arrays(cls, kit: Kit, arrays: Mapping[str, Array]) -> Self:
        return cls(kit, Ids(arrays["keys"]))

"""What a network needs around it: a reader that numbers the text, and batches of the result."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
import torch
from torch import nn

from textsift.arrays import Array, Integers, Keys, Mask, runs
from textsift.data.examples import Inputs
from textsift.learners.vectors import WordVectors
from textsift.text.index import Numbering

if TYPE_CHECKING:
    from textsift.learners.pretrained.encoder import Encoder

PADDING, UNKNOWN = 0, 1


@dataclass(frozen=True)
class Kit:
    """What all the networks of a model share."""

    options: Any
    vectors: WordVectors | None = None
    encoder: "Encoder | None" = None
    module: Callable[[int, int], nn.Module] | None = None


@dataclass(frozen=True)
class Encoded:
    sizes: Integers
    """How many steps each row takes."""
    known: Mask
    """For each item."""
    batch: Callable[[Integers], tuple[Array, ...]]
    """The network's arguments for some rows."""
    cut: int = 0
    """How many rows were too long to be read whole."""
    same_sizes: bool = False
    """Whether padding could change the network's scores."""

    def tensors(self, rows: Integers, device: torch.device) -> list[torch.Tensor]:
        return [torch.from_numpy(part).to(device) for part in self.batch(rows)]

    def by_size(self, budget: int) -> Iterator[Integers]:
        """Batches of all rows, each of at most `budget` steps with its padding, or of one row."""
        order = np.argsort(-self.sizes, kind="stable")
        while len(order):
            batch = order[: max(budget // max(self.sizes[order[0]], 1), 1)]
            if self.same_sizes:
                batch = batch[self.sizes[batch] == self.sizes[batch[0]]]
            yield batch
            order = order[len(batch) :]


class Reader(Protocol):
    @classmethod
    def learn(cls, kit: Kit, inputs: Inputs) -> Self: ...

    def encode(self, inputs: Inputs) -> Encoded: ...

    def network(self, outputs: int) -> nn.Module:
        """From the arguments of a batch to [items, outputs]."""

    def to_arrays(self) -> dict[str, Array]: ...

    @classmethod
    def from_arrays(cls, kit: Kit, arrays: Mapping[str, Array]) -> Self: ...


@dataclass(frozen=True)
class Ids:
    """Numbers keys from 2, after `PADDING` and `UNKNOWN`."""

    keys: Keys

    def __post_init__(self) -> None:
        if self.keys.dtype != np.uint64 or self.keys.ndim != 1:
            raise ValueError("its words are not hashes")

    @classmethod
    def commonest(cls, keys: Keys, counts: Array, least: int, most: int | None = None) -> Self:
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= least)]
        return cls(keys[order[:most]])

    def __len__(self) -> int:
        return len(self.keys) + 2

    @cached_property
    def _numbering(self) -> Numbering:
        return Numbering(self.keys)

    def of(self, keys: Keys) -> Integers:
        return self._numbering.find(keys).astype(np.int64) + 2


def padded(values: Array, starts: Integers, lengths: Integers, fill: int = PADDING) -> Array:
    """The runs of `values` as rows, at least one wide."""
    present = np.arange(lengths.max(initial=1)) < lengths[:, None]
    rows = np.full(present.shape, fill, values.dtype)
    rows[present] = values[runs(starts, lengths)]
    return rows

"""A task's targets as tensors: the loss to lower, and a metric to watch."""

from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from textsift.arrays import Array
from textsift.tasks.base import Targets

_EMPHASIS_AT, _EMPHASIS_POWER, _MOST_EMPHASIS = 0.25, 0.7, 50


class Goals:
    def __init__(self, targets: Targets, device: torch.device) -> None:
        self.outputs, self._classes = targets.outputs, targets.classes
        self._exclusive = targets.right is not None
        self.losses_per_item = 1 if self._exclusive else targets.outputs
        self.metric = "accuracy" if targets.classes else "r2"
        right = targets.right
        if right is None:
            values = np.stack([targets.column(output) for output in range(targets.outputs)], axis=1)
            given = (values != 0) | (not targets.classes)
            values = (values > 0).astype(np.float32) if targets.classes else values
        else:
            values = (right % targets.outputs).astype(np.int64)
            given = right < targets.outputs
        weights = (given.T * targets.weights).T.astype(np.float32)
        self._values, self._weights = (
            torch.from_numpy(part).to(device) for part in (values, weights)
        )

    @cached_property
    def _emphasis(self) -> Tensor:
        """How much more a row counts for having each label: more, the rarer the label."""
        rates = self._values.mean(dim=0) + 1 / len(self._values)
        return (_EMPHASIS_AT / rates).pow(_EMPHASIS_POWER).clamp(1, _MOST_EMPHASIS)

    def of(self, items: Array | slice) -> tuple[Tensor, Tensor]:
        places = items if isinstance(items, slice) else torch.from_numpy(items)
        return self._values[places], self._weights[places]

    def usual_logits(self, items: Array | slice) -> Tensor:
        """The best constant scores, which are a good place to start."""
        values, weights = self.of(items)
        if self._exclusive:
            counts = (weights.new_zeros(self.outputs).index_add(0, values, weights) + 1).log()
            return counts - counts.mean()
        means = ((values * weights).sum(dim=0) + 0.5 * self._classes) / (weights.sum(dim=0) + 1)
        return means.logit() if self._classes else means

    def loss(self, logits: Tensor, items: Array | slice, emphasised: bool = False) -> Tensor:
        """The mean over items and outputs.

        A rare label would barely shape the layers that it shares. Its `emphasised` loss is shifted
        to match its weight, and so has the same best logits.
        """
        values, weights = self.of(items)
        if self._exclusive:
            losses = functional.cross_entropy(logits, values, reduction="none")
        elif self._classes and emphasised:
            more = self._emphasis
            losses = functional.binary_cross_entropy_with_logits(
                logits + more.log(), values, pos_weight=more, reduction="none"
            )
        elif self._classes:
            losses = functional.binary_cross_entropy_with_logits(logits, values, reduction="none")
        else:
            losses = (logits - values).square() / 2
        return (losses * weights).mean()

    def quality(self, logits: Tensor, items: Array | slice) -> float:
        values, weights = self.of(items)
        if not self._classes:
            return float(1 - (logits - values).square().mean() / (values.var(correction=0) + 1e-12))
        right = logits.argmax(dim=1) == values if self._exclusive else (logits > 0) == values
        return float((right * weights).sum() / (weights.sum() + 1e-12))

"""The one training loop."""

import copy
import math
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textsift.arrays import Integers
from textsift.data.examples import Inputs
from textsift.errors import TextsiftError
from textsift.learners.neural.devices import has_fast_bfloat16
from textsift.learners.neural.goals import Goals
from textsift.learners.neural.options import LoopOptions
from textsift.learners.neural.reading import Encoded
from textsift.learners.neural.steps import Stepper
from textsift.learners.stopping import Patience
from textsift.runtime.workers import Workers

_STEPS_AT_ONCE = 4096
_BATCHES_SORTED_TOGETHER, _FEWEST_STEPS, _STEPS_BEFORE_STOPPING = 30, 64, 300
_WARM_UP = 0.1
_AVERAGINGS_AN_EPOCH, _EPOCHS_AVERAGED, _EARLY = 10, 2.0, 3.0
_DIVERGED = 30
"""Times the loss of a network that ignores the text."""


class Network(nn.Module):
    offset: Tensor

    def __init__(self, body: nn.Module, outputs: int) -> None:
        super().__init__()
        self.body = body
        self.register_buffer("offset", torch.zeros(outputs))

    def forward(self, *batch: Tensor) -> Tensor:
        logits = self.body(*batch)
        if not isinstance(logits, Tensor) or logits.shape[1:] != self.offset.shape:
            found = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise TextsiftError(
                f"The module must return a tensor of (rows, {len(self.offset)}), not {found}."
            )
        return logits.float() + self.offset

    @torch.inference_mode()
    def logits(self, encoded: Encoded, inputs: Inputs, workers: Workers) -> Tensor:
        self.eval()
        found = self.offset.new_zeros(len(encoded.known), len(self.offset))
        for rows in encoded.by_size(_STEPS_AT_ONCE):
            workers.check()
            if len(items := torch.from_numpy(np.asarray(inputs.items(rows)))):
                found[items] = self(*encoded.tensors(rows, found.device))
        return found


@dataclass(frozen=True)
class Lesson:
    inputs: Inputs
    encoded: Encoded
    goals: Goals


def settled(options: LoopOptions, rows: int) -> dict[str, Any]:
    """The defaults that depend on the data or on other options."""
    size = int(np.clip(1 << (rows // _FEWEST_STEPS).bit_length() >> 1, *options.batch_sizes))
    return {
        "batch_size": options.batch_size or size,
        "learning_rate": options.learning_rate or options.rates[options.optimizer],
    }


def _batches(sizes: Integers, batch_size: int, random: np.random.Generator) -> list[Integers]:
    """Rows of like length go together, so that little is padding."""
    rows = random.permutation(len(sizes))
    pool = np.arange(len(rows)) // (batch_size * _BATCHES_SORTED_TOGETHER)
    rows = rows[np.lexsort((sizes[rows], pool))]
    return [
        rows[start : start + batch_size]
        for start in random.permutation(np.arange(0, len(rows), batch_size))
    ]


def diverged(rate: float) -> TextsiftError:
    return TextsiftError(
        f"Training diverged at learning_rate={rate:g}. Try --set "
        f"learning_rate={rate / 10:g}, or lower."
    )


class Training:
    def __init__(
        self, network: Network, lesson: Lesson, options: LoopOptions, seed: int, workers: Workers
    ) -> None:
        self._network = network
        self._lesson = lesson
        self._options = options
        self._workers = workers
        self._random = np.random.default_rng(seed)
        self._device = network.offset.device
        self._batch_size, self._rate = settled(options, len(lesson.inputs)).values()
        self._stepper = Stepper(network, options.optimizer, self._rate, self._device)
        self._mixed = options.design == "transformer" and has_fast_bfloat16(self._device)
        self._steps = 0
        network.offset.copy_(lesson.goals.usual_logits(slice(None)))
        self._mean = network if options.anneals else copy.deepcopy(network)
        """A running average of the weights, which is what is measured and kept."""

    @torch.no_grad()
    def _average(self, share: float) -> None:
        pairs = zip(
            self._mean.state_dict().values(), self._network.state_dict().values(), strict=True
        )
        for mean, latest in pairs:
            mean.lerp_(latest, share) if mean.is_floating_point() else mean.copy_(latest)

    def epoch(self, share_of_job: float = 0.0) -> float:
        """Returns the mean loss. An epoch is at most `share_of_job` of all that must be done."""
        lesson, options, started = self._lesson, self._options, time.monotonic()
        batches = _batches(lesson.encoded.sizes, self._batch_size, self._random)
        total = 0.0
        mean_items = len(lesson.encoded.known) / len(batches)
        every = -(-len(batches) // _AVERAGINGS_AN_EPOCH)
        self._network.train()
        for done, rows in enumerate(batches, 1):
            items = lesson.inputs.items(rows)
            with torch.autocast(self._device.type, torch.bfloat16, enabled=self._mixed):
                logits = self._network(*lesson.encoded.tensors(rows, self._device))
            # A batch of short sentences, or a last small one, counts for less.
            loss = lesson.goals.loss(logits, items, emphasised=True) * (len(logits) / mean_items)
            loss.backward()
            self._steps += 1
            share = 1.0
            progress = self._steps / (options.epochs * len(batches) + 1)
            if options.anneals:
                nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
                share = min(progress / _WARM_UP, (1 - progress) / (1 - _WARM_UP))
            self._stepper.step(share)
            if self._mean is not self._network and (len(batches) - done) % every == 0:
                self._average(
                    max(
                        every / (_EPOCHS_AVERAGED * len(batches)),
                        min(_EARLY * every / self._steps, 1),
                    )
                )
            total += loss.item()
            if not math.isfinite(total):
                raise diverged(self._rate)
            self._workers.check_pace(started, done / len(batches) * (share_of_job or 1))
            self._workers.report(done / len(batches))
        return total / len(batches)

    def run(
        self, watched: Lesson | None, name: str, networks_left: int
    ) -> tuple[list[dict[str, Any]], int]:
        """Leaves the weights of the best epoch. Returns the history, and that epoch.

        Under a time limit, it stops once its share of the time has no room for another.
        """
        network = self._network
        options = self._options
        workers = self._workers
        goals = self._lesson.goals
        offsets = network.offset.expand(len(self._lesson.encoded.known), -1)
        baseline = goals.loss(offsets, slice(None), emphasised=True).item()
        patience, history, best, kept = Patience(options.patience), [], None, 0
        deadline = time.monotonic() + workers.seconds_left / (networks_left + 0.2)
        for epoch in range(1, options.epochs + 1):
            workers.begin(f"{name}, epoch {epoch}")
            started = time.monotonic()
            loss = self.epoch(1 / networks_left / min(options.epochs, 2) * (epoch == 1))
            if loss > _DIVERGED * (baseline + 0.1):
                raise diverged(self._rate)
            history.append({"epoch": epoch, "training_loss": round(loss, 5)})
            if watched is not None:
                logits = self._mean.logits(watched.encoded, watched.inputs, workers)
                loss = watched.goals.loss(logits, slice(None)).item()
                quality = watched.goals.quality(logits, slice(None))
                history[-1] |= {"validation_loss": round(loss, 5), goals.metric: round(quality, 5)}
                if patience.note(loss):
                    best = {key: part.clone() for key, part in self._mean.state_dict().items()}
                    kept = epoch
            out_of_time = 2 * time.monotonic() - started > deadline
            if out_of_time or (patience.is_over and self._steps >= _STEPS_BEFORE_STOPPING):
                break
        network.load_state_dict(best or self._mean.state_dict())
        return history, kept or len(history)

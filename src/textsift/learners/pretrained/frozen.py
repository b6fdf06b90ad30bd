"""A frozen sentence encoder under a linear model."""

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from textsift.arrays import Array, Floats, Keys, Mask, prefixed, under
from textsift.data.examples import Inputs
from textsift.learners.neural.devices import choose_device, has_fast_bfloat16, running
from textsift.learners.neural.goals import Goals
from textsift.learners.neural.learner import note_cut
from textsift.learners.neural.options import EmbedOptions
from textsift.learners.neural.reading import Encoded
from textsift.learners.neural.weights import (
    layer,
    layers_of,
    load_weights,
    round_weights,
    weights_of,
)
from textsift.learners.pretrained.encoder import Encoder
from textsift.learners.pretrained.finetune import encode_texts
from textsift.learners.pretrained.hub import fetch_encoder
from textsift.learners.protocol import Material, Opening, Outcome, Scorer, Trial
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores, Targets
from textsift.text.sequences import Sequences

_PIECES_AT_ONCE, _MANY_BATCHES = 1536, 300
_MOST_STEPS = 150
_CPU = torch.device("cpu")


@dataclass(frozen=True)
class Embedder:
    encoder: Encoder
    network: nn.Module
    max_length: int

    @property
    def size(self) -> int:
        return self.network.config.hidden_size  # type: ignore[union-attr, return-value]

    def vectors(
        self, inputs: Inputs, workers: Workers, to_fit: bool = False
    ) -> tuple[Floats, Encoded]:
        """Of unit length. Many that are only `to_fit` on may be a little rough, for speed."""
        encoded = encode_texts(self.encoder, inputs, self.max_length)
        found = np.empty((len(inputs), self.size), np.float32)
        device = next(self.network.parameters()).device
        batches, started = list(encoded.by_size(_PIECES_AT_ONCE)), time.monotonic()
        rough = to_fit and len(batches) > _MANY_BATCHES and has_fast_bfloat16(device)
        # In no order of length, so that the pace so far tells how long all will take.
        for done, number in enumerate(np.random.default_rng(0).permutation(len(batches)), 1):
            ids, mask = encoded.tensors(batches[number], device)
            with torch.inference_mode(), torch.autocast(device.type, torch.bfloat16, enabled=rough):
                states = self.network(input_ids=ids, attention_mask=mask).last_hidden_state
                pooled = self.encoder.pooled(states.float(), mask)
                found[batches[number]] = nn.functional.normalize(pooled).numpy(force=True)
            workers.check_pace(started, done / len(batches))
            workers.report(done / len(batches))
        return found, encoded


@dataclass(frozen=True)
class FrozenScorer(Scorer):
    kind: ClassVar[str] = "embedding"

    embedder: Embedder
    weights: Floats
    """[dimensions + 1, outputs], with the bias last."""

    @property
    def outputs(self) -> int:
        return self.weights.shape[1]

    @property
    def vocabulary(self) -> list[str]:
        return []

    def tokenize(self, text: str) -> list[str]:
        return self.embedder.encoder.tokenize(text)

    def threads(self, workers: Workers) -> AbstractContextManager[Workers]:
        return running(workers)

    def scores_of(self, vectors: Floats, known: Mask) -> Scores:
        return Scores(vectors @ self.weights[:-1] + self.weights[-1], known)

    def score(self, inputs: Inputs) -> Scores:
        vectors, encoded = self.embedder.vectors(inputs, Workers(1))
        return self.scores_of(vectors, encoded.known)

    def layers(self) -> list[dict[str, Any]]:
        return [
            *layers_of(self.embedder.network, frozen=True),
            layer("output", [self.weights.shape], frozen=False),
        ]

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        embedder = self.embedder
        arrays = prefixed("encoder.", embedder.encoder.to_arrays())
        arrays |= prefixed("network.", weights_of(embedder.network))
        return {"max_length": embedder.max_length}, arrays | {"weights": self.weights}

    @classmethod
    def from_parts(
        cls, settings: Mapping[str, Any], arrays: Mapping[str, Array], opening: Opening
    ) -> Self:
        encoder = Encoder.from_arrays(under("encoder.", arrays))
        weights = arrays["weights"]
        with torch.random.fork_rng([]):
            network = encoder.network().eval().to(choose_device(opening.device))
        load_weights(network, under("network.", arrays))
        embedder = Embedder(encoder, network, int(settings["max_length"]))
        if weights.ndim != 2 or len(weights) != embedder.size + 1 or weights.dtype != np.float32:
            raise ValueError("its weights do not match its encoder")
        return cls(embedder, weights)


def _solve(vectors: Tensor, goals: Goals, closeness: float, workers: Workers) -> Floats:
    """Minimises C times the summed loss plus |w|^2 / 2, by L-BFGS.

    It works in the axes of the vectors, scaled so that the curvature is about the same along each.
    """
    centre, rows = vectors.mean(dim=0), len(vectors)
    variances, axes = torch.linalg.eigh((vectors - centre).T @ (vectors - centre) / rows)
    bias = goals.usual_logits(slice(None)).clone().requires_grad_()
    scales = (variances.clamp(min=0) + min(goals.outputs, 20) * 10 / (closeness * rows)).rsqrt()
    turned = (vectors - centre) @ axes * scales
    weights = torch.zeros(len(scales), goals.outputs, requires_grad=True)
    solver = torch.optim.LBFGS(
        [weights, bias],
        max_iter=_MOST_STEPS,
        history_size=10,
        tolerance_change=1e-6,
        line_search_fn="strong_wolfe",
    )

    def objective() -> Tensor:
        workers.check()
        solver.zero_grad()
        penalty = (weights * scales[:, None]).square().sum() / (2 * closeness * rows)
        total = goals.loss(turned @ weights + bias, slice(None)) * goals.losses_per_item + penalty
        total.backward()
        return total

    solver.step(objective)
    plain = axes @ (weights * scales[:, None])
    return torch.cat([plain, (bias - centre @ plain)[None]]).numpy(force=True)


class FrozenLearner:
    """A recipe is C, with whether the user chose it."""

    def __init__(self, material: Material, variants: Sequence[EmbedOptions]) -> None:
        self._material = material
        self._variants = list(variants)
        options = variants[0]
        device = choose_device(material.device)
        encoder = fetch_encoder(options.encoder)
        inputs = material.inputs
        with torch.random.fork_rng([]):
            torch.manual_seed(0)  # For any layer that the encoder's file lacks.
            network = encoder.network().eval().to(device)
        round_weights(network)
        self._embedder = Embedder(encoder, network, options.max_length)
        self.fingerprints: Keys = Sequences.of(inputs.texts, punctuation=False).fingerprints
        with running(material.workers) as workers:
            workers.begin("Encoding")
            self._vectors, encoded = self._embedder.vectors(inputs, workers, to_fit=True)
        self._known = encoded.known
        self._record = {
            "device": device.type,
            **note_cut(encoded.cut, len(inputs), options.max_length),
        }

    def recipes(self) -> list[tuple[float, bool]]:
        targets = self._material.targets
        usual = 30.0 if targets.exclusive else 4.0 if targets.classes else 0.5
        return [(options.C or usual, options.C is not None) for options in self._variants]

    def neighbours(self, recipe: tuple[float, bool], outputs: int) -> list[tuple[float, bool]]:
        closeness, given = recipe
        return [recipe] if given else [(closeness * factor, False) for factor in (1, 0.25, 4)]

    def describe(self, recipe: tuple[float, bool]) -> dict[str, Any]:
        name = self._variants[0].encoder
        shown = os.path.basename(os.path.abspath(name)) if os.path.exists(name) else name
        return {"encoder": shown, "max_length": self._embedder.max_length, "C": recipe[0]}

    def fit(
        self, targets: Targets, trials: Sequence[Trial], max_bytes: int | None
    ) -> list[Outcome]:
        def fit_trial(trial: Trial) -> Outcome:
            vectors = torch.from_numpy(self._vectors[trial.train])
            goals = Goals(targets.at(trial.train), _CPU)
            weights = np.mean(
                [_solve(vectors, goals, closeness, workers) for closeness, _ in trial.recipes],
                axis=0,
            )
            scorer = FrozenScorer(self._embedder, weights)
            scores = scorer.scores_of(self._vectors[trial.validate], self._known[trial.validate])
            return Outcome(scores, scorer if trial.keep else None, self._record)

        with running(self._material.workers) as workers:
            return workers.map(fit_trial, trials)

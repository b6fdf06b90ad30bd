"""Trains a network for each trial. The kept model is the mean of those."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from textsift.arrays import Keys, Mask
from textsift.data.examples import Inputs
from textsift.errors import notify
from textsift.learners.neural.devices import choose_device, out_of_memory, running
from textsift.learners.neural.goals import Goals
from textsift.learners.neural.loop import Lesson, Network, Training, diverged, settled
from textsift.learners.neural.reading import Kit, Reader
from textsift.learners.neural.scorer import Member, NeuralScorer, own_options, reader_class
from textsift.learners.neural.sequence import SequenceNetwork, SequenceReader, vector_places
from textsift.learners.neural.weights import round_weights
from textsift.learners.options import without_effect
from textsift.learners.protocol import Material, Outcome, Trial
from textsift.learners.seen import SeenWords
from textsift.learners.stopping import set_aside
from textsift.learners.vectors import WordVectors, coverage, unit_length
from textsift.runtime.memory import physical_bytes
from textsift.runtime.workers import Workers
from textsift.tasks.base import Targets
from textsift.text.forms import Forms
from textsift.text.sequences import Sequences

_BYTES_PER_WEIGHT = 20
"""With its gradient, the optimiser's state and the best epoch's copy."""
_VECTOR_SPREAD = 0.3
_MANY_CUT = 0.2


def note_cut(cut: int, rows: int, max_length: int) -> dict[str, Any]:
    if cut > _MANY_CUT * rows:
        notify(
            f"{cut / rows:.0%} of the texts are cut at {max_length:,} tokens. To read more, "
            "raise max_length."
        )
    return {"cut_share": cut / rows}


class NeuralLearner:
    def __init__(
        self, material: Material, variants: Sequence[Any], module: Callable[..., Any] | None = None
    ) -> None:
        self._material, self._variants = material, list(variants)
        self._device = choose_device(material.device)
        self._record = dict[str, Any]()
        inputs, options = material.inputs, variants[0]
        self.fingerprints: Keys = (
            Sequences.of(inputs.texts, punctuation=False).fingerprints
            if inputs.bounds is None
            else Forms.of(inputs.texts).fingerprints(inputs.bounds)
        )
        vectors = self._vectors(options) if getattr(options, "vectors", None) else None
        encoder = None
        if options.design == "transformer":
            from textsift.learners.pretrained.hub import fetch_encoder

            encoder = fetch_encoder(options.encoder)
        self._kit = Kit(options, vectors, encoder, module)

    def _vectors(self, options: Any) -> WordVectors:
        inputs = self._material.inputs
        keys, folded, values = WordVectors.read(options.vectors, options.limit)
        if inputs.bounds is None:
            vectors = WordVectors.rounded(
                keys, folded, values * (_VECTOR_SPREAD / (values.std() + 1e-12))
            )
            tokens = Sequences.of(inputs.texts)
            words, counts = np.unique(tokens.keys, return_counts=True)
            places = vector_places(vectors, tokens, words)
        else:
            vectors = WordVectors.rounded(keys, folded, unit_length(values))
            forms = Forms.of(inputs.texts)
            places = vectors.find_words(forms.words)
            counts = np.bincount(forms.numbers)
        self._record |= coverage(len(vectors), vectors.size, places, counts)
        return vectors

    def recipes(self) -> list[Any]:
        return self._variants

    def neighbours(self, recipe: Any, outputs: int) -> list[Any]:
        return [recipe]

    def describe(self, recipe: Any) -> dict[str, Any]:
        options = own_options(recipe) | self._record.get("settled", {})
        unused = without_effect(recipe)
        named = {name: getattr(recipe, name, None) for name in ("vectors", "encoder")}
        options |= {
            name: os.path.basename(path) if os.path.exists(path) else path
            for name, path in named.items()
            if path
        }
        return {
            name: value
            for name, value in options.items()
            if name not in unused and value is not None
        }

    def _new_network(self, reader: Reader, outputs: int) -> Network:
        if self._kit.encoder is None and self._kit.module is None:
            with torch.device("meta"):
                weights = sum(
                    part.numel() for part in reader.network(outputs).state_dict().values()
                )
            if weights * _BYTES_PER_WEIGHT > physical_bytes():
                raise out_of_memory()
        return Network(reader.network(outputs), outputs).to(self._device)

    def _member(
        self, kit: Kit, targets: Targets, train: Mask, number: int, count: int, workers: Workers
    ) -> tuple[Member, dict[str, Any]]:
        material, options, inputs = self._material, kit.options, self._material.inputs

        def part(rows: Mask) -> tuple[Inputs, Targets]:
            return inputs[rows], targets.at(inputs.items(np.flatnonzero(rows)))

        needs_aside = material.dev is None and options.patience > 0
        aside = set_aside(train, self.fingerprints) & needs_aside
        parts = [part(train & ~aside)]
        if aside.any():
            parts.append(part(aside))
        elif material.dev is not None:
            parts.append(material.dev)
        reader = reader_class(options.design).learn(kit, parts[0][0])
        encoded = [reader.encode(own) for own, _ in parts]
        joint = getattr(options, "joint", True)
        groups: list[list[int] | None] = (
            [None] if joint else [[output] for output in range(targets.outputs)]
        )
        networks, history, kept = [], [], 0
        for place, outputs in enumerate(groups, number * len(groups)):
            lesson, *watched = (
                Lesson(
                    own,
                    codes,
                    Goals(goals if outputs is None else goals.only(outputs), self._device),
                )
                for (own, goals), codes in zip(parts, encoded, strict=True)
            )
            seed = int(np.random.default_rng([material.seed, place]).integers(1 << 62))
            torch.manual_seed(seed)
            networks.append(self._new_network(reader, lesson.goals.outputs))
            body = networks[-1].body
            if isinstance(reader, SequenceReader) and isinstance(body, SequenceNetwork):
                reader.prime(
                    body,
                    lesson.inputs,
                    parts[0][1] if outputs is None else parts[0][1].only(outputs),
                )
            training = Training(networks[-1], lesson, options, seed, workers)
            total = count * len(groups)
            name = f"Network {place + 1} of {total}" if total > 1 else "Fitting"
            epochs, best = training.run(next(iter(watched), None), name, total - place)
            history += [{"network": place + 1, **epoch} for epoch in epochs]
            kept = kept or best
            if not round_weights(networks[-1]):
                raise diverged(settled(options, 1)["learning_rate"])
        self._record["settled"] = settled(options, len(parts[0][0]))
        return Member(reader, networks), {"history": history, "epochs": kept}

    def _seen(self, rows: Mask) -> SeenWords:
        inputs = self._material.inputs[rows]
        if inputs.bounds is None:
            return SeenWords.of_texts(inputs.texts)
        return SeenWords.of(Forms.of(inputs.texts), inputs.bounds)

    def fit(
        self, targets: Targets, trials: Sequence[Trial], max_bytes: int | None
    ) -> list[Outcome]:
        inputs = self._material.inputs
        kit = replace(self._kit, options=trials[0].recipes[0])
        trained = [trial for trial in trials if not trial.keep] or trials
        members, records, outcomes = [], [], []
        accelerators = [] if self._device.type != "cuda" else [self._device]
        with running(self._material.workers) as workers, torch.random.fork_rng(accelerators):
            for number, trial in enumerate(trials):
                if trial in trained:
                    member, record = self._member(
                        kit, targets, trial.train, number, len(trained), workers
                    )
                    members.append(member)
                    records.append(record)
                scorer = NeuralScorer(
                    kit, members if trial.keep else members[-1:], self._seen(trial.train)
                )
                scores = scorer.score(inputs[trial.validate], workers)
                outcomes.append(
                    Outcome(scores, scorer, self._told(scorer, records))
                    if trial.keep
                    else Outcome(scores, None)
                )
        return outcomes

    def _told(self, scorer: NeuralScorer, records: list[dict[str, Any]]) -> dict[str, Any]:
        inputs, options = self._material.inputs, scorer.kit.options
        record = {
            "device": self._device.type,
            "networks": sum(len(one.networks) for one in scorer.members),
        }
        record |= {
            "epochs": records[0]["epochs"],
            "history": [epoch for one in records for epoch in one["history"]],
        }
        record |= {name: value for name, value in self._record.items() if name != "settled"}
        if hasattr(options, "max_length") and inputs.bounds is None:
            record |= note_cut(
                scorer.members[0].reader.encode(inputs).cut, len(inputs), options.max_length
            )
        return record

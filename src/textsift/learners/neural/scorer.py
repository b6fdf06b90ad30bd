"""Trained networks, whose scores are averaged."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch

from textsift.arrays import Array, prefixed, under
from textsift.data.examples import Inputs
from textsift.errors import TextsiftError, quoted
from textsift.learners.neural import options as known
from textsift.learners.neural.affix import AffixReader
from textsift.learners.neural.bag import BagReader
from textsift.learners.neural.devices import choose_device, running
from textsift.learners.neural.loop import Network
from textsift.learners.neural.reading import Kit, Reader
from textsift.learners.neural.sequence import SequenceReader
from textsift.learners.neural.weights import layer, layers_of, load_weights, weights_of
from textsift.learners.options import parse_values
from textsift.learners.protocol import Opening, Scorer
from textsift.learners.seen import SeenWords
from textsift.learners.vectors import WordVectors
from textsift.runtime.extras import require
from textsift.runtime.workers import Workers
from textsift.tasks.base import Scores
from textsift.text.forms import Forms
from textsift.text.tokens import tokenize

_OPTIONS: dict[str, type] = {
    "mlp": known.MlpOptions,
    "cnn": known.CnnOptions,
    "gru": known.GruOptions,
    "hybrid": known.HybridOptions,
    "module": known.ModuleOptions,
    "affix": known.AffixOptions,
    "finetune": known.FinetuneOptions,
}
_KEPT_ELSEWHERE = ("vectors", "encoder", "clean", "stop_words", "stem")


def reader_class(design: str) -> type[Reader]:
    if design == "transformer":
        from textsift.learners.pretrained.finetune import PieceReader

        return PieceReader
    return {"bag": BagReader, "affix": AffixReader}.get(design, SequenceReader)


def own_options(options: Any) -> dict[str, Any]:
    return {name: value for name, value in asdict(options).items() if name not in _KEPT_ELSEWHERE}


@dataclass(frozen=True)
class Member:
    """What one fold learned."""

    reader: Reader
    networks: list[Network]
    """One, or one for each output."""

    def score(self, inputs: Inputs, workers: Workers) -> Scores:
        encoded = self.reader.encode(inputs)
        logits = torch.cat(
            [network.logits(encoded, inputs, workers) for network in self.networks], dim=1
        )
        return Scores(np.nan_to_num(logits.numpy(force=True)), encoded.known)


@dataclass(frozen=True)
class NeuralScorer(Scorer):
    kind: ClassVar[str] = "neural"

    kit: Kit
    members: list[Member]
    seen: SeenWords

    @property
    def outputs(self) -> int:
        return sum(len(network.offset) for network in self.members[0].networks)

    @property
    def vocabulary(self) -> list[str]:
        return sorted(self.seen.names.strings())

    def tokenize(self, text: str) -> list[str]:
        return self.kit.encoder.tokenize(text) if self.kit.encoder else tokenize(text)

    def threads(self, workers: Workers) -> AbstractContextManager[Workers]:
        return running(workers)

    def score(self, inputs: Inputs, workers: Workers | None = None) -> Scores:
        if not len(inputs.texts):
            scores = Scores(np.empty((0, self.outputs), np.float32), np.empty(0, np.bool_))
        else:
            parts = [member.score(inputs, workers or Workers(1)) for member in self.members]
            scores = Scores.mean(parts, [1 / len(parts)] * len(parts))
        if inputs.bounds is None:
            return scores
        return self.seen.scores(scores.logits, Forms.of(inputs.texts), inputs.bounds)

    def common_words(self) -> list[str]:
        return self.seen.names.strings()

    def layers(self) -> list[dict[str, Any]]:
        vectors = self.kit.vectors
        fixed = (
            [] if vectors is None else [layer("word vectors", [vectors.codes.shape], frozen=True)]
        )
        return fixed + layers_of(self.members[0].networks[0].body, frozen=False)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        kit, arrays = self.kit, prefixed("seen.", self.seen.to_arrays())
        settings = {
            "network": next(name for name, kind in _OPTIONS.items() if type(kit.options) is kind),
            "options": {
                name: value for name, value in own_options(kit.options).items() if name != "freeze"
            },
            "members": len(self.members),
            "outputs": self.outputs,
        }
        if kit.vectors is not None:
            arrays |= prefixed("vectors.", kit.vectors.to_arrays())
        if kit.encoder is not None:
            arrays |= prefixed("encoder.", kit.encoder.to_arrays())
        if kit.module is not None:
            settings["module"] = getattr(kit.module, "__name__", "module")
        for number, member in enumerate(self.members):
            arrays |= prefixed(f"{number}.reader.", member.reader.to_arrays())
            for place, network in enumerate(member.networks):
                arrays |= prefixed(f"{number}.{place}.", weights_of(network))
        return settings, arrays

    @classmethod
    def from_parts(
        cls, settings: Mapping[str, Any], arrays: Mapping[str, Array], opening: Opening
    ) -> Self:
        options: Any = parse_values(
            _OPTIONS[settings["network"]], settings["options"], settings["network"]
        )
        vectors, encoder = under("vectors.", arrays), None
        if options.design == "transformer":
            require("pretrained", "This model")
            from textsift.learners.pretrained.encoder import Encoder

            encoder = Encoder.from_arrays(under("encoder.", arrays))
        module = opening.module if options.design == "module" else None
        if options.design == "module" and module is None:
            raise TextsiftError(
                f"This model is the PyTorch module {quoted(settings['module'])}, whose code is not "
                "in its file. Open it in Python with textsift.load(path, module=TheClass)."
            )
        kit = Kit(options, WordVectors.from_arrays(vectors) if vectors else None, encoder, module)
        outputs = int(settings["outputs"])
        device = choose_device(opening.device)
        members = []
        for number in range(max(settings["members"], 1)):
            reader = reader_class(options.design).from_arrays(
                kit, under(f"{number}.reader.", arrays)
            )
            widths = [outputs] if getattr(options, "joint", True) else [1] * outputs
            with torch.random.fork_rng([]):
                networks = [Network(reader.network(width), width) for width in widths]
            for place, network in enumerate(networks):
                try:
                    load_weights(network.to(device), under(f"{number}.{place}.", arrays))
                except ValueError:
                    if module is None:
                        raise
                    raise TextsiftError(
                        "The saved weights do not fit this module. It was trained as "
                        f"{quoted(settings['module'])}."
                    ) from None
            members.append(Member(reader, networks))
        return cls(kit, members, SeenWords.from_arrays(under("seen.", arrays)))

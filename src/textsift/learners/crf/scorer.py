"""A fitted CRF. Its logits are the log of each tag's marginal probability."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from textsift.arrays import Array, Floats, prefixed, under
from textsift.data.examples import Inputs
from textsift.learners.crf.extraction import Extractor, Shape
from textsift.learners.crf.lattice import marginals
from textsift.learners.crf.lexicon import Lexicon
from textsift.learners.crf.templates import Templates
from textsift.learners.protocol import Scorer
from textsift.learners.seen import SeenWords
from textsift.learners.vectors import WordVectors
from textsift.tasks.base import Scores
from textsift.text.forms import Forms


@dataclass(frozen=True)
class CrfScorer(Scorer):
    kind: ClassVar[str] = "crf"

    extractor: Extractor
    dense: Floats
    """The weights of transitions and vectors."""
    codes: Array
    """Those of the features, in int8."""
    step: float
    seen: SeenWords

    @property
    def outputs(self) -> int:
        return self.extractor.shape.tags

    @property
    def vocabulary(self) -> list[str]:
        return sorted(self.seen.names.strings())

    def common_words(self) -> list[str]:
        return self.seen.names.strings()

    def score(self, inputs: Inputs) -> Scores:
        forms, bounds = Forms.of(inputs.texts), inputs.bounds
        assert bounds is not None
        logits = marginals(
            self.extractor.features(forms, bounds),
            bounds,
            self.codes,
            self.step,
            self.dense,
            self.outputs,
        )
        return self.seen.scores(logits, forms, bounds)

    def to_parts(self) -> tuple[dict[str, Any], dict[str, Array]]:
        extractor = self.extractor
        arrays = {"keys": extractor.keys, "dense": self.dense, "codes": self.codes}
        arrays |= {
            "lexicon.keys": extractor.lexicon.keys,
            "lexicon.classes": extractor.lexicon.classes,
        }
        arrays |= prefixed("seen.", self.seen.to_arrays())
        if extractor.vectors is not None:
            arrays |= prefixed("vectors.", extractor.vectors.to_arrays())
        templates = ",".join(extractor.templates.names)
        return {"templates": templates, "shape": asdict(extractor.shape), "step": self.step}, arrays

    @classmethod
    def from_parts(cls, settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> Self:
        shape = Shape(**{name: int(size) for name, size in settings["shape"].items()})
        keys, lexicon = arrays["keys"], Lexicon(**under("lexicon.", arrays))
        vector_arrays = under("vectors.", arrays)
        vectors = WordVectors.from_arrays(vector_arrays) if vector_arrays else None
        expected = [
            (keys, np.uint64, len(keys)),
            (lexicon.keys, np.uint64, len(lexicon.keys)),
            (lexicon.classes, np.int32, len(lexicon.keys)),
            (arrays["dense"], np.float32, shape.dense),
            (arrays["codes"], np.int8, shape.size(len(keys))),
        ]
        if not (
            all(array.dtype == kind and array.shape == (size,) for array, kind, size in expected)
            and 0 < shape.stride <= shape.tags
            and shape.whole >= 0
            and shape.size(len(keys)) < 1 << 31
            and shape.dimensions == (0 if vectors is None else vectors.size)
            and shape.dimensions % 2 == 0
            and np.abs(np.append(arrays["dense"], settings["step"])).max() < 1e3
        ):
            raise ValueError("its weights do not match its features")
        extractor = Extractor(
            Templates(settings["templates"].split(",")), lexicon, keys, shape, vectors
        )
        seen = SeenWords.from_arrays(under("seen.", arrays))
        return cls(extractor, arrays["dense"], arrays["codes"], float(settings["step"]), seen)

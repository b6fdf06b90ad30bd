"""From the parts of a saved scorer to the scorer."""

from collections.abc import Mapping
from typing import Any

from textsift.arrays import Array, under
from textsift.learners.additive import AdditiveScorer
from textsift.learners.blend import BlendScorer
from textsift.learners.crf.scorer import CrfScorer
from textsift.learners.protocol import Opening, Scorer
from textsift.runtime.extras import require


def open_scorer(
    settings: Mapping[str, Any], arrays: Mapping[str, Array], opening: Opening
) -> Scorer:
    """Raises KeyError, TypeError or ValueError unless the parts are safe to score with."""
    match settings["kind"]:
        case "additive":
            return AdditiveScorer.from_parts(settings, arrays)
        case "crf":
            return CrfScorer.from_parts(settings, arrays)
        case "blend":
            members = enumerate(settings["members"])
            opened = [
                open_scorer(own, under(f"{number}.", arrays), opening) for number, own in members
            ]
            return BlendScorer(opened, list(map(float, settings["weights"])))
        case "neural":
            require("neural", "This model")
            from textsift.learners.neural.scorer import NeuralScorer

            return NeuralScorer.from_parts(settings, arrays, opening)
        case "embedding":
            require("pretrained", "This model")
            from textsift.learners.pretrained.frozen import FrozenScorer

            return FrozenScorer.from_parts(settings, arrays, opening)
    raise ValueError("its scorer is of an unknown kind")

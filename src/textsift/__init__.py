"""From a file of labelled text to a calibrated model, in seconds.

model = textsift.train("reviews.csv")
model.predict(["Not bad at all"])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textsift.errors import TextsiftError

if TYPE_CHECKING:
    from textsift.analysis.evaluation import Evaluation
    from textsift.analysis.tuning import Tuning
    from textsift.api.evaluate import evaluate
    from textsift.api.predict import predict
    from textsift.api.read import read
    from textsift.api.train import train
    from textsift.api.tune import tune
    from textsift.data.dataset import Dataset
    from textsift.model.loading import load
    from textsift.model.model import Model

from textsift.version import __version__

__all__ = [
    "Dataset",
    "Evaluation",
    "Model",
    "TextsiftError",
    "Tuning",
    "__version__",
    "evaluate",
    "load",
    "predict",
    "read",
    "train",
    "tune",
]

# Imported on first use, so that `--help` starts at once and scoring loads no table library.
_HOMES = {
    "Dataset": "data.dataset",
    "Evaluation": "analysis.evaluation",
    "Model": "model.model",
    "Tuning": "analysis.tuning",
    "evaluate": "api.evaluate",
    "load": "model.loading",
    "predict": "api.predict",
    "read": "api.read",
    "train": "api.train",
    "tune": "api.tune",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'textsift' has no attribute {name!r}")
    return getattr(import_module(f"textsift.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""From a file of labelled text to a calibrated model, in seconds.

model = textsift.train("reviews.csv")
model.predict(["Not bad at all"])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from textsift.errors import TextsiftError

if TYPE_CHECKING:
    from textsift.analysis.audit import Audit
    from textsift.analysis.comparison import Comparison
    from textsift.analysis.evaluation import Evaluation
    from textsift.analysis.explanation import Explanation
    from textsift.analysis.exploration import Exploration
    from textsift.analysis.overview import Overview
    from textsift.analysis.shares import Shares
    from textsift.analysis.tuning import Tuning
    from textsift.api.audit import audit
    from textsift.api.collect import collect
    from textsift.api.compare import compare
    from textsift.api.evaluate import evaluate
    from textsift.api.explain import explain
    from textsift.api.explore import explore
    from textsift.api.load import load
    from textsift.api.predict import predict
    from textsift.api.read import read
    from textsift.api.shares import shares
    from textsift.api.train import train
    from textsift.api.tune import tune
    from textsift.data.dataset import Dataset
    from textsift.model.model import Model
    from textsift.server.run import serve

from textsift.version import __version__

__all__ = [
    "Audit",
    "Comparison",
    "Dataset",
    "Evaluation",
    "Explanation",
    "Exploration",
    "Model",
    "Overview",
    "Shares",
    "TextsiftError",
    "Tuning",
    "__version__",
    "audit",
    "collect",
    "compare",
    "evaluate",
    "explain",
    "explore",
    "load",
    "predict",
    "read",
    "serve",
    "shares",
    "train",
    "tune",
]

# Imported on first use, so that `--help` starts at once and scoring loads no table library.
_HOMES = {
    "Shares": "analysis.shares",
    "shares": "api.shares",
    "serve": "server.run",
    "Audit": "analysis.audit",
    "Comparison": "analysis.comparison",
    "Explanation": "analysis.explanation",
    "Exploration": "analysis.exploration",
    "Overview": "analysis.overview",
    "audit": "api.audit",
    "collect": "api.collect",
    "compare": "api.compare",
    "explain": "api.explain",
    "explore": "api.explore",
    "Dataset": "data.dataset",
    "Evaluation": "analysis.evaluation",
    "Model": "model.model",
    "Tuning": "analysis.tuning",
    "evaluate": "api.evaluate",
    "load": "api.load",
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

"""`textsift.load`."""

from textsift.api import display  # noqa: F401  So that a notebook shows the model.
from textsift.data.destination import Location
from textsift.model.loading import load
from textsift.model.model import Model

__all__ = ["load", "opened"]


def opened(model: Model | Location, device: str | None = None) -> Model:
    return model if isinstance(model, Model) else load(model, device=device)

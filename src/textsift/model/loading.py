"""From a file to a model, trusting nothing in it."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from textsift.arrays import Array, under
from textsift.data.destination import Location
from textsift.data.examples import Layout
from textsift.errors import TextsiftError, quoted
from textsift.learners.opening import open_scorer
from textsift.learners.protocol import Opening
from textsift.model import container
from textsift.model.coefficients import coefficients
from textsift.model.correction import Correction
from textsift.model.familiar import Familiar
from textsift.model.model import Model
from textsift.model.promise import Promise
from textsift.model.tagger import Tagger
from textsift.tasks import TASKS
from textsift.tasks.base import Head, Task
from textsift.tasks.curve import Curve
from textsift.tasks.tagging import Tagging
from textsift.text.cleaning import Cleaning
from textsift.text.splitting import Splitting


def model_class(rules: Task) -> type[Model]:
    return Tagger if isinstance(rules, Tagging) else Model


def _layout(fields: Mapping[str, Any]) -> Layout:
    splitting = fields["splitting"]
    return Layout(**_tuples({**fields, "splitting": splitting and Splitting(**splitting)}))


def _tuples(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tuple(part) if isinstance(part, list) else part for name, part in fields.items()}


def _head(arrays: dict[str, Array], outputs: int, squash: str | None) -> Head:
    knots = (len(arrays["knots"]), outputs)
    shapes: dict[str, list[tuple[int, ...]]]
    shapes = {"knots": [knots], "bends": [knots], "interval": [(0,), (2,)]}
    for name, array in arrays.items():
        fits = array.shape in shapes.get(name, [(outputs,)])
        if not (fits and array.dtype == np.float64 and np.isfinite(array).all()):
            raise ValueError("its calibration does not match its labels")
    curve = Curve(*(arrays.pop(name) for name in ("offset", "slope", "knots", "bends")))
    return Head(curve, **arrays, squash=squash, thresholds=())


def load(
    path: Location, *, module: Callable[..., Any] | None = None, device: str | None = None
) -> Model:
    """Open a saved model. Its file holds only arrays and JSON, so this runs no code from it.

    A model of your own PyTorch `module` needs that class again. A network runs on `device`.
    """
    if not isinstance(path, str | os.PathLike):
        raise TextsiftError(f"Give a model or the name of its file, not {quoted(path)}.")
    path = os.path.expanduser(path)
    content, arrays = container.unpack(path)
    try:
        rules = TASKS[content["task"]](content["labels"])
        scorer = open_scorer(content["scorer"], under("scorer.", arrays), Opening(module, device))
        if scorer.outputs != rules.outputs:
            raise ValueError("its weights do not match its labels")
        layout = _layout(content["layout"])
        cleaning = Cleaning(**_tuples(content["cleaning"]))
        counts = dict(zip(rules.labels, content["label_rows"], strict=True))
        head = _head(under("head.", arrays), rules.outputs, content["squash"])
        training = {**content["training"], "labels": counts}
        training |= coefficients(rules, scorer, head, layout)
        promise = correction = familiar = None
        if fields := content["promise"]:
            promise = Promise(**_tuples(fields)).checked(len(rules.labels))
        if parts := under("correction.", arrays):
            correction = Correction(**parts).checked(rules)
        if parts := under("familiar.", arrays):
            familiar = Familiar(**parts)
        return model_class(rules)(
            rules, cleaning, scorer, head, layout, training, promise, correction, familiar
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise container.damaged(path, error) from None

"""A trained model."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats, prefixed, under
from textsift.data.destination import Location, replacing
from textsift.data.examples import Inputs, Label, Layout
from textsift.errors import TextsiftError
from textsift.learners.additive import AdditiveScorer
from textsift.learners.protocol import Scorer
from textsift.model import container
from textsift.model.coefficients import coefficients, column_weights
from textsift.runtime.workers import Workers
from textsift.tasks import TASKS
from textsift.tasks.base import Head, Task
from textsift.tasks.curve import Curve
from textsift.text.cleaning import Cleaning
from textsift.text.texts import Texts, cut

_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 32, 1 << 15, 1 << 22
_SCORERS: dict[str, type[Scorer]] = {AdditiveScorer.kind: AdditiveScorer}
# These name the user's files, or grow with the number of labels.
_UNSAVED = (
    "source",
    "file",
    "columns",
    "labels",
    "per_label",
    "confusion",
    "test",
    "coefficients",
    "intercept",
)


@dataclass(eq=False, repr=False)
class Model:
    """Made by `textsift.train` or `textsift.load`. It is safe to share between threads."""

    rules: Task
    cleaning: Cleaning
    scorer: Scorer
    head: Head
    layout: Layout
    training: dict[str, Any]
    """How it was trained and how well it did, as `train --json` prints it."""

    def __repr__(self) -> str:
        return f"<textsift.Model: {self.task}, trained on {self.training['rows']:,} rows>"

    @property
    def task(self) -> str:
        return self.rules.name

    @property
    def labels(self) -> list[Label]:
        """Sorted. This is the column order of `predict_proba`."""
        return list(self.rules.labels)

    @property
    def metrics(self) -> dict[str, float]:
        """Out-of-fold quality, or nothing for a model trained without folds."""
        return dict(self.training["metrics"])

    @property
    def vocabulary(self) -> list[str]:
        """The words, phrases and parts of words that the model has and can name, sorted."""
        return self.scorer.vocabulary

    def predict(self, texts: Any, *, threads: int | None = None) -> list[Any]:
        """For each text a class, a list of classes, or a number.

        `texts` is a list or a column of strings, or else records or a frame that has the
        columns that the model was trained on.
        """
        return self.rules.name_decisions(self._apply(self.decide, texts, threads))

    def predict_proba(self, texts: Any, *, threads: int | None = None) -> Floats:
        """An array of texts by `labels`."""
        return self._apply(self.rules.probabilities, texts, threads)

    def tokenize(self, text: str) -> list[str]:
        if not isinstance(text, str):
            raise TextsiftError(f"tokenize takes one string, not a {type(text).__name__}.")
        return self.scorer.tokenize(self.cleaning.apply(Texts.from_strings([text])).strings()[0])

    def values(self, inputs: Inputs, threads: int | None) -> Floats:
        """Calibrated log odds, or amounts: [rows, outputs]."""
        return self._in_pieces(np.asarray, inputs, threads)

    def decide(self, values: Floats) -> Array:
        return self.rules.decide(values - self.head.cutoff)

    def _apply(self, finish: Callable[[Floats], Array], texts: Any, threads: int | None) -> Array:
        if isinstance(texts, list | tuple) and not (self.layout.features and texts):
            try:
                return self._in_pieces(finish, texts, threads)
            except TypeError:
                pass
        # Anything but a list of strings needs the table libraries, which are slow to import.
        from textsift.data.inputs import inputs_from_python

        return self._in_pieces(finish, inputs_from_python(texts, self.layout), threads)

    def _in_pieces(
        self, finish: Callable[[Floats], Array], texts: Inputs | Sequence[str], threads: int | None
    ) -> Array:
        """Each piece goes all the way on one thread, so one is encoded while another is scored."""

        def answer(rows: slice) -> Array:
            piece = (
                texts[rows]
                if isinstance(texts, Inputs)
                else Inputs(Texts.from_strings(texts[rows]))
            )
            piece.texts.check_lengths()
            piece.texts = self.cleaning.apply(piece.texts)
            return finish(self.head.apply(self.scorer.score(piece)))

        if isinstance(texts, Inputs) and texts.columns and (weights := column_weights(self.scorer)):
            weights.notify_unknown(texts.columns)
        if len(texts) <= 1:
            return answer(slice(None))
        lengths = (
            texts.texts.lengths
            if isinstance(texts, Inputs)
            else np.fromiter(map(len, texts), np.int64)
        )
        pieces = cut(lengths, _PIECES, _SMALLEST_PIECE, _LARGEST_PIECE)
        return np.concatenate(Workers(threads).map(answer, pieces))

    def to_bytes(self) -> bytes:
        settings, weights = self.scorer.to_parts()
        head = {**vars(self.head.curve), **vars(self.head)}
        del head["curve"], head["squash"]
        content = {
            "task": self.task,
            "labels": self.labels,
            "label_rows": list(self.training["labels"].values()),
            "layout": asdict(self.layout),
            "squash": self.head.squash,
            "cleaning": asdict(self.cleaning),
            "scorer": {"kind": self.scorer.kind, **settings},
            "training": {key: value for key, value in self.training.items() if key not in _UNSAVED},
        }
        return container.pack(content, prefixed("scorer.", weights) | prefixed("head.", head))

    def save(self, path: Location) -> None:
        """Write the model to one file, which is replaced only once the new one is whole."""
        content = self.to_bytes()
        with replacing(path) as file:
            file.write(content)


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
    return Head(curve, **arrays, squash=squash)


def load(path: Location) -> Model:
    """Open a saved model. Its file holds only arrays and JSON, so this runs no code from it."""
    path = os.path.expanduser(path)
    content, arrays = container.unpack(path)
    try:
        rules = TASKS[content["task"]](content["labels"])
        scorer = _SCORERS[content["scorer"]["kind"]].from_parts(
            content["scorer"], under("scorer.", arrays)
        )
        if scorer.outputs != rules.outputs:
            raise ValueError("its weights do not match its labels")
        layout, cleaning = (
            Layout(**_tuples(content["layout"])),
            Cleaning(**_tuples(content["cleaning"])),
        )
        counts = dict(zip(rules.labels, content["label_rows"], strict=True))
        head = _head(under("head.", arrays), rules.outputs, content["squash"])
        training = {**content["training"], "labels": counts}
        training |= coefficients(rules, scorer, head, layout)
        return Model(rules, cleaning, scorer, head, layout, training)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise container.damaged(path, error) from None

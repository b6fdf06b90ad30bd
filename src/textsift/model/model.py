"""A trained model."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textsift.arrays import Array, Floats
from textsift.data.destination import Location, replacing
from textsift.data.examples import Label, Layout
from textsift.errors import TextsiftError
from textsift.learners.linear.scorer import LinearScorer
from textsift.learners.protocol import Scorer
from textsift.model import container
from textsift.runtime.workers import Workers
from textsift.tasks import TASKS
from textsift.tasks.base import Head, Task
from textsift.tasks.curve import Curve
from textsift.text.texts import Texts, cut
from textsift.text.tokens import tokenize

_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 32, 1 << 15, 1 << 22
_SCORERS: dict[str, type[Scorer]] = {LinearScorer.kind: LinearScorer}
# These name the user's files, or grow with the number of labels.
_UNSAVED = ("source", "file", "columns", "labels", "per_label", "confusion", "test")


@dataclass(eq=False, repr=False)
class Model:
    """Made by `textsift.train` or `textsift.load`. It is safe to share between threads."""

    rules: Task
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
        return tokenize(text)

    def values(self, texts: Texts, threads: int | None) -> Floats:
        """Calibrated log odds, or amounts: [texts, outputs]."""
        return self._in_pieces(np.asarray, texts, threads)

    def decide(self, values: Floats) -> Array:
        return self.rules.decide(values - self.head.cutoff)

    def _apply(self, finish: Callable[[Floats], Array], texts: Any, threads: int | None) -> Array:
        if isinstance(texts, list | tuple):
            try:
                return self._in_pieces(finish, texts, threads)
            except TypeError:
                pass
        # Anything but a list of strings needs the table libraries, which are slow to import.
        from textsift.data.inputs import texts_from_python

        return self._in_pieces(finish, texts_from_python(texts, self.layout), threads)

    def _in_pieces(
        self, finish: Callable[[Floats], Array], texts: Texts | Sequence[str], threads: int | None
    ) -> Array:
        """Each piece goes all the way on one thread, so one is encoded while another is scored."""

        def answer(rows: slice) -> Array:
            piece = texts[rows] if isinstance(texts, Texts) else Texts.from_strings(texts[rows])
            piece.check_lengths()
            return finish(self.head.apply(self.scorer.score(piece)))

        if len(texts) <= 1:
            return answer(slice(None))
        lengths = (
            texts.lengths if isinstance(texts, Texts) else np.fromiter(map(len, texts), np.int64)
        )
        pieces = cut(lengths, _PIECES, _SMALLEST_PIECE, _LARGEST_PIECE)
        return np.concatenate(Workers(threads).map(answer, pieces))

    def to_bytes(self) -> bytes:
        settings, weights = self.scorer.to_parts()
        head = {**vars(self.head.curve), **vars(self.head)}
        del head["curve"]
        content = {
            "task": self.task,
            "labels": self.labels,
            "label_rows": list(self.training["labels"].values()),
            "layout": asdict(self.layout),
            "scorer": {"kind": self.scorer.kind, **settings},
            "training": {key: value for key, value in self.training.items() if key not in _UNSAVED},
        }
        return container.pack(content, _prefixed("scorer.", weights) | _prefixed("head.", head))

    def save(self, path: Location) -> None:
        """Write the model to one file, which is replaced only once the new one is whole."""
        content = self.to_bytes()
        with replacing(path) as file:
            file.write(content)


def _prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def _under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {
        name.removeprefix(prefix): part for name, part in arrays.items() if name.startswith(prefix)
    }


def _head(arrays: dict[str, Array], outputs: int) -> Head:
    knots = (len(arrays["knots"]), outputs)
    shapes: dict[str, list[tuple[int, ...]]]
    shapes = {"knots": [knots], "bends": [knots], "interval": [(0,), (2,)]}
    for name, array in arrays.items():
        fits = array.shape in shapes.get(name, [(outputs,)])
        if not (fits and array.dtype == np.float64 and np.isfinite(array).all()):
            raise ValueError("its calibration does not match its labels")
    curve = Curve(*(arrays.pop(name) for name in ("offset", "slope", "knots", "bends")))
    return Head(curve, **arrays)


def load(path: Location) -> Model:
    """Open a saved model. Its file holds only arrays and JSON, so this runs no code from it."""
    path = os.path.expanduser(path)
    content, arrays = container.unpack(path)
    try:
        rules = TASKS[content["task"]](content["labels"])
        scorer = _SCORERS[content["scorer"]["kind"]].from_parts(
            content["scorer"], _under("scorer.", arrays)
        )
        if scorer.outputs != rules.outputs:
            raise ValueError("its weights do not match its labels")
        columns = content["layout"]
        layout = Layout(
            tuple(columns["text"]), tuple(columns["label"]), columns["id"], columns["blank_rows"]
        )
        counts = dict(zip(rules.labels, content["label_rows"], strict=True))
        head = _head(_under("head.", arrays), rules.outputs)
        return Model(rules, scorer, head, layout, {**content["training"], "labels": counts})
    except (KeyError, TypeError, ValueError) as error:
        raise container.damaged(path, error) from None

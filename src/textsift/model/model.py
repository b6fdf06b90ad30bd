"""A trained model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np

from textsift.arrays import Array, Floats, prefixed
from textsift.data.destination import Location, replacing
from textsift.data.examples import Inputs, Label, Layout
from textsift.data.label_names import places_among
from textsift.errors import TextsiftError, listed, notify, quoted
from textsift.learners.protocol import Scorer
from textsift.model import container
from textsift.model.coefficients import column_weights
from textsift.model.correction import Correction
from textsift.model.familiar import Familiar
from textsift.model.promise import Promise, probability
from textsift.runtime.workers import Workers
from textsift.tasks.base import Head, Scores, Task
from textsift.text.cleaning import Cleaning
from textsift.text.texts import Texts, cut

Result = TypeVar("Result")

_PIECES, _SMALLEST_PIECE, _LARGEST_PIECE = 32, 1 << 15, 1 << 22
# These name the user's files, grow with the number of labels, or differ from run to run.
_UNSAVED = (
    "source",
    "file",
    "columns",
    "labels",
    "per_label",
    "per_entity",
    "confusion",
    "test",
    "coefficients",
    "intercept",
    "member_seconds",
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
    promise: Promise | None = None
    correction: Correction | None = None
    familiar: Familiar | None = None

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
        """For each text a class, a list of classes, a number, or a list of tags.

        `texts` is a list or a column of strings, or else records or a frame that has the
        columns that the model was trained on. A tagger also takes lists of tokens.
        """
        return self.rules.name_decisions(self._apply(self.decide, texts, threads))

    def predict_proba(self, texts: Any, *, threads: int | None = None) -> Any:
        """An array of texts by `labels`. A tagger gives one for each text, of its tokens."""
        return self._apply(self.probabilities, texts, threads)

    def tokenize(self, text: str) -> list[str]:
        if not isinstance(text, str):
            raise TextsiftError(f"tokenize takes one string, not a {type(text).__name__}.")
        if self.layout.splitting:
            return self.layout.splitting.tokens(text)
        return self.scorer.tokenize(self.cleaning.apply(Texts.from_strings([text])).strings()[0])

    def label_number(self, label: Label) -> int:
        (place,), unseen = places_among(self.labels, [label])
        if unseen:
            raise TextsiftError(
                f"The model has no label {quoted(label)}. It has {listed(self.labels) or 'none'}."
            )
        return int(place)

    def with_thresholds(self, thresholds: Mapping[Label, float]) -> Self:
        """A model that gives each of these labels just when its probability reaches that value."""
        if not isinstance(thresholds, Mapping):
            raise TextsiftError(f"A threshold needs its label, as in {{'spam': {thresholds!r}}}.")
        own = {
            self.label_number(label): probability(f"The threshold of {quoted(label)}", value)
            for label, value in thresholds.items()
        }
        if self.promise is not None and own:
            notify("The model's promise does not cover the answers that a threshold changes.")
        promise = self.promise and self.promise.overridden(own)
        return replace(
            self, head=replace(self.head, thresholds=tuple(own.items())), promise=promise
        )

    def decide(self, scores: Scores) -> Array:
        return self.rules.decisions(self.head, self.head.apply(scores), scores.marks)

    def probabilities(self, scores: Scores) -> Floats:
        return self.rules.probabilities(self.head.apply(scores))

    def blank(self) -> Inputs:
        """One row with nothing in it."""
        return Inputs(Texts.from_strings([""]))

    def _apply(self, finish: Callable[[Scores], Array], texts: Any, threads: int | None) -> Array:
        def joined(rows: Inputs | Sequence[Any]) -> Array:
            parts = self.in_pieces(lambda scores, _: finish(scores), rows, threads)
            return parts[0] if len(parts) == 1 else np.concatenate(parts)

        if isinstance(texts, list | tuple) and not (self.layout.features and texts):
            try:
                return joined(texts)
            except TypeError:
                pass
        # Anything but a list of strings needs the table libraries, which are slow to import.
        from textsift.data.inputs import inputs_from_python

        return joined(inputs_from_python(texts, self.layout))

    def in_pieces(
        self,
        finish: Callable[[Scores, slice], Result],
        texts: Inputs | Sequence[Any],
        threads: int | None,
    ) -> list[Result]:
        """`finish` gets the scores of some rows, and which rows those are.

        Each piece goes all the way on one thread, so one is encoded while another is scored.
        """

        def answer(rows: slice) -> Result:
            piece = texts[rows] if isinstance(texts, Inputs) else self._encoded(texts[rows])
            piece.texts.check_lengths()
            piece.texts = self.cleaning.apply(piece.texts)
            return finish(self.scorer.score(piece), rows)

        if isinstance(texts, Inputs) and texts.columns and (weights := column_weights(self.scorer)):
            weights.notify_unknown(texts.columns)
        with self.scorer.threads(Workers(threads)) as workers:
            if len(texts) > 1:
                return workers.map(answer, self._pieces(texts))
            return [answer(slice(None))]

    def _encoded(self, rows: Sequence[Any]) -> Inputs:
        """Raises TypeError unless they are in the plainest form."""
        return Inputs(Texts.from_strings(rows))

    def _pieces(self, texts: Inputs | Sequence[Any]) -> list[slice]:
        sizes = (
            texts.texts.lengths
            if isinstance(texts, Inputs)
            else np.fromiter(map(len, texts), np.int64)
        )
        return cut(sizes, _PIECES, _SMALLEST_PIECE, _LARGEST_PIECE)

    def to_bytes(self) -> bytes:
        if self.head.thresholds:
            raise TextsiftError("Thresholds are not saved. Save the model that they were set on.")
        settings, weights = self.scorer.to_parts()
        head = {**vars(self.head.curve), **vars(self.head)}
        del head["curve"], head["squash"], head["thresholds"]
        record = {key: value for key, value in self.training.items() if key not in _UNSAVED}
        if "promise" in record:
            record["promise"] = {
                key: value for key, value in record["promise"].items() if key != "curves"
            }
        content = {
            "task": self.task,
            "labels": self.labels,
            "label_rows": list(self.training["labels"].values()),
            "layout": asdict(self.layout),
            "promise": self.promise and asdict(self.promise),
            "squash": self.head.squash,
            "cleaning": asdict(self.cleaning),
            "scorer": {"kind": self.scorer.kind, **settings},
            "training": record,
        }
        arrays = prefixed("scorer.", weights) | prefixed("head.", head)
        for name, part in (("correction.", self.correction), ("familiar.", self.familiar)):
            if part is not None:
                arrays |= prefixed(name, vars(part))
        return container.pack(content, arrays)

    def save(self, path: Location) -> None:
        """Write the model to one file, which is replaced only once the new one is whole."""
        content = self.to_bytes()
        with replacing(path) as file:
            file.write(content)


def scores_of(model: Model, inputs: Inputs, threads: int | None) -> Scores:
    """Before calibration, and for all the rows at once."""
    return Scores.joined(model.in_pieces(lambda scores, _: scores, inputs, threads))

"""Adds up the quality of many chunks of rows, in a space that does not grow with them."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from textsift.arrays import Floats, Mask
from textsift.data.examples import Label
from textsift.tasks import metrics
from textsift.tasks.base import Task
from textsift.tasks.calibration import logit
from textsift.tasks.quality import Confusion, Quality
from textsift.training.heads import Answered

_POWERS = {"accuracy": 1, "log_loss": 1, "brier": 1, "mae": 1, "rmse": 2}
"""The metrics of which this power is a mean over the items."""
_SCORE_BINS, _BINS_PER_LOGIT = 4096, 96


class _Counts:
    """Of each label or entity: the right answers, the predictions and the true ones."""

    def __init__(self) -> None:
        self.by_name: dict[Label, Floats] = defaultdict(lambda: np.zeros(3))

    def add(self, figures: dict[Label, dict[str, float]]) -> None:
        for name, own in figures.items():
            self.by_name[name] += (
                own["precision"] * own["predicted"],
                own["predicted"],
                own["support"],
            )

    def figures(self) -> dict[Label, dict[str, float]]:
        return {name: metrics.label_figures(*map(round, own)) for name, own in self.by_name.items()}

    def overall(self) -> dict[str, float]:
        return metrics.label_figures(*map(round, sum(self.by_name.values(), np.zeros(3))))


def _area(counts: Floats) -> float:
    negatives, positives = counts / counts.sum(axis=1, keepdims=True)
    return float(positives @ (np.cumsum(negatives) - negatives / 2))


class Pool:
    def __init__(self, task: Task, with_auc: bool) -> None:
        self._task, self._with_auc = task, with_auc
        self.first: Quality | None = None
        self._rows = self._items = 0
        self._sums: dict[str, float] = defaultdict(float)
        self._labels, self._entities = _Counts(), _Counts()
        self._pairs: Counter[tuple[Label, Label]] = Counter()
        self._scores: dict[Label, Floats] = defaultdict(lambda: np.zeros((2, _SCORE_BINS)))
        self._gaps: dict[int, Floats] = defaultdict(lambda: np.zeros(metrics.BINS + 1))
        """For each question, the `calibration_gaps` and then the items."""
        self._mean = self._variation = 0.0

    def _forecasts(self, answered: Answered) -> Iterator[tuple[Floats, Mask]]:
        """For each question that the model answers, its confidence and whether it is right."""
        task, values, truth = self._task, answered.values, answered.truth
        if task.name == "multilabel" or (len(task.labels) == 2 and task.name != "tagging"):
            labels = range(len(task.labels))[-task.outputs :]
            for shares, true in task.label_scores(values, truth, labels):
                yield np.maximum(shares, 1 - shares), (shares > 0.5) == true
        elif found := task.forecasts(values, truth):
            yield found

    def add(self, answered: Answered, quality: Quality) -> None:
        items, truth = len(answered.truth), answered.truth
        self.first = self.first or quality.without_influences()
        if not self._task.labels:
            gap, share = truth.mean() - self._mean, items / (self._items + items)
            self._variation += items * truth.var() + gap**2 * self._items * share
            self._mean += gap * share
        self._rows, self._items = self._rows + quality.rows, self._items + items
        for name in _POWERS.keys() & quality.metrics.keys():
            self._sums[name] += items * quality.metrics[name] ** _POWERS[name]
        self._labels.add(quality.per_label)
        self._entities.add(dict(quality.per_entity.items()))
        if quality.confusion:
            labels = quality.confusion.labels
            counts = np.array(quality.confusion.counts)
            self._pairs.update(
                {(labels[i], labels[j]): int(counts[i, j]) for i, j in np.argwhere(counts)}
            )
        for question, (confidence, right) in enumerate(self._forecasts(answered)):
            self._gaps[question] += np.append(
                metrics.calibration_gaps(confidence, right)[1], len(right)
            )
        scored = self._task.labels if self._with_auc else ()
        columns = self._task.label_scores(answered.values, truth, range(len(scored)))
        for label, (shares, true) in zip(scored, columns, strict=False):
            bins = (logit(shares) * _BINS_PER_LOGIT + _SCORE_BINS / 2).astype(np.intp)
            counts = np.bincount(bins + _SCORE_BINS * true, minlength=2 * _SCORE_BINS)
            self._scores[label] += counts.reshape(2, -1)

    def _metrics(self, per_label: dict[Label, dict[str, float]]) -> dict[str, float]:
        found = {
            name: (own / self._items) ** (1 / _POWERS[name]) for name, own in self._sums.items()
        }
        if self._variation:
            found["r2"] = 1 - self._sums["rmse"] / self._variation
        of_labels = {
            "macro_f1": [
                own["f1"] for own in per_label.values() if own["support"] + own["predicted"]
            ],
            "roc_auc": [own["roc_auc"] for own in per_label.values() if "roc_auc" in own],
            "ece": [np.abs(own[:-1]).sum() / own[-1] for own in self._gaps.values() if own[-1]],
        }
        found |= {name: float(np.mean(own)) for name, own in of_labels.items() if own}
        entities = {f"entity_{name}": value for name, value in self._entities.overall().items()}
        return found | {"micro_f1": self._labels.overall()["f1"]} | entities

    def quality(self, sample: Quality | None) -> Quality:
        """An interval is that of a `sample` of the rows, narrowed for their number.

        A metric that cannot be added up is the sample's, with the sample's own interval.
        """
        like, per_label = sample or self.first, self._labels.figures()
        assert like is not None
        for label, counts in self._scores.items():
            if counts.any(axis=1).all():
                per_label[label]["roc_auc"] = _area(counts)
        found = self._metrics(per_label)
        narrowing = (like.rows / self._rows) ** 0.5
        estimates = {
            name: own if name not in found else own.moved(found[name], narrowing)
            for name, own in like.without_influences().estimates.items()
            if name in found or sample
        }
        labels = list(per_label)
        cells = [[self._pairs[true, given] for given in labels] for true in labels if self._pairs]
        per_entity = {str(name): own for name, own in self._entities.figures().items()}
        return Quality(
            self._rows,
            estimates,
            per_label,
            Confusion(labels, cells) if cells else None,
            per_entity,
        )

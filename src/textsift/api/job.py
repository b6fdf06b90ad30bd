"""What comes before and after the fitting, for every command that fits."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from textsift.analysis.audit import quick_findings
from textsift.analysis.diagnosis import diagnose, training_metrics
from textsift.analysis.overview import TOP, overview
from textsift.api.display import check_report, save_page
from textsift.api.evaluate import evaluate_dataset
from textsift.api.read import DataArguments, read, read_for_model
from textsift.data.dataset import Dataset
from textsift.data.destination import Location, check_destination
from textsift.errors import notify
from textsift.model.model import Model
from textsift.runtime.workers import Workers
from textsift.training.fit import Fitted

_SHARED_WITH_TEST = ("keep_label", "drop_label", "encoding", "separator", "header")


class Job:
    def __init__(
        self,
        output: Location | None,
        report: Location | None,
        workers: Workers,
        values: Iterable[object],
    ) -> None:
        """`values` are those of the model's options, some of which may name files."""
        self.workers, self._output, self._report, self._started = (
            workers,
            output,
            report,
            time.perf_counter(),
        )
        self.test: Dataset | None = None
        self.dev: Dataset | None = None
        self._spare(values)

    def _spare(self, inputs: Iterable[object]) -> None:
        inputs = list(inputs)
        check_report(self._report, [*inputs, self._output])
        if self._output is not None:
            paths = [part for part in inputs if isinstance(part, str | os.PathLike)]
            check_destination(self._output, paths)

    def read(
        self, data: Any, labels: Any, test: Any, dev: Any, arguments: DataArguments
    ) -> Dataset:
        self._spare([data, test, dev])
        self.workers.begin("Reading")
        dataset = self._accepted(read(data, labels, **arguments))

        def read_like(other: Any) -> Dataset:
            shared = {name: value for name, value in arguments.items() if name in _SHARED_WITH_TEST}
            shared = {} if isinstance(other, Dataset) else shared
            texts, answers = (
                other if isinstance(other, tuple) and len(other) == 2 else (other, None)
            )
            known = list(dataset.labels)
            return self._accepted(
                read_for_model(texts, answers, dataset.layout, dataset.task, known, shared)
            )

        self.test, self.dev = (None if other is None else read_like(other) for other in (test, dev))
        return dataset

    def _accepted(self, dataset: Dataset) -> Dataset:
        dataset.notify_skipped()
        self._spare(dataset.table.paths)
        return dataset

    def warn(self, dataset: Dataset) -> None:
        if found := quick_findings(dataset, self.test, self.workers):
            notify(f"Check the data: {'; '.join(found)}. `textsift audit` shows more.")

    def finish(
        self, dataset: Dataset, model: Model, fitted: Fitted, more: Mapping[str, Any]
    ) -> Model:
        """`more` is for the report."""
        threads = self.workers.limit
        # So that the first run compiles all that later ones need.
        model.in_pieces(lambda scores, _: model.decide(scores), model.blank(), threads)
        if self.test is not None:
            self.workers.begin("Testing")
            result = evaluate_dataset(model, self.test, None, threads)
            model.training.update(test_metrics=result.metrics, test=result.to_dict())
        if self._output is not None:
            self.workers.begin("Saving")
            model.save(self._output)
        if self._report is not None:
            self.workers.begin("Writing the report")
            content = {**model.training, **more, "took": time.perf_counter() - self._started}
            content["train_metrics"] = fitted.train_metrics or training_metrics(
                model, dataset.examples, threads
            )
            content |= diagnose(model, dataset, fitted.validation.judged, threads)
            save_page(
                self._report,
                "training",
                content | {"learned": overview(model, TOP, threads).to_dict()},
            )
        return model

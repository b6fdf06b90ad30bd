"""What comes before and after the fitting, for every command that fits."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from textsift.analysis.audit import quick_findings
from textsift.analysis.diagnosis import diagnose, training_metrics
from textsift.analysis.overview import TOP, overview
from textsift.api.display import check_report, save_page
from textsift.api.evaluate import evaluate, evaluate_dataset
from textsift.api.placing import Placed, Scale, placed
from textsift.api.read import DataArguments, Unread, read_for_model
from textsift.data.dataset import Dataset
from textsift.data.destination import Location, check_destination
from textsift.data.reader import locations_in, sources_at
from textsift.data.sources import TABLE_SUFFIXES, suffix_of
from textsift.errors import TextsiftError, notify, quoted
from textsift.model.model import Model
from textsift.runtime.workers import Workers
from textsift.training.train import Trained

_SHARED_WITH_TEST = ("keep_label", "drop_label", "encoding", "separator", "header")


@dataclass(frozen=True)
class Made:
    """What is kept of a fit, wherever it ran."""

    model: Model
    page: dict[str, Any]


def wrap_up(with_page: bool, trained: Trained, workers: Workers) -> Made:
    model, dataset, fitted, threads = trained.model, trained.dataset, trained.fitted, workers.limit
    if not with_page:
        return Made(model, {})
    workers.begin("Writing the report")
    own = fitted.train_metrics or training_metrics(model, dataset.examples, threads)
    page = diagnose(model, dataset, fitted.validation.judged, threads)
    return Made(
        model, page | {"train_metrics": own, "learned": overview(model, TOP, threads).to_dict()}
    )


def warn(dataset: Dataset, test: Dataset | None, workers: Workers) -> None:
    if found := quick_findings(dataset, test, workers):
        notify(f"Check the data: {'; '.join(found)}. `textsift audit` shows more.")


def _apart(other: Any, arguments: DataArguments) -> tuple[Any, Any, dict[str, Any]]:
    """Test data, its labels if they are apart from it, and the arguments that hold for it."""
    data, labels = other if isinstance(other, tuple) and len(other) == 2 else (other, None)
    names = () if isinstance(other, Dataset) else _SHARED_WITH_TEST
    return data, labels, {name: value for name, value in arguments.items() if name in names}


def read_beside(other: Any, dataset: Dataset, arguments: DataArguments) -> Dataset:
    data, labels, shared = _apart(other, arguments)
    found = read_for_model(data, labels, dataset.layout, dataset.task, list(dataset.labels), shared)
    found.notify_skipped()
    return found


class Job:
    def __init__(
        self,
        output: Location | None,
        report: Location | None,
        workers: Workers,
        values: Iterable[object],
    ) -> None:
        """`values` are those of the model's options, some of which may name files."""
        self.workers, self._output, self._report = workers, output, report
        self._started = time.perf_counter()
        self.test: Dataset | None = None
        self.dev: Dataset | None = None
        self._unread_test: tuple[Any, Any, dict[str, Any]] | None = None
        self.spare(values)

    def _check_model_name(self) -> None:
        """It is an easy slip, since other commands write tables."""
        if self._output is not None and suffix_of(os.fspath(self._output)) in TABLE_SUFFIXES:
            raise TextsiftError(
                f"-o names the model, and {quoted(os.fspath(self._output))} is the name of a "
                "table. End it in .sift."
            )

    def spare(self, inputs: Iterable[object]) -> None:
        """Refuse to go on if the job would write over any of these."""
        inputs = list(inputs)
        check_report(self._report, [*inputs, self._output])
        if self._output is not None:
            paths = [part for part in inputs if isinstance(part, str | os.PathLike)]
            check_destination(self._output, paths)

    @contextmanager
    def reading(
        self,
        given: tuple[Any, Any, DataArguments],
        test: Any,
        dev: Any,
        models: Sequence[Any],
        scale: Scale,
        seed: int,
    ) -> Iterator[Placed]:
        data, _, arguments = given
        self.spare([data, test, dev])
        self._check_model_name()
        if dev is not None and scale.asked:
            raise TextsiftError("--dev is not for --stream, --memory or --cluster. Leave it out.")
        self.workers.begin("Reading")
        with placed(Unread.of(*given), models, scale, seed, self.spare, self.workers) as place:
            if place.streamed is None and not place.executor.remote:
                dataset = place.dataset()
                dataset.notify_skipped()
                self.test, self.dev = (
                    None if other is None else read_beside(other, dataset, arguments)
                    for other in (test, dev)
                )
                self.spare(path for own in (self.test, self.dev) if own for path in own.table.paths)
                warn(dataset, self.test, self.workers)
                place = Placed(lambda: dataset, place.executor)
            elif test is not None:
                self._unread_test = _apart(test, arguments)
                if (locations := locations_in(test)) and test != "-":
                    self.spare(source.path for source in sources_at(locations))
            yield place

    def finish(self, made: Made, more: Mapping[str, Any]) -> Model:
        """`more` is for the report."""
        model, threads = made.model, self.workers.limit
        # So that the first run compiles all that later ones need.
        model.in_pieces(lambda scores, _: model.decide(scores), model.blank(), threads)
        if self.test is not None or self._unread_test:
            self.workers.begin("Testing")
            data, labels, shared = self._unread_test or (self.test, None, {})
            result = (
                evaluate(model, data, labels, threads=threads, **shared)
                if self.test is None
                else evaluate_dataset(model, self.test, None, threads)
            )
            model.training.update(test_metrics=result.metrics, test=result.to_dict())
        if self._output is not None:
            self.workers.begin("Saving")
            model.save(self._output)
        if self._report is not None:
            took = time.perf_counter() - self._started
            save_page(
                self._report, "training", {**model.training, **more, "took": took, **made.page}
            )
        return model

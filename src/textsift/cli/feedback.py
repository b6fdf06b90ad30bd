"""Notices and progress on standard error, and results on standard output."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from textsift.views.blocks import Block, Report
from textsift.views.catalogue import summary
from textsift.views.terminal import console, escaped, lines


class _Notices(logging.Handler):
    """Prints each notice once, since a file may be read more than once."""

    def __init__(self) -> None:
        super().__init__()
        self._given: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._given:
            self._given.add(message)
            print(escaped(message), file=sys.stderr)


def show_only_notices() -> None:
    """Dask, for one, logs a traceback for each failure that is then reported in one line."""
    logging.getLogger("textsift").handlers = [_Notices()]
    logging.basicConfig(handlers=[logging.NullHandler()])


@contextmanager
def progress_bar(stage: str) -> Iterator[Callable[[str, float | None], None]]:
    """Shows a bar while the block runs, if standard error is a screen."""
    if not sys.stderr.isatty():
        yield lambda stage, share: None
        return
    from rich import progress

    parts = (
        progress.TextColumn("{task.description:<26}"),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(
        *parts, console=console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(stage, total=None)

        def update(stage: str, share: float | None) -> None:
            # Rich stops the clock of a full bar, and a stage may fill it several times.
            bar.tasks[0].total = None if share is None or share >= 1 else 1
            bar.update(task, description=stage, completed=share or 0)

        yield update


def show(blocks: Iterable[Block]) -> None:
    for text in lines(blocks, console()):
        print(text)


def show_result(kind: str, content: Report, as_json: bool, *written: str | None) -> None:
    """`written` may name files besides a model."""
    if as_json:
        show_json(content)
        return
    files = [path for path in written if path]
    show([*summary(kind, content), *(["", f"Wrote {' and '.join(files)}."] if files else [])])


def show_json(report: Any) -> None:
    from textsift.data.output import to_json

    print(to_json(report, ascii_only=True))

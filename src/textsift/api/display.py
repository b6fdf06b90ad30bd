"""Gives results their printed form, their display in a notebook, and their pages."""

import os
from collections.abc import Iterable
from typing import Any

from textsift.analysis.result import Result
from textsift.data.destination import Location, check_destination, replacing
from textsift.errors import TextsiftError, quoted
from textsift.model.model import Model


def check_report(report: Location | None, others: Iterable[object]) -> None:
    """`others` may name the job's inputs, and its other output."""
    if report is None:
        return
    paths = [part for part in others if isinstance(part, str | os.PathLike)]
    if os.path.splitext(report)[1].lower() not in (".html", ".htm"):
        raise TextsiftError(f"A report is a web page, so end {quoted(os.fspath(report))} in .html.")
    if os.path.realpath(report) in map(os.path.realpath, paths):
        raise TextsiftError(
            f"{quoted(os.fspath(report))} is in use already. Give --report another name."
        )
    check_destination(report, paths)


def save_page(report: Location, kind: str, content: dict[str, Any]) -> None:
    from textsift.views.page import whole_page

    page = whole_page(kind, content)
    with replacing(report) as file:
        file.write(page.encode(errors="replace"))


def save_report(result: Result, report: Location | None) -> None:
    if report is not None:
        save_page(report, result.kind, result.for_page())


def _printed(result: Result) -> str:
    from textsift.views.catalogue import summary
    from textsift.views.terminal import as_text

    return as_text(summary(result.kind, result.to_dict()))


def _in_notebook(result: Result | Model) -> str:
    from textsift.analysis.overview import TOP, overview
    from textsift.views.page import fragment

    if isinstance(result, Model):
        return fragment(
            "training", {**result.training, "learned": overview(result, TOP, None).to_dict()}
        )
    return fragment(result.kind, result.for_page())


Result.__str__ = _printed  # type: ignore[assignment, method-assign]
Result._repr_html_ = Model._repr_html_ = _in_notebook  # type: ignore[attr-defined]

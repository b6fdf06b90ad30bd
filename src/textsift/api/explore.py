"""`textsift.explore`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import polars as pl

from textsift.analysis import exploration, groups
from textsift.analysis.exploration import Exploration
from textsift.api.display import check_report, save_report
from textsift.api.read import DataArguments, normalised, read, take_file_options
from textsift.data import columns
from textsift.data.dataset import Dataset
from textsift.data.destination import Location
from textsift.data.examples import Inputs
from textsift.data.frames import joined_text
from textsift.data.reader import open_table
from textsift.data.table import Table
from textsift.errors import TextsiftError, notify, quoted
from textsift.learners.features import CleaningOptions
from textsift.learners.options import parse_options
from textsift.runtime.workers import Workers
from textsift.text.cleaning import STEPS, Cleaning
from textsift.text.texts import Texts


def _without_labels(
    table: Table, named: Sequence[str], with_text: bool
) -> tuple[pl.DataFrame, Inputs, dict[str, Any]]:
    frame = table.collect()
    text = columns.select(table, named, "--text") or (
        columns.find_text(table, frame, ()) if with_text else []
    )
    strings = joined_text(frame, text)
    kept = strings.str.contains(r"\S") | (not text)
    skipped = {"no text": blank} if (blank := int((~kept).sum())) else {}
    found = {
        "source": table.name,
        "file": table.found,
        "columns": {"text": text, "label": [], "id": None},
        "skipped": skipped,
        "task": None,
        "labels": {},
    }
    return frame.filter(kept), Inputs(Texts.from_series(strings.filter(kept))), found


def _read(
    data: Any, labels: Any, by: str | None, only_trend: bool, arguments: DataArguments
) -> tuple[Table, Dataset | None]:
    if labels is not None or isinstance(data, Dataset):
        dataset = read(data, labels, **arguments)
        return dataset.table, dataset
    given = normalised(arguments, DataArguments)
    table = open_table(data, take_file_options(given, given.get("task"))).in_memory()
    if only_trend and not given.keys() - {"text"}:
        return table, None
    # The column to group by is no guess at a label.
    grouping: dict[str, Any] = (
        {"group": table.require(by, "--by")} if by and not given.keys() & {"label", "group"} else {}
    )
    try:
        return table, read(table, **given, **grouping)
    except columns.NoLabelsError:
        if given.keys() - {"text", "id"}:
            raise
        notify(f"{table.name} has no column that looks like a label. To name one, give --label.")
        return table, None


def _gaps(missing: object) -> list[str]:
    if missing is None:
        return []
    return list(map(str, missing)) if isinstance(missing, list | tuple) else [str(missing)]


def explore(
    data: Any,
    labels: Any = None,
    *,
    by: str | None = None,
    min_rows: int = 1,
    trend: Sequence[str] | None = None,
    missing: object = None,
    options: Mapping[str, object] | None = None,
    report: Location | None = None,
    threads: int | None = None,
    **arguments: Unpack[DataArguments],
) -> Exploration:
    """Describe the texts and labels, the groups that share a value of `by`, or a `trend` (X, Y).

    `missing` is a value, or several, that stands for a gap in X or Y. `options` are `clean`,
    `stop_words` and `stem`, to see the words as a model with them would.
    """
    check_report(report, [data])
    if trend is not None and (isinstance(trend, str) or len(trend) != 2):
        raise TextsiftError(
            f"trend is two columns, such as ('year', 'rating'), not {quoted(trend)}."
        )
    if (missing is not None and trend is None) or (min_rows != 1 and by is None):
        raise TextsiftError("--missing goes with --trend, and --min-rows with --by.")
    cleaning = parse_options(CleaningOptions, options or {}, "explore").cleaning
    table, dataset = _read(data, labels, by, trend is not None, arguments)
    check_report(report, table.paths)
    if dataset is None:
        named = normalised(arguments, DataArguments).get("text", ())
        frame, inputs, found = _without_labels(table, named, trend is None)
        examples = None
        rates = {}
    else:
        frame = dataset.to_frame()
        examples = dataset.examples
        inputs = dataset.examples.inputs
        found = {**dataset.description(), "task": dataset.task, "labels": dataset.labels}
        found |= exploration.describe_labels(examples, dataset.labels)
        rates = exploration.label_rates(examples, dataset.layout.label[0]) if by else {}
    roles = found["columns"]
    others = [
        name
        for name in groups.plain_columns(frame)
        if name not in (*roles["text"], *roles["label"], *table.json_columns)
    ]
    found |= {"rows": len(frame), "other_columns": groups.distinct_values(frame.select(others))}
    found |= exploration.describe_texts(
        inputs, examples, cleaning or Cleaning(STEPS), bool(cleaning), Workers(threads)
    )
    if by is not None:
        found["by"] = groups.groups_by(frame, table.require(by, "--by"), others, rates, min_rows)
    if trend is not None:
        names = [table.require(str(name), "--trend") for name in trend]
        found["trend"] = groups.trend(table, frame, names, _gaps(missing))
    result = Exploration(found)
    save_report(result, report)
    return result

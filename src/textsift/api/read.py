"""`textsift.read`, and the reading that `train`, `evaluate` and `predict` share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypedDict, Unpack

from textsift.data import inputs
from textsift.data.dataset import Dataset, Roles
from textsift.data.documents import NO_TEXT
from textsift.data.examples import Label, Layout
from textsift.data.label_names import likeness
from textsift.data.paired import paired_table
from textsift.data.reader import open_table
from textsift.data.settling import settled
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError, listed, notify

_COLUMN_LISTS = ("text", "label", "feature", "category")


class FileArguments(TypedDict, total=False):
    text: str | Sequence[str] | None
    id: str | None
    encoding: str | None
    separator: str | None
    header: bool | None
    sheet: str | None


class DataArguments(FileArguments, total=False):
    label: str | Sequence[str] | None
    feature: str | Sequence[str] | None
    category: str | Sequence[str] | None
    task: str | None
    keep_label: Label | Sequence[Label] | None
    drop_label: Label | Sequence[Label] | None
    blank_rows: str | None
    weight: str | Iterable[float] | None
    group: str | Iterable[Any] | None
    date: str | Iterable[Any] | None


def normalised(arguments: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    """Only those given, with lists for the repeatable ones, and columns as strings."""
    known = allowed.__annotations__
    if unknown := arguments.keys() - known.keys():
        raise TextsiftError(
            f"There is no argument {listed(unknown)}. For data there are {listed(known, 20)}."
        )
    given = {name: value for name, value in arguments.items() if value is not None}
    for name, value in given.items():
        if name in (*_COLUMN_LISTS, "keep_label", "drop_label"):
            several = (
                list(value)
                if isinstance(value, Iterable) and not isinstance(value, str)
                else [value]
            )
            given[name] = list(map(str, several)) if name in _COLUMN_LISTS else several
        elif name != "header" and not isinstance(value, Iterable):
            given[name] = str(value)
    return {name: value for name, value in given.items() if not isinstance(value, list) or value}


def take_file_options(
    given: dict[str, Any], task: str | None, expected: Iterable[str] = ()
) -> FileOptions:
    """Removes from `given` what it uses."""
    chosen = {
        field.name: given.pop(field.name) for field in fields(FileOptions) if field.name in given
    }
    named = [name for role in _COLUMN_LISTS for name in given.get(role, ()) if name != NO_TEXT]
    tagging = None if task is None else task == "tagging"
    return FileOptions(**chosen, expected=(*named, *expected), tagging=tagging)


@dataclass(frozen=True)
class Unread:
    """Data as the user gave it, before any of it is opened."""

    data: Any
    options: FileOptions
    roles: Roles
    literal: bool = False

    @classmethod
    def of(cls, data: Any, labels: Any, arguments: Mapping[str, Any]) -> "Unread":
        given = normalised(arguments, DataArguments)
        options = take_file_options(given, given.get("task"))
        extra: dict[str, Any] = {
            name: given[name] for name in ("weight", "group", "date") if name in given
        }
        if labels is None:
            if lists := [name for name, value in extra.items() if not isinstance(value, str)]:
                raise TextsiftError(
                    f"For a file or a frame, {listed(lists)} is the name of a column."
                )
            if isinstance(data, Dataset):
                return cls(data.table, options, replace(data.roles, **given), data.literal)
            return cls(data, options, Roles(**given))
        if given.keys() & {*_COLUMN_LISTS, "id"} or any(
            isinstance(part, str) for part in extra.values()
        ):
            raise TextsiftError(
                "Lists of texts and labels have no columns to name. Pass a frame instead."
            )
        table = paired_table(data, labels, extra)
        columns = [name for name in table.columns[1:] if name not in extra]
        roles = Roles(**{**given, **{name: name for name in extra}}, text=["text"], label=columns)
        return cls(table, options, roles, literal=True)


def read(data: Any, labels: Any = None, **arguments: Unpack[DataArguments]) -> Dataset:
    """Read labelled text from a file, folder, URL or frame, or from lists of texts and `labels`.

    What the arguments leave out is inferred. They are the command line's data options.
    """
    unread = Unread.of(data, labels, arguments)
    if isinstance(data, Dataset) and unread.data is data.table and unread.roles == data.roles:
        return data
    return settled(open_table(unread.data, unread.options), unread.roles, unread.literal)


def table_for_model(data: Any, layout: Layout, task: str, arguments: Mapping[str, Any]) -> Table:
    expected = (*layout.text, *layout.label, *layout.features)
    return open_table(data, take_file_options(normalised(arguments, DataArguments), task, expected))


def _features(table: Table, layout: Layout) -> dict[str, Any]:
    found, count = inputs.feature_columns(table, layout), len(layout.numbers)
    return {"feature": found[:count], "category": found[count:]}


def read_for_model(
    data: Any,
    labels: Any,
    layout: Layout,
    task: str,
    known: Sequence[Label],
    arguments: Mapping[str, Any],
) -> Dataset:
    """Read labelled text as a model's training data was read, unless `arguments` say otherwise."""
    given = {"blank_rows": layout.blank_rows, **normalised(arguments, DataArguments), "task": task}
    if labels is not None or isinstance(data, Dataset):
        dataset = read(data, labels, **arguments)
        roles = replace(
            dataset.roles, task=task, blank_rows=dataset.roles.blank_rows or layout.blank_rows
        )
        text = dataset.layout.text if layout.text else ()
        roles = replace(
            roles, text=text, label=dataset.layout.label, **_features(dataset.table, layout)
        )
        return settled(dataset.table, roles, dataset.literal, layout)
    table = table_for_model(data, layout, task, arguments).in_memory()
    take_file_options(given, task)
    if layout.splitting:
        given.setdefault("label", inputs.tag_column(table, layout, known))
        dataset = settled(table, Roles(**given), trained=layout)
        if set(map(likeness, known)).isdisjoint(map(likeness, dataset.labels)):
            raise TextsiftError(
                f"{table.name} has none of the model's tags in {listed(dataset.layout.label)}, but "
                f"{listed(dataset.labels, 4)}. Check the file, or name the column with --label."
            )
        return dataset
    given |= _features(table, layout)
    given["text"] = inputs.text_columns(table, layout, given.get("text", ()))
    given.setdefault("label", inputs.label_columns(table, layout, given["text"]))
    dataset = settled(table, Roles(**given), trained=layout)
    if not given["label"]:
        found, alike = dataset.layout.label, set(map(likeness, known))
        if known and alike.isdisjoint(map(likeness, dataset.labels)):
            raise TextsiftError(
                f"{table.name} has no column {listed(layout.label)}, "
                f"and {listed(found)} holds none of the model's labels. Name it with --label."
            )
        notify(f"Reading the labels from {listed(found)}. Choose another column with --label.")
    return dataset

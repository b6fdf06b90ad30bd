"""The options that several commands share."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from textsift.errors import TextsiftError, quoted

Command = TypeVar("Command", bound=Callable[..., None])


def _panel(title: str) -> Callable[..., Any]:
    def option(flag: str, help: str, *aliases: str) -> Any:
        """`flag` is as it is typed, such as "--text COL"."""
        name, _, value = flag.partition(" ")
        return Option(
            name,
            *aliases,
            metavar=value or " ",
            help=help,
            rich_help_panel=title,
            show_default=False,
        )

    return option


general = _panel("Options")
training = _panel("Training")
writing = _panel("Output")
large = _panel("Large data")
_columns, _file = _panel("Columns and labels"), _panel("Reading the file")

One = str | None
Many = list[str] | None
ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model that `train` saved.")]
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A table, a folder of class folders, an archive, a glob, a URL, or - for stdin.",
    ),
]
Device = Annotated[One, general("--device NAME", "Where a network runs: cpu, cuda or mps.")]
Cluster = Annotated[One, large("--cluster ADDRESS", "Run on this Dask scheduler, or local.")]
ReportFile = Annotated[One, writing("--report FILE.html", "Also write a page to share.")]
Threshold = Annotated[
    Many, general("--threshold LABEL=P", "Give this label just when its probability reaches P.")
]
Json = Annotated[bool, writing("--json", "Print one JSON object instead of the summary.")]

COMMON = {
    "text": Annotated[Many, _columns("--text COL", "The text column. Repeat to use several.")],
    "id": Annotated[One, _columns("--id COL", "The column that names each row.")],
    "encoding": Annotated[One, _file("--encoding NAME", "Such as utf-8 or cp1252.")],
    "separator": Annotated[One, _file("--separator CHAR", "A character, or tab, or none.")],
    "header": Annotated[
        bool | None, _file("--header/--no-header", "Whether the first row names the columns.")
    ],
    "sheet": Annotated[One, _file("--sheet NAME", "The sheet of a workbook.")],
    "threads": Annotated[int | None, general("--threads N", "Use N cores instead of all.")],
}
LABELS = {
    "label": Annotated[
        Many, _columns("--label COL", "The label column. Repeat it, or give a pattern: 'Q5_*'.")
    ],
    "task": Annotated[
        One, _columns("--task TASK", "binary, multiclass, multilabel, regression or tagging.")
    ],
    "keep_label": Annotated[
        Many, _columns("--keep-label NAME", "Use only this label. Repeatable.")
    ],
    "drop_label": Annotated[
        Many, _columns("--drop-label NAME", "Leave out this label. Repeatable.")
    ],
    "blank_rows": Annotated[
        One,
        _columns("--blank-rows skip|none", "Whether rows with only blank label cells are uncoded."),
    ],
}
FEATURES = {
    "feature": Annotated[
        Many, _columns("--feature COL", "Also learn from this numeric or categorical column.")
    ],
    "category": Annotated[
        Many,
        _columns("--category COL", "A feature whose numbers are only names, such as zip codes."),
    ],
}


def thresholds(given: Many) -> dict[Any, Any]:
    """A label may hold an equals sign."""
    parts = [pair.rpartition("=") for pair in given or ()]
    if wrong := [value for _, equals, value in parts if not equals]:
        raise TextsiftError(f"--threshold takes LABEL=P, such as spam=0.9, not {quoted(wrong[0])}.")
    return {label: value for label, _, value in parts}


def pairs(settings: list[str] | None, option: str) -> list[tuple[str, str]]:
    parts = [setting.partition("=") for setting in settings or []]
    for name, equals, _ in parts:
        if not equals:
            raise TextsiftError(f"{option} takes KEY=VALUE, such as C=0.5, not {quoted(name)}.")
    return [(name.strip(), value.strip()) for name, _, value in parts]


def set_options(settings: list[str] | None) -> dict[str, str]:
    options: dict[str, str] = {}
    for name, value in pairs(settings, "--set"):
        if options.setdefault(name, value) != value:
            raise TextsiftError(
                f"--set gives {quoted(name)} two values. Keep one, or try both with tune --grid."
            )
    return options


def passing_on(options: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Give a command these options, which it receives as keyword arguments for its function."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        shared = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=kind)
            for name, kind in options.items()
        ]
        command.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
        command.__annotations__.update(options)
        return command

    return extend

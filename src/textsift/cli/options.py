"""The options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option


def _in(panel: str) -> Any:
    def option(*names: str, metavar: str | None = None, help: str) -> Any:
        return Option(*names, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)

    return option


columns, file, training, output = map(
    _in, ("Columns and labels", "Reading the file", "Training", "Output")
)

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A model that `train` saved.")]
Data = Annotated[
    str,
    Argument(
        metavar="DATA",
        help="A table, a folder of class folders, an archive, a glob, a URL, or - for stdin.",
    ),
]

Text = Annotated[
    list[str] | None,
    columns("--text", metavar="COL", help="The text column. Repeat to use several together."),
]
Label = Annotated[
    list[str] | None,
    columns(
        "--label",
        metavar="COL",
        help="The label column. Repeat, or give a pattern such as 'Q5_*', for several.",
    ),
]
Id = Annotated[str | None, columns("--id", metavar="COL", help="The column that names each row.")]
Task = Annotated[
    str | None,
    columns("--task", metavar="TASK", help="binary, multiclass, multilabel or regression."),
]
KeepLabel = Annotated[
    list[str] | None,
    columns("--keep-label", metavar="NAME", help="Use only this label. Repeatable."),
]
DropLabel = Annotated[
    list[str] | None,
    columns("--drop-label", metavar="NAME", help="Leave out this label. Repeatable."),
]
BlankRows = Annotated[
    str | None,
    columns(
        "--blank-rows",
        metavar="skip|none",
        help="Whether rows blank in every label cell are uncoded, or have no label.",
    ),
]

Encoding = Annotated[
    str | None, file("--encoding", metavar="NAME", help="Such as utf-8 or cp1252.")
]
Separator = Annotated[
    str | None,
    file(
        "--separator", metavar="CHAR", help="A character, or comma, semicolon, tab, pipe or none."
    ),
]
Header = Annotated[
    bool | None,
    file(
        "--header/--no-header",
        help="Whether the first row names the columns. If not, they are 1, 2, ...",
    ),
]
Sheet = Annotated[str | None, file("--sheet", metavar="NAME", help="The sheet of a workbook.")]

Json = Annotated[bool, output("--json", help="Print one JSON object instead of the summary.")]
Threads = Annotated[
    int | None,
    Option("--threads", metavar="N", help="Use N cores instead of all.", show_default=False),
]

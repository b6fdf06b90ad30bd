"""Excel and OpenDocument workbooks."""

import fastexcel
import polars as pl

from textsift.data.formats.header import SAMPLE_ROWS, find_header
from textsift.data.label_names import plain
from textsift.data.sources import Source
from textsift.data.table import FileOptions, Table
from textsift.errors import TextsiftError, listed, quoted

_ROWS_OF_NOTES = 10
"""A sheet no longer than this, beside a longer one, is taken for notes."""


def _sheets(source: Source, wanted: str | None) -> dict[str, pl.DataFrame]:
    """The wanted sheet, or else each that is visible and not empty."""
    with source.open() as file:
        workbook = fastexcel.read_excel(file.read())
    titles = workbook.sheet_names
    if wanted is not None:
        numbered = [title for number, title in enumerate(titles, 1) if str(number) == wanted]
        titles = ([title for title in titles if plain(title) == plain(wanted)] or numbered)[:1]
        if not titles:
            raise TextsiftError(
                f"{source.name} has no sheet {quoted(wanted)}. "
                f"Give --sheet one of {listed(workbook.sheet_names)}."
            )
    # Read as strings, since a guessed type blanks the cells that do not have it.
    sheets = (workbook.load_sheet(title, header_row=None, dtypes="string") for title in titles)
    return {
        sheet.name: sheet.to_polars()
        for sheet in sheets
        if sheet.height and (wanted is not None or sheet.visible == "visible")
    }


def read_excel(source: Source, options: FileOptions) -> Table:
    try:
        sheets = _sheets(source, options.sheet)
    except fastexcel.FastExcelError as error:
        cause = str(error).partition("\n")[0]
        raise TextsiftError(
            f"{source.name} cannot be read as a workbook ({cause}). "
            "If it has a password, save a copy without."
        ) from None
    longest = max((grid.height for grid in sheets.values()), default=0)
    if longest > 2 * _ROWS_OF_NOTES:
        sheets = {title: grid for title, grid in sheets.items() if grid.height > _ROWS_OF_NOTES}
    if len(sheets) > 1:
        raise TextsiftError(
            f"{source.name} has the sheets {listed(sheets)}. Choose one with --sheet."
        )
    title, grid = next(iter(sheets.items()), ("", pl.DataFrame()))
    header = find_header(source.name, grid.head(SAMPLE_ROWS).fill_null("").rows(), options)
    frame = pl.DataFrame(dict(zip(header.columns, grid[header.data_start :], strict=False)))
    if frame.width > 1:
        frame = frame.filter(pl.any_horizontal(pl.all().str.contains(r"\S")))
    # A date reads as its midnight.
    dates = [column for column in frame if column.str.contains(r"^[\d-]{10} 00:00:00$").all()]
    frame = frame.with_columns(column.str.strip_suffix(" 00:00:00") for column in dates)
    frame = header.without_repeats(frame, source.name)
    return Table.of(source.name, frame, format="Excel", sheet=title, **header.found)

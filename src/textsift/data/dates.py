"""Date columns."""

import polars as pl

from textsift.arrays import Floats
from textsift.data import values

_ISO_DATE = (
    r"^(?<year>\d{4})(?:[-/](?<month>\d\d?)(?:[-/](?<day>\d\d?)"
    r"(?:[T ](?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?"
    r" ?(?:Z|UTC|(?<sign>[-+])(?<hours>\d\d):?(?<minutes>\d\d)?)?)?)?)?$"
)


def read_dates(column: pl.Series) -> Floats:
    """Numbers in the order of the dates, with NaN for a blank."""
    if column.dtype.is_temporal():
        return column.to_physical().cast(pl.Float64).to_numpy()
    column = values.cleaned(column)
    if column.dtype != pl.String or not values.numbers(column).is_nan().any():
        return values.amounts(column, "date", decimal_commas=False)
    parts = column.str.strip_chars().str.extract_groups(_ISO_DATE).struct.unnest()

    def part(name: str, default: int = 0) -> pl.Expr:
        return pl.col(name).cast(pl.Float64).fill_null(default)

    day = pl.format(
        "{}-{}-{}", "year", pl.col("month").fill_null("1"), pl.col("day").fill_null("1")
    )
    zone_minutes = part("hours") * 60 + part("minutes")
    zone = pl.when(pl.col("sign") == "-").then(-60).otherwise(60) * zone_minutes
    time = part("hour") * 3600 + part("minute") * 60 + part("second") - zone
    days = day.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)
    seconds = parts.select(days * 86400 + time).to_series()
    if (unread := seconds.is_null() & column.is_not_null()).any():
        remedy = (
            ". Write dates year first, as 2024-03-01, so that day and month cannot be confused."
        )
        raise values.first_wrong(column, "date", unread, remedy)
    return seconds.to_numpy()

"""A table's rows, grouped by one column or traced along two."""

from typing import Any

import numpy as np
import polars as pl

from textsift.analysis.histograms import doubling_histogram, histogram, some_points, spread
from textsift.arrays import Array, Integers
from textsift.data import values
from textsift.data.frames import as_strings
from textsift.data.table import Table
from textsift.errors import TextsiftError, quoted
from textsift.tasks.metrics import Z_95

_LARGEST, _MOST_RATES, _MOST_MEANS, _LONGEST_USUAL = 10, 8, 200, 80
_USUAL_SHARE = 0.2
_USUAL_GAPS = ("\\N", "NA", "N/A", "NaN")


def _cells(column: pl.Series) -> pl.Series:
    return values.cleaned(as_strings(column).str.strip_chars())


def rows_by_value(column: pl.Series) -> dict[str, Integers]:
    """For strings with no nulls, sorted. Space around a value does not count."""
    names, places = values.encode(column.str.strip_chars())
    rows = np.split(np.argsort(places, kind="stable"), np.cumsum(np.bincount(places))[:-1])
    return dict(zip(names, rows, strict=True))


def plain_columns(frame: pl.DataFrame) -> list[str]:
    return [
        name
        for name, kind in frame.schema.items()
        if not kind.is_nested() and kind not in (pl.Binary, pl.Object, pl.Duration)
    ]


def distinct_values(frame: pl.DataFrame) -> dict[str, dict[str, int]]:
    columns = (_cells(frame[name]) for name in plain_columns(frame))
    return {
        cells.name: {"distinct": cells.drop_nulls().n_unique(), "blank": cells.null_count()}
        for cells in columns
    }


def _usual(column: pl.Series) -> str | None:
    counts = (
        _cells(column)
        .drop_nulls()
        .alias("value")
        .value_counts()
        .sort(["count", "value"], descending=[True, False])
    )
    is_usual = len(counts) and counts["count"][0] >= _USUAL_SHARE * int(counts["count"].sum())
    return counts["value"][0][:_LONGEST_USUAL] if is_usual else None


def groups_by(
    frame: pl.DataFrame, by: str, others: list[str], rates: dict[Any, Array], min_rows: int
) -> dict[str, Any]:
    """`rates` has, for each label, a value for each row, or NaN where it is unknown."""
    names, places = values.encode(_cells(frame[by]))
    filled = places >= 0
    sizes = np.bincount(places[filled], minlength=len(names))
    large, rates = sizes >= min_rows, dict(list(rates.items())[:_MOST_RATES])
    means = {}
    for label, own in rates.items():
        given = filled & ~np.isnan(own)
        sums = np.bincount(places[given], own[given], len(names))
        counts = np.bincount(places[given], minlength=len(names))
        means[label] = sums / np.where(counts, counts, np.nan)
    largest = [
        {
            "value": names[group],
            "rows": int(sizes[group]),
            "usual": {
                name: _usual(frame[name].filter(places == group)) for name in others if name != by
            },
            "rates": {
                label: None if np.isnan(mean[group]) else float(mean[group])
                for label, mean in means.items()
            },
        }
        for group in np.argsort(-sizes, kind="stable")[:_LARGEST]
    ]
    shares = not any(((mean < 0) | (mean > 1)).any() for mean in means.values())
    spreads = {
        label: {**spread(known), "histogram": histogram(known, 20, (0, 1) if shares else None)}
        for label, mean in means.items()
        if len(known := mean[large & ~np.isnan(mean)])
    }
    return {
        "column": by,
        "groups": len(names),
        "blank_rows": int((~filled).sum()),
        "rows_per_group": doubling_histogram(sizes),
        "largest": largest,
        "min_rows": min_rows,
        "large_groups": int(large.sum()),
        "rates": spreads,
    }


def _numbers(table: Table, column: pl.Series, missing: list[str]) -> Array:
    cells = _cells(column.cast(pl.Int8) if column.dtype == pl.Boolean else column)
    cells = cells.set(cells.is_in([*missing, *_USUAL_GAPS]).fill_null(False), None)
    if not values.is_numeric(cells) and cells.str.contains(r"^\d{4}-\d\d-\d\d").any():
        return cells.str.head(4).cast(pl.Float64, strict=False).to_numpy()
    found = values.amounts(
        cells, "--trend", table.decimal_commas, "If it stands for a gap, name it with --missing."
    )
    gaps = values.numbers(pl.Series(missing, dtype=pl.String)).to_numpy()
    return np.where(np.isin(found, gaps), np.nan, found)


def trend(
    table: Table, frame: pl.DataFrame, names: list[str], missing: list[str]
) -> dict[str, Any]:
    x, y = (_numbers(table, frame[name], missing) for name in names)
    given = ~(np.isnan(x) | np.isnan(y))
    x, y = x[given], y[given]
    if len(x) < 3 or x.min() == x.max():
        raise TextsiftError(
            f"A trend needs three rows with both numbers, and two values of {quoted(names[0])}."
        )
    levels, places = np.unique(x, return_inverse=True)
    if len(levels) > _MOST_MEANS:
        edges = np.linspace(x.min(), x.max(), 30)[1:-1]
        places = np.unique(np.digitize(x, edges), return_inverse=True)[1]
    counts, across, up = np.bincount(places), x - x.mean(), y - y.mean()
    slope = float(across @ up / (across @ across))
    error = float(np.sqrt(np.square(up - slope * across).sum() / (len(x) - 2) / (across @ across)))
    means = zip(
        (np.bincount(places, x) / counts).tolist(),
        (np.bincount(places, y) / counts).tolist(),
        counts.tolist(),
        strict=True,
    )
    return {
        "x": names[0],
        "y": names[1],
        "rows": len(x),
        "left_out": int((~given).sum()),
        "slope": slope,
        "slope_interval": [slope - Z_95 * error, slope + Z_95 * error],
        "intercept": float(y.mean() - slope * x.mean()),
        "correlation": float(across @ up / (np.sqrt((across @ across) * (up @ up)) or 1)),
        "means": [{"x": level, "mean": mean, "rows": count} for level, mean, count in means],
        "points": some_points(x, y),
    }

"""What `explore` shows."""

from collections.abc import Iterator

from textsift.errors import counted
from textsift.views.blocks import (
    Block,
    Chart,
    Grid,
    Heading,
    Heat,
    Report,
    Series,
    bars,
    cell,
    charts,
    facts,
    figure,
    ranges,
    scaled,
)
from textsift.views.data import data_lines, item_noun, row_noun

_MEANS_PRINTED = 12


def _range(spread: Report) -> str:
    return "median {median:,.4g}, mean {mean:,.4g}, from {min:,.4g} to {max:,.4g}".format(**spread)


def _labels(report: Report) -> Iterator[Block]:
    if labels := sorted(report["labels"].items(), key=lambda pair: -pair[1]):
        rows = [(label, f"{count:,}", f"{report['ratios'][label]:.2%}") for label, count in labels]
        yield Heading("Labels")
        yield Grid.of(
            ("label", item_noun(report), "ratio"),
            rows,
            cut="{} commonest, of {:,}",
            bars=scaled([count for _, count in labels]),
        )
    if amounts := report.get("amounts"):
        yield Heading("Amounts")
        yield _range(amounts).capitalize() + "."
        yield charts(bars("", report["columns"]["label"][0], "rows", amounts["histogram"]))
    if found := report.get("correlation"):
        names, values = found["labels"], found["values"]
        pairs = [
            (values[one][other], names[other], names[one])
            for one in range(len(names))
            for other in range(one)
        ]
        yield Heading("Labels that go together")
        yield Heat(
            names,
            values,
            [[f"{value:.2f}" for value in row] for row in values],
            "Pearson correlation.",
        )
        strongest = sorted(pairs, key=lambda pair: -abs(pair[0]))[:5]
        yield Grid.of(
            ("label", "with", "correlation"),
            [(*two, figure(value)) for value, *two in strongest],
            left=2,
        )


def _words(report: Report) -> Iterator[Block]:
    yield Heading("Words")
    yield (
        f"{counted(report['vocabulary'], 'distinct word')}, of which "
        f"{report['words_seen_once']:,} occur once."
    )
    yield f"Words in each {row_noun(report)}: {_range(report['lengths'])}."
    yield ""
    yield ranges("words", f"{row_noun(report)}s", report["lengths"]["histogram"])
    yield ""
    rows = [("(most frequent)", ", ".join(word["text"] for word in report["frequent"]))]
    rows += [
        (label, ", ".join(word["text"] for word in words))
        for label, words in report.get("distinctive", {}).items()
    ]
    yield Grid.of(("label", "most distinctive words"), rows, left=2, cut="first {} labels, of {:,}")
    if cleaning := report.get("cleaning"):
        yield Heading("Before and after cleaning")
        yield "With " + " ".join(
            f"--set {name}={value}" for name, value in cleaning["options"].items()
        )
        yield facts(
            (side, sample[side]) for sample in cleaning["samples"] for side in ("before", "after")
        )


def _groups(by: Report) -> Iterator[Block]:
    blank = (
        f", and {counted(by['blank_rows'], 'row')} with a blank value" if by["blank_rows"] else ""
    )
    yield Heading(f"By {by['column']}")
    yield f"{counted(by['groups'], 'group')}{blank}."
    if not by["largest"]:
        return
    yield ""
    yield ranges("rows in a group", "groups", by["rows_per_group"])
    yield ""
    labels = list(by["largest"][0]["rates"])[:3]
    usual = [group["usual"] for group in by["largest"]]
    mostly_usual = [
        name for name in usual[0] if 2 * sum(bool(own[name]) for own in usual) > len(usual)
    ]
    others = mostly_usual[:6]
    rows = [
        (
            cell(group["value"], 60),
            f"{group['rows']:,}",
            *(figure(group["rates"][label]) for label in labels),
            *(cell(group["usual"][name], 40) for name in others),
        )
        for group in by["largest"]
    ]
    yield Grid.of(
        (by["column"], "rows", *labels, *(f"usual {name}" for name in others)),
        rows,
        prose=len(others),
    )
    if rates := by["rates"]:
        names = ("min", "p10", "p25", "median", "p75", "p90", "max")
        yield ""
        yield (
            f"Over the {counted(by['large_groups'], 'group')} with at least "
            f"{counted(by['min_rows'], 'row')}:"
        )
        yield Grid.of(
            ("rate of", *names),
            [(label, *(f"{own[name]:.3f}" for name in names)) for label, own in rates.items()],
        )
        shown = list(rates.items())[: 1 if len(rates) == 2 else 4]
        yield charts(
            *(bars("", f"rate of {label}", "groups", own["histogram"]) for label, own in shown)
        )


def _trend(trend: Report) -> Iterator[Block]:
    means, (low, high) = trend["means"], trend["slope_interval"]
    x, y = [mean["x"] for mean in means], [mean["mean"] for mean in means]
    yield Heading(f"{trend['y']} by {trend['x']}")
    yield f"{counted(trend['rows'], 'row')} with both, and {trend['left_out']:,} left out."
    yield (
        f"The line has slope {trend['slope']:+.4g} ({low:+.4g} to {high:+.4g} at 95%), and the "
        f"correlation is {trend['correlation']:.3f}."
    )
    line = Series(
        "line",
        (x[0], x[-1]),
        [trend["intercept"] + trend["slope"] * end for end in (x[0], x[-1])],
        "fitted line",
        colour=2,
    )
    series = [Series("dots", **trend["points"]), Series("line", x, y, "mean", colour=1), line]
    yield charts(Chart("", trend["x"], trend["y"], series))
    yield ""
    step = -(-len(means) // _MEANS_PRINTED)
    parts = [means[start : start + step] for start in range(0, len(means), step)]
    sizes = [sum(mean["rows"] for mean in part) for part in parts]
    rows = [
        (
            " to ".join(dict.fromkeys(f"{part[end]['x']:g}" for end in (0, -1))),
            f"{size:,}",
            figure(sum(mean["mean"] * mean["rows"] for mean in part) / size),
        )
        for part, size in zip(parts, sizes, strict=True)
    ]
    yield Grid.of((trend["x"], "rows", "mean"), rows)


def exploration_summary(report: Report) -> Iterator[Block]:
    skipped = ", ".join(f"{count:,} with {reason}" for reason, count in report["skipped"].items())
    yield facts([*data_lines(report), *([("Skipped", skipped)] if skipped else [])])
    if "by" in report:
        yield from _groups(report["by"])
    if "trend" in report:
        yield from _trend(report["trend"])
    yield from _labels(report)
    if "vocabulary" in report:
        yield from _words(report)
    if (others := report["other_columns"]) and "trend" not in report:
        yield Heading("Other columns")
        rows = [(name, f"{own['distinct']:,}", f"{own['blank']:,}") for name, own in others.items()]
        yield Grid.of(("column", "distinct values", "blank"), rows, cut="first {} columns, of {:,}")

"""Charts as SVG. They hold only numbers: titles and legends are the page's own text."""

import base64
import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from textsift.views.blocks import Chart, Series

COLOURS = ("#2563c9", "#e0701a", "#178f6a", "#b5479b", "#7a5c2e", "#38a7d4", "#c2a000", "#555f6d")
_GREY = "#8a93a0"
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "textsift",
    "font.size": 10,
    "axes.edgecolor": _GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.color": "#555f6d",
    "ytick.color": "#555f6d",
}


def _draw(axes: Any, series: Series) -> None:
    x, y, colour = series.x, series.y, COLOURS[series.colour % len(COLOURS)]
    match series.style:
        case "line":
            axes.plot(x, y, color=colour, linewidth=1.8, marker="o" if len(x) < 2 else None)
        case "guide":
            axes.plot(x, y, color=_GREY, linewidth=1, linestyle="--")
        case "dots":
            many = len(x) > 200
            axes.plot(
                x,
                y,
                "o",
                color=colour,
                markersize=3 if many else 5,
                alpha=0.25 if many else 0.8,
                markeredgewidth=0,
            )
        case "errors":
            axes.errorbar(
                x,
                y,
                series.errors,
                color=colour,
                marker="o",
                markersize=4,
                linewidth=1.2,
                clip_on=False,
            )
        case "bars":
            axes.stairs(y, x, fill=True, color=colour, alpha=0.8)


def chart_uri(chart: Chart) -> str:
    with matplotlib.rc_context(_STYLE):
        figure = Figure((4.6, 4.0 if chart.below else 3.2))
        heights = [4, 1] if chart.below else [1]
        margins = {"left": 0.13, "right": 0.96, "top": 0.96, "bottom": 0.09, "hspace": 0.1}
        grid = figure.subplots(
            len(heights), squeeze=False, sharex=True, height_ratios=heights, gridspec_kw=margins
        )
        main, *strip = grid[:, 0]
        for axes, own in zip((main, *strip), (chart.series, chart.below), strict=False):
            for series in own:
                _draw(axes, series)
            axes.yaxis.set_major_locator(MaxNLocator(6 if axes is main else 2, steps=[1, 2, 5, 10]))
        main.xaxis.set_major_locator(
            MaxNLocator(6, steps=[1, 2, 5, 10], integer=chart.x == "epoch")
        )
        main.grid(color="#e8ebef")
        main.set_axisbelow(True)
        if chart.unit_square:
            main.set(xlim=(0, 1), ylim=(0, 1.02))
        if chart.log_y:
            main.set_yscale("symlog", linthresh=1)
            main.yaxis.set_major_formatter(
                lambda value, _: f"{value:g}" if value < 1000 else f"{value / 1000:g}k"
            )
        image = io.BytesIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(image, format="svg", metadata=no_metadata)
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()

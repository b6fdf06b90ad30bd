"""Why one text got its answer, and what a model learned."""

import re
from collections.abc import Iterator
from typing import Any

from textsift.errors import counted
from textsift.views.blocks import (
    Block,
    Cards,
    Grid,
    Heading,
    Marked,
    Report,
    bars,
    cell,
    charts,
    facts,
    figure,
    scaled,
)
from textsift.views.training import coefficient_table

_UNSPACED = re.compile("(?<=[\u0e00-\u0eff\u3040-\u9fff]) (?=[\u0e00-\u0eff\u3040-\u9fff])")
_STRONGEST, _LONGEST_SHOWN = 8, 20_000


def _side(report: Report, sign: int) -> Grid:
    parts = [part for part in report["contributions"] if part["weight"] * sign > 0][:_STRONGEST]
    peak = max((abs(part["weight"]) for part in report["contributions"]), default=0)
    name = ("for " if sign > 0 else "against ") + cell(report["label"], 40)
    rows = [(cell(part["text"], 60), f"{part['weight']:+.4f}") for part in parts]
    header = name if report["label"] is not None else "raises it" if sign > 0 else "lowers it"
    return Grid.of((header, "weight"), rows, bars=scaled([part["weight"] for part in parts], peak))


def explanation_summary(report: Report) -> Iterator[Block]:
    lines = []
    if token := report["token"]:
        lines.append(("Token", f"{token['text']} (number {token['place']})"))
    lines.append(("Prediction", cell(report["prediction"])))
    if report["label"] is not None:
        lines.append(("Probability", f"{report['probability']:.4f} for {report['label']}"))
    yield facts(lines)
    yield ""
    yield Marked(
        cell(report["text"], _LONGEST_SHOWN),
        [word for word in report["words"] if word["end"] < _LONGEST_SHOWN],
    )
    yield Cards([("", ["", side]) for sign in (1, -1) if (side := _side(report, sign)).rows])
    yield ""
    if not report["known"]:
        yield (
            "The model knows nothing in this text, so it gives the usual answer of its "
            "training rows."
        )
    elif report["bias"] is None:
        yield (
            f"Each weight is what the score, {figure(report['score'])}, loses when that "
            "part is hidden."
        )
    else:
        total = (
            f"{counted(len(report['contributions']), 'contribution')} "
            f"{report['score'] - report['bias']:+.4f}"
        )
        yield f"Bias {report['bias']:+.4f} and {total} make the score, {figure(report['score'])}."


def _telling_words(label: object, words: list[Report], name: str) -> Grid:
    """`name` is that of the figure to show beside each word."""
    rows = [(_UNSPACED.sub("", word["text"]), figure(word[name])) for word in words]
    return Grid.of((label, name), rows)


def learned_sections(learned: Report) -> Iterator[Block]:
    if features := learned["features"]:
        yield Heading("Telling words", "Each with what the model makes of it alone.")
        name = "prediction" if learned["task"] == "regression" else "probability"
        tables = [_telling_words(label, words, name) for label, words in features.items() if words]
        yield Cards([("", [table, ""]) for table in tables])
    if learned["weights"]:
        note = "The counts are on a logarithmic scale."
        yield charts(
            bars("Weights", "weight", "features", learned["weights"], log_y=True, note=note)
        )
    if layers := learned["layers"]:
        yield Heading(
            "Layers" + f" of each of {learned['networks']} networks" * (learned["networks"] > 1)
        )
        totals = {kind: sum(layer[kind] for layer in layers) for kind in ("trainable", "frozen")}
        rows = [
            (
                layer["name"],
                " × ".join(map("{:,}".format, layer["shape"])),
                *(f"{layer[kind]:,}" for kind in totals),
            )
            for layer in [*layers, dict[str, Any](name="all", shape=(), **totals)]
        ]
        yield Grid.of(("layer", "largest weights", *totals), rows)


def overview_summary(report: Report) -> Iterator[Block]:
    yield facts([("Model", report["model"]), ("Task", report["task"])])
    yield from coefficient_table(report)
    yield from learned_sections(report)
    if not (report["features"] or report["layers"] or report["coefficients"]):
        yield (
            "No word was in enough training texts for the model to keep its name. Give a "
            "text to explain."
        )

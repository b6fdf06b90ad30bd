"""Tables of measured quality."""

from collections.abc import Iterator, Sequence

from textsift.views.blocks import (
    MOST_ROWS,
    Block,
    Grid,
    Report,
    facts,
    figure,
)
from textsift.views.data import data_lines, item_noun
from textsift.views.promise import outcome_blocks

_MOST_IN_CONFUSION, _MOST_MISTAKES = 8, 5


def _rounded(value: float | None, report: Report) -> float | None:
    """Only amounts can be on so small a scale that more digits matter."""
    return value if value is None or report["task"] == "regression" else round(value, 4)


def metric_table(report: Report) -> Block:
    baseline = "always the mean" if report["task"] == "regression" else "majority class"
    own = report.get("train_metrics")
    rows = [
        (
            name,
            figure(value),
            " to ".join(map(figure, report["intervals"][name])),
            figure(_rounded(report["baseline"].get(name), report)),
            *([figure(own.get(name))] if own else []),
        )
        for name, value in report["metrics"].items()
        if name != "log_likelihood" or report.get("metric") == name
    ]
    return Grid.of(
        ("metric", "model", "95% interval", baseline, *["on training rows"] * bool(own)), rows
    )


def label_table(per_label: Report, what: str, items: str) -> Iterator[Block]:
    labels = list(per_label.items())
    names = ["precision", "recall", "f1"] + ["roc_auc"] * any("roc_auc" in own for _, own in labels)
    if len(labels) > MOST_ROWS:
        labels.sort(key=lambda pair: (not pair[1]["support"], pair[1]["f1"]))
    rows: list[Sequence[object]] = [
        (label, f"{figures['support']:,}", *(figure(figures.get(name)) for name in names))
        for label, figures in labels
    ]
    if rows:
        yield ""
        yield Grid((what, items, *names), rows, cut="{} weakest, of {:,}")


def confusion_table(report: Report) -> Iterator[Block]:
    if not report["confusion"]:
        return
    labels, counts = report["confusion"]["labels"], report["confusion"]["counts"]
    yield ""
    if len(labels) <= _MOST_IN_CONFUSION:
        rows = [
            (label, *(f"{count:,}" for count in row))
            for label, row in zip(labels, counts, strict=True)
        ]
        yield Grid.of(("true \\ predicted", *labels), rows)
        return
    mistakes = [
        (labels[true], labels[predicted], count)
        for true, row in enumerate(counts)
        for predicted, count in enumerate(row)
        if count and true != predicted
    ]
    mistakes.sort(key=lambda mistake: -mistake[2])
    yield Grid.of(
        ("true", "most often mistaken for", item_noun(report)), mistakes[:_MOST_MISTAKES], left=2
    )


def group_table(report: Report) -> Iterator[Block]:
    names = [
        name for name in report["metrics"] if name not in ("micro_f1", "brier", "log_likelihood")
    ]
    rows: list[Sequence[object]] = [
        (
            group or "(blank)",
            f"{part['rows']:,}",
            *(figure(part["metrics"].get(name)) for name in names),
        )
        for group, part in report["groups"].items()
    ]
    if rows:
        yield ""
        yield Grid(("group", "rows", *names), rows, cut="{} largest groups, of {:,}")


def evaluation_summary(report: Report) -> Iterator[Block]:
    yield facts(data_lines(report))
    yield ""
    yield metric_table(report)
    if "promise" in report:
        yield from ("", *outcome_blocks(report["promise"], "these rows"))
    yield from label_tables(report)
    yield from confusion_table(report)
    yield from group_table(report)


def label_tables(report: Report) -> Iterator[Block]:
    yield from label_table(report.get("per_entity", {}), "entity", "count")
    yield from label_table(report.get("per_label", {}), "label", item_noun(report))

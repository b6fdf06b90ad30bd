"""The page about a model, from `train`, `tune` or `evaluate`."""

from collections.abc import Iterator
from itertools import product

from textsift.errors import counted
from textsift.views.blocks import (
    Block,
    Cards,
    Chart,
    Heading,
    Heat,
    Marked,
    Report,
    Series,
    Tiles,
    bars,
    cell,
    charts,
    facts,
    figure,
)
from textsift.views.data import data_lines, item_noun
from textsift.views.explanation import learned_sections
from textsift.views.promise import outcome_blocks
from textsift.views.quality import (
    confusion_table,
    evaluation_summary,
    group_table,
    label_tables,
    metric_table,
)
from textsift.views.training import (
    coefficient_table,
    member_table,
    quality_tables,
    ranking_table,
    training_lines,
)

_HEADLINES = ("entity_f1", "accuracy", "macro_f1", "roc_auc", "log_loss", "r2", "mae", "rmse")
_MOST_IN_HEAT, _MOST_NETWORKS, _FEW_LABELS = 100, 8, 8
_DIAGONAL = Series("guide", (0, 1), (0, 1))


def _headlines(report: Report) -> Tiles:
    names = [name for name in _HEADLINES if name in report["metrics"]][:4]
    return Tiles(
        [
            (
                name,
                figure(report["metrics"][name]),
                " to ".join(map(figure, report["intervals"][name])),
            )
            for name in names
        ]
    )


def _overfitting(report: Report) -> Iterator[Block]:
    own, held_out = report.get("train_metrics", {}), report["metrics"]
    if name := next((name for name in _HEADLINES if name in own and name in held_out), None):
        gap = own[name] - held_out[name]
        remark = (
            "It fits its training rows far better than new ones, so trust only the held-out figure."
            if gap > 0.05
            else "There is little overfitting."
        )
        yield (
            f"Its {name} is {figure(own[name])} on training rows and {figure(held_out[name])} on "
            f"held-out rows. {remark}"
        )


def _history(history: list[Report]) -> Iterator[Block]:
    networks = list(dict.fromkeys(epoch.get("network", 1) for epoch in history))[:_MOST_NETWORKS]

    def lines(keys: tuple[str, ...]) -> list[Series]:
        found = []
        for (colour, key), network in product(enumerate(keys), networks):
            own = [
                epoch for epoch in history if key in epoch and epoch.get("network", 1) == network
            ]
            if own:
                name = key.replace("_", " ") if network == networks[0] else None
                x, y = ([epoch[axis] for epoch in own] for axis in ("epoch", key))
                found.append(Series("line", x, y, name, colour=colour))
        return found

    drawn = (
        ("Loss", lines(("validation_loss", "training_loss"))),
        ("Held-out quality", lines(("accuracy", "r2"))),
    )
    yield Heading("Training by epoch")
    yield charts(*(Chart(title, "epoch", "", series) for title, series in drawn if series))


def _confusion(report: Report) -> Iterator[Block]:
    if not (confusion := report.get("confusion")):
        return
    labels, counts = confusion["labels"], confusion["counts"]
    yield Heading("Confusion")
    if len(labels) <= _MOST_IN_HEAT:
        shades = [
            [
                (count / max(sum(row), 1)) ** 0.6 * (1 if true == said else -1)
                for said, count in enumerate(row)
            ]
            for true, row in enumerate(counts)
        ]
        cells = [[f"{count:,}" if count else "" for count in row] for row in counts]
        yield Heat(
            labels,
            shades,
            cells,
            "Rows are the true labels, and columns the predicted ones. Shading is by "
            "share of the row.",
        )
    if len(labels) > _FEW_LABELS:
        yield from confusion_table(report)


def _curves(curves: list[Report], labels: int) -> Iterator[Block]:
    def lines(x: str, y: str) -> list[Series]:
        return [
            Series("line", curve[x], curve[y], curve["label"], colour=at)
            for at, curve in enumerate(curves)
        ]

    yield Heading(
        "Curves", f"For the {len(curves)} commonest labels." if labels > max(len(curves), 2) else ""
    )
    yield charts(
        Chart(
            "ROC",
            "false positive rate",
            "recall",
            [_DIAGONAL, *lines("false_alarms", "recall")],
            unit_square=True,
        ),
        Chart(
            "Precision and recall",
            "recall",
            "precision",
            lines("recall", "precision"),
            unit_square=True,
        ),
    )


def _calibration(report: Report) -> Iterator[Block]:
    stages = report["calibration"]

    def chart(stage: str, found: Report) -> Chart:
        x, y, errors = (
            [own[key] for own in found["bins"]] for key in ("probability", "share", "error")
        )
        counts = {round(20 * own["from"]): own["rows"] for own in found["bins"]}
        below = Series(
            "bars", [at / 20 for at in range(21)], [counts.get(at, 0) for at in range(20)]
        )
        title = (
            f"{stage.title()} calibration: {found['verdict']}"
            if len(stages) > 1
            else found["verdict"].capitalize()
        )
        note = (
            f"Its probabilities promise {counted(round(found['promised_mistakes']), 'mistake')}, "
            "and it makes "
            f"{found['mistakes']:,}. Calibration error {found['ece']:.3f}."
        )
        series = [_DIAGONAL, Series("errors", x, y, errors=errors)]
        return Chart(
            title,
            f"probability of {report['forecasts_of']}",
            "share that came true",
            series,
            note,
            unit_square=True,
            below=[below],
        )

    yield Heading(
        "Calibration",
        "On the diagonal, a probability means what it says. The strip counts the "
        f"{item_noun(report)} in each bin.",
    )
    yield charts(*(chart(stage, found) for stage, found in stages.items()))


def _amounts(report: Report) -> Iterator[Block]:
    if fit := report.get("one_input"):
        yield Heading("The fit")
        series = [Series("dots", **fit["points"]), Series("line", **fit["line"], colour=1)]
        yield charts(Chart("", fit["input"], fit["output"], series))
    if residuals := report.get("residuals"):
        points = residuals["points"]
        series = [
            Series("dots", **points),
            Series("guide", (min(points["x"]), max(points["x"])), (0, 0)),
        ]
        yield Heading("Residuals", "The true amount less the predicted one.")
        yield charts(
            Chart("By prediction", "prediction", "residual", series),
            bars("All together", "residual", "rows", residuals["histogram"]),
        )


def _mistakes(report: Report, held_out: bool) -> Iterator[Block]:
    def shown(row: Report) -> Marked:
        sure = f" at {row['probability']:.2f}" if "probability" in row else ""
        where = f"id {row['id']}" if "id" in row else f"row {row['row']:,}"
        return Marked(
            row["text"],
            row["words"],
            f"Labelled {cell(row['label'])}, predicted {cell(row['prediction'])}{sure} ({where})",
        )

    note = "Blue words pushed towards the prediction, and orange ones away from it."
    if report["task"] in ("multilabel", "regression"):
        note = "Blue words raised the score, and orange ones lowered it."
    note += " The answers are out of fold, and the colours are the saved model's." * held_out
    yield Heading(
        "Most confident mistakes", "The token is marked." if report["task"] == "tagging" else note
    )
    yield Cards(
        [(label, list(map(shown, rows))) for label, rows in report["mistakes"].items()], folded=True
    )


def _closer_look(report: Report, held_out: bool) -> Iterator[Block]:
    if report.get("per_label"):
        yield Heading("Each label")
        yield from label_tables(report)
    yield from _confusion(report)
    if report.get("curves"):
        yield from _curves(report["curves"], len(report["per_label"]))
    if report.get("calibration"):
        yield from _calibration(report)
    yield from _amounts(report)
    yield from learned_sections(report["learned"])
    if report.get("mistakes"):
        yield from _mistakes(report, held_out)


def _provenance(report: Report, trained: Report) -> Iterator[tuple[str, str]]:
    options = [
        f"--seed {trained['seed']}",
        f"--metric {trained['metric']}" if trained["metric"] else "",
        "--balance" * trained["balanced"],
        f"--max-size {trained['max_bytes']}" if trained["max_bytes"] else "",
    ]
    yield "Options", "  ".join(filter(None, options))
    yield "Version", f"textsift {trained['version']}"
    if "made" in report:
        yield "Data fingerprint", report["fingerprint"]
        yield "Made", report["made"] + (f", in {report['took']:.1f} s" if "took" in report else "")


def training_page(report: Report) -> Iterator[Block]:
    yield _headlines(report)
    yield Heading("Quality")
    yield from quality_tables(report)
    yield from _overfitting(report)
    if "results" in report:
        yield Heading("Candidates")
        yield from ranking_table(report)
    yield from member_table(report)
    if report.get("intercept") is not None:
        yield Heading("Coefficients")
        yield from coefficient_table(report)
    if report.get("history"):
        yield from _history(report["history"])
    yield from _closer_look(report, held_out=True)
    yield Heading("How it was made")
    yield facts([*training_lines(report), *_provenance(report, report)])


def evaluation_page(report: Report) -> Iterator[Block]:
    if "trained" not in report:
        yield from evaluation_summary(report)
        return
    trained = report["trained"]
    yield _headlines(report)
    yield Heading("Quality")
    yield metric_table(report)
    if "promise" in report:
        yield from outcome_blocks(report["promise"], "these rows")
    yield from group_table(report)
    yield from _closer_look(report, held_out=False)
    yield Heading("How it was made")
    model = f"{trained['model']}, trained on {counted(trained['rows'], 'row')}"
    yield facts([*data_lines(report), ("Model", model), *_provenance(report, trained)])

"""What `train` and `evaluate` print."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import RenderableType

from textsift.errors import counted
from textsift.views.terminal import escaped, grid

Report = Mapping[str, Any]

_MOST_ROWS = 20
_MOST_RESULTS = 100
_MOST_IN_CONFUSION = 8
_MOST_MISTAKES = 5
_VALIDATION = {
    "stratified": "stratified folds",
    "random": "random folds",
    "group": "folds by group",
    "date": "newest periods",
}


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.4f}" if 1e-4 <= abs(value) < 1000 or not value else f"{value:.4g}"


def _some(items: list[str], most: int = 8) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if items[most:] else "")


def _row(report: Report) -> str:
    return "sentence" if report["task"] == "tagging" else "row"


def _items(report: Report) -> str:
    return "tokens" if report["task"] == "tagging" else "rows"


def _file(found: Report) -> str:
    """The format, and what was detected as the options that would change it."""
    options = [
        f"--{name} {found[name]}" for name in ("sheet", "encoding", "separator") if name in found
    ]
    if "header" in found:
        options.append("--header" if found["header"] == "yes" else "--no-header")
    kind = found["format"] + (f", {found['files']} files" if "files" in found else "")
    return "  ".join([kind, *options])


def _data_lines(report: Report) -> Iterator[tuple[str, str]]:
    yield "Data", report["source"]
    yield "Format", _file(report["file"])
    columns = report["columns"]
    options = {"text": "--text", "numbers": "--feature", "categories": "--category"}
    roles = [
        f"{option} {_some(columns[key])}" for key, option in options.items() if columns.get(key)
    ]
    roles.append(f"--label {_some(columns['label'], 4)}")
    roles += [f"--id {columns['id']}"] if columns["id"] else []
    yield "Columns", "  ".join([*roles, f"--task {report['task']}"])
    skipped = sum(report["skipped"].values())
    rows = f"{report['rows']:,}" + (f" ({skipped:,} more skipped)" if skipped else "")
    yield (
        f"{_row(report).title()}s",
        rows + (f", with {report['tokens']:,} tokens" if "tokens" in report else ""),
    )
    if spans := report.get("spans"):
        yield (
            "Spans",
            f"{spans['total']:,}, of which {spans['misaligned']:,} not on token boundaries",
        )


def _metrics(report: Report) -> RenderableType:
    baseline = "always the mean" if report["task"] == "regression" else "majority class"
    own = report.get("train_metrics")
    rows = [
        (
            name,
            _figure(value),
            " to ".join(map(_figure, report["intervals"][name])),
            _figure(report["baseline"].get(name)),
            *([_figure(own.get(name))] if own else []),
        )
        for name, value in report["metrics"].items()
        if name != "log_likelihood" or report.get("metric") == name
    ]
    return grid(
        ("metric", "model", "95% interval", baseline, *["on training rows"] * bool(own)), rows
    )


def _longest(
    header: tuple[str, ...], rows: list[tuple[object, ...]], what: str
) -> Iterator[RenderableType]:
    yield ""
    yield grid(header, rows[:_MOST_ROWS])
    if rows[_MOST_ROWS:]:
        yield f"These are the {what}, of {len(rows):,}. --json has them all."


def _per_label(per_label: Report, what: str, items: str) -> Iterator[RenderableType]:
    labels = list(per_label.items())
    names = ["precision", "recall", "f1"] + ["roc_auc"] * any("roc_auc" in own for _, own in labels)
    if len(labels) > _MOST_ROWS:
        labels.sort(key=lambda pair: (not pair[1]["support"], pair[1]["f1"]))
    rows: list[tuple[object, ...]] = [
        (label, f"{figures['support']:,}", *(_figure(figures.get(name)) for name in names))
        for label, figures in labels
    ]
    if rows:
        yield from _longest((what, items, *names), rows, f"{_MOST_ROWS} weakest")


def _confusion(report: Report) -> Iterator[RenderableType]:
    if not report["confusion"]:
        return
    labels, counts = report["confusion"]["labels"], report["confusion"]["counts"]
    yield ""
    if len(labels) <= _MOST_IN_CONFUSION:
        rows = [
            (label, *(f"{count:,}" for count in row))
            for label, row in zip(labels, counts, strict=True)
        ]
        yield grid(("true \\ predicted", *labels), rows)
        return
    mistakes = [
        (labels[true], labels[predicted], count)
        for true, row in enumerate(counts)
        for predicted, count in enumerate(row)
        if count and true != predicted
    ]
    mistakes.sort(key=lambda mistake: -mistake[2])
    yield grid(
        ("true", "most often mistaken for", _items(report)), mistakes[:_MOST_MISTAKES], left=2
    )


def _groups(report: Report) -> Iterator[RenderableType]:
    names = [
        name for name in report["metrics"] if name not in ("micro_f1", "brier", "log_likelihood")
    ]
    rows: list[tuple[object, ...]] = [
        (
            group or "(blank)",
            f"{part['rows']:,}",
            *(_figure(part["metrics"].get(name)) for name in names),
        )
        for group, part in report["groups"].items()
    ]
    if rows:
        yield from _longest(("group", "rows", *names), rows, f"{_MOST_ROWS} largest groups")


def evaluation_summary(report: Report) -> Iterator[RenderableType]:
    yield grid(("", ""), _data_lines(report), left=2)
    yield ""
    yield _metrics(report)
    yield from _per_label(report.get("per_entity", {}), "entity", "count")
    yield from _per_label(report["per_label"], "label", _items(report))
    yield from _confusion(report)
    yield from _groups(report)


def _recipe(recipe: Report) -> str:
    def shown(value: object) -> object:
        return ",".join(map(str, value)) or "none" if isinstance(value, list | tuple) else value

    return " ".join(f"{name}={shown(value)}" for name, value in recipe.items())


def _training_lines(report: Report) -> Iterator[tuple[str, str]]:
    yield from _data_lines(report)
    if labels := sorted(report["labels"].items(), key=lambda pair: -pair[1]):
        yield "Labels", _some([f"{label} {count:,}" for label, count in labels], 6)
    model = report["model"]
    if report["recipes_compared"] > 1:
        chosen = "a blend of two" if len(report["recipes"]) > 1 else "the best"
        model += f", {chosen} of {report['recipes_compared']} recipes"
    yield "Model", model + ("" if report["calibrated"] or not labels else ", not calibrated")
    for recipe in report["recipes"]:
        yield "", _recipe(recipe)
    if vectors := report.get("vectors"):
        size = f"{vectors['words']:,} words of {vectors['dimensions']:,} dimensions"
        yield (
            "Vectors",
            f"{size}, for {vectors['token_coverage']:.1%} of tokens and "
            f"{vectors['word_coverage']:.1%} of distinct words",
        )
    if history := report.get("history"):
        first = [epoch for epoch in history if epoch.get("network", 1) == 1]
        others = (
            f", for the first of {count} networks"
            if (count := report.get("networks", 1)) > 1
            else ""
        )
        yield "Epochs", f"{report['epochs']} kept, of {len(first)} run{others}"
    if "cut_share" in report:
        yield "Cut", f"{report['cut_share']:.1%} of the texts, at max_length"


def _size(count: int) -> str:
    return f"{count / 1e6:.2f} MB" if count >= 1e6 else f"{count / 1e3:.1f} KB"


def _coefficients(report: Report) -> Iterator[RenderableType]:
    if "intercept" not in report:
        return
    terms = {"(intercept)": report["intercept"], **report["coefficients"]}
    names: list[Any] = list(report["intercept"]) if isinstance(report["intercept"], dict) else []
    rows: list[tuple[object, ...]] = [
        (term, *map(_figure, [value[name] for name in names[:_MOST_IN_CONFUSION]] or [value]))
        for term, value in terms.items()
    ]
    unit = "coefficient"
    if report["task"] == "binary":
        unit = f"towards {list(report['labels'])[1]}"
    yield from _longest(
        ("term", *(names[:_MOST_IN_CONFUSION] or [unit])), rows, f"first {_MOST_ROWS} terms"
    )
    if report["labels"] and report["calibrated"]:
        yield "These are the model's own, before calibration."


def _members(report: Report) -> Iterator[RenderableType]:
    if "members" not in report:
        return
    names = [
        name
        for name in ("accuracy", "entity_f1", "roc_auc", "log_loss", "r2", "rmse")
        if name in report["metrics"]
    ]
    rows = [
        (
            member["model"],
            member.get("left_out")
            or (f"{member['weight']:.2f}" if member["weight"] else "no help"),
            *(_figure(member.get("metrics", {}).get(name)) for name in names),
            member["seconds"],
        )
        for member in report["members"]
    ]
    yield ""
    yield grid(("member", "weight", *names, "seconds"), rows)


def _ranking(report: Report) -> Iterator[RenderableType]:
    results = report["results"]
    names = list(dict.fromkeys(name for result in results for name in result["options"]))
    rows = [
        (
            result["rank"],
            result["model"],
            *(result["options"].get(name, "") for name in names),
            *(
                ("failed", "", "", "")
                if "error" in result
                else (
                    *(_figure(result[key]) for key in ("mean", "spread", "train")),
                    f"{result['seconds']:.2f}",
                )
            ),
        )
        for result in results
    ]
    header = ("rank", "model", *names, report["metric"], "spread", "training", "seconds")
    yield grid(header, rows[:_MOST_RESULTS], left=2)
    if rows[_MOST_RESULTS:]:
        yield f"These are the best {_MOST_RESULTS}, of {len(rows):,}. --json has them all."
    for error in dict.fromkeys(result["error"] for result in results if "error" in result):
        yield f"Failed: {escaped(error)}"
    yield ""


def tuning_summary(report: Report) -> Iterator[RenderableType]:
    yield from _ranking(report)
    yield from training_summary(report)


def training_summary(report: Report) -> Iterator[RenderableType]:
    yield grid(("", ""), _training_lines(report), left=2)
    yield from _coefficients(report)
    yield from _members(report)
    yield ""
    if report["folds"]:
        rows = counted(report["validated_rows"], _row(report))
        unbiased = " that did not choose the recipe" if report["recipes_compared"] > 1 else ""
        if len(report.get("results", ())) > 1:
            unbiased = ", each fold by the candidate that did best on the others"
        shrunk = ", after shrinking" if report["max_bytes"] else ""
        folds = f"{report['folds']} {_VALIDATION[report['validation']]}"
        if report["folds"] == 1 and report["validation"] != "date":
            folds = "one held-out split"
        yield f"Out-of-fold quality{shrunk}: {folds}, {rows}{unbiased}"
        yield _metrics(report)
    else:
        yield "No validation: the quality of this model is unknown."
        if own := report["train_metrics"]:
            yield grid(("metric", "on training rows"), ((name, _figure(own[name])) for name in own))
    if test := report.get("test"):
        yield ""
        yield f"Test quality: {counted(test['rows'], _row(test))} of {escaped(test['source'])}"
        yield _metrics(test)
    yield ""
    saved = f"{escaped(report['output'])} ({_size(report['bytes'])})"
    yield f"Saved {saved} in {report['seconds']:.1f} s."

"""What `train` and `tune` print."""

from collections.abc import Iterator, Sequence
from typing import Any

from textsift.errors import counted
from textsift.views.blocks import (
    Block,
    Grid,
    Report,
    facts,
    figure,
    some,
)
from textsift.views.data import data_lines, row_noun
from textsift.views.promise import outcome_blocks, promise_blocks
from textsift.views.quality import metric_table

_MOST_RESULTS, _MOST_COLUMNS = 100, 8
_VALIDATION = {
    "stratified": "stratified folds",
    "random": "random folds",
    "group": "folds by group",
    "date": "newest periods",
}


def _recipe(recipe: Report) -> str:
    def shown(value: object) -> object:
        return ",".join(map(str, value)) or "none" if isinstance(value, list | tuple) else value

    return " ".join(f"{name}={shown(value)}" for name, value in recipe.items())


def training_lines(report: Report) -> Iterator[tuple[str, str]]:
    yield from data_lines(report)
    if labels := sorted(report["labels"].items(), key=lambda pair: -pair[1]):
        yield "Labels", some([f"{label} {count:,}" for label, count in labels], 6)
    model = report["model"]
    if report["recipes_compared"] > 1:
        chosen = "a blend of two" if len(report["recipes"]) > 1 else "the best"
        model += f", {chosen} of {report['recipes_compared']} recipes"
    yield "Model", model + ("" if report["calibrated"] or not labels else ", not calibrated")
    for recipe in report["recipes"]:
        yield "", _recipe(recipe)
    if sampled := report.get("sample_rows"):
        yield "Streamed", f"every row, from a start on a sample of {sampled:,}"
    if vectors := report.get("vectors"):
        size = f"{vectors['words']:,} words of {vectors['dimensions']:,} dimensions"
        yield (
            "Vectors",
            f"{size}, for {vectors['token_coverage']:.1%} of tokens and "
            f"{vectors['word_coverage']:.1%} of distinct words",
        )
    if history := report.get("history"):
        first = [epoch for epoch in history if epoch.get("network", 1) == 1]
        networks = report.get("networks", 1)
        others = f", for the first of {networks} networks" if networks > 1 else ""
        yield "Epochs", f"{report['epochs']} kept, of {len(first)} run{others}"
    if "cut_share" in report:
        yield "Cut", f"{report['cut_share']:.1%} of the texts, at max_length"


def _size(count: int) -> str:
    return f"{count / 1e6:.2f} MB" if count >= 1e6 else f"{count / 1e3:.1f} KB"


def coefficient_table(report: Report) -> Iterator[Block]:
    if report.get("intercept") is None:
        return
    terms = {"(intercept)": report["intercept"], **report["coefficients"]}
    names: list[Any] = list(report["intercept"]) if isinstance(report["intercept"], dict) else []
    rows: list[Sequence[object]] = [
        (term, *map(figure, [value[name] for name in names[:_MOST_COLUMNS]] or [value]))
        for term, value in terms.items()
    ]
    unit = "coefficient"
    if report["task"] == "binary":
        unit = f"towards {list(report['labels'])[1]}"
    yield ""
    yield Grid(("term", *(names[:_MOST_COLUMNS] or [unit])), rows, cut="first {} terms, of {:,}")
    if report["labels"] and report["calibrated"]:
        yield "These are the model's own, before calibration."


def member_table(report: Report) -> Iterator[Block]:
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
            *(figure(member.get("metrics", {}).get(name)) for name in names),
            report.get("member_seconds", {}).get(member["model"], ""),
        )
        for member in report["members"]
    ]
    yield ""
    yield Grid.of(("member", "weight", *names, "seconds"), rows)


def _figures(result: Report) -> tuple[str, ...]:
    """A candidate's mean, spread, score on training rows and seconds."""
    if "error" in result:
        return "failed", "", "", ""
    scores = (figure(result[key]) for key in ("mean", "spread", "train"))
    return *scores, f"{result['seconds']:.2f}"


def ranking_table(report: Report) -> Iterator[Block]:
    results = report["results"]
    names = list(dict.fromkeys(name for result in results for name in result["options"]))
    rows = [
        (
            result["rank"],
            result["model"],
            *(result["options"].get(name, "") for name in names),
            *_figures(result),
        )
        for result in results
    ]
    header = ("rank", "model", *names, report["metric"], "spread", "training", "seconds")
    yield Grid.of(header, rows[:_MOST_RESULTS], left=2)
    if rows[_MOST_RESULTS:]:
        yield f"These are the best {_MOST_RESULTS}, of {len(rows):,}. --json has them all."
    for error in dict.fromkeys(result["error"] for result in results if "error" in result):
        yield f"Failed: {error}"
    yield ""


def how_validated(report: Report) -> str:
    rows = counted(report["validated_rows"], row_noun(report))
    unbiased = " that did not choose the recipe" if report["recipes_compared"] > 1 else ""
    if len(report.get("results", ())) > 1:
        unbiased = ", each fold by the candidate that did best on the others"
    shrunk = ", after shrinking" if report["max_bytes"] else ""
    folds = f"{report['folds']} {_VALIDATION[report['validation']]}"
    if report["folds"] == 1 and report["validation"] != "date":
        folds = "one held-out split"
    if "sample_rows" in report:
        unbiased = ""
    return f"Out-of-fold quality{shrunk}: {folds}, {rows}{unbiased}"


def quality_tables(report: Report) -> Iterator[Block]:
    if report["folds"]:
        yield how_validated(report)
        yield metric_table(report)
    else:
        yield "No validation: the quality of this model is unknown."
        if own := report["train_metrics"]:
            yield Grid.of(
                ("metric", "on training rows"), ((name, figure(own[name])) for name in own)
            )
    if "promise" in report:
        yield from promise_blocks(report["promise"])
    if test := report.get("test"):
        yield ""
        yield f"Test quality: {counted(test['rows'], row_noun(test))} of {test['source']}"
        yield metric_table(test)
        if "promise" in test:
            yield from outcome_blocks(test["promise"], "the test rows")


def training_summary(report: Report) -> Iterator[Block]:
    if "results" in report:
        yield from ranking_table(report)
    yield facts(training_lines(report))
    yield from coefficient_table(report)
    yield from member_table(report)
    yield ""
    yield from quality_tables(report)
    if "output" in report:
        yield ""
        yield f"Saved {report['output']} ({_size(report['bytes'])}) in {report['seconds']:.1f} s."

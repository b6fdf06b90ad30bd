"""What `audit` and `compare` show."""

from collections.abc import Iterator, Sequence

from textsift.errors import counted
from textsift.views.blocks import (
    Block,
    Grid,
    Heading,
    Report,
    Tiles,
    cell,
    facts,
    figure,
)
from textsift.views.data import data_lines, item_noun

_SHOWN, _TEXT_WIDTH, _GROUPS_SHOWN = 100, 160, 5


def _rows(rows: Sequence[Report], names: tuple[str, ...], cut: str) -> Grid:
    """Those of the named columns that the rows have, between their number and their text."""
    shown = [name for name in ("row", "id", "token", *names) if name in rows[0]]
    cells = [
        [
            *(cell(row[name], 50) for name in shown),
            cell(" ".join(row["text"][: 2 * _TEXT_WIDTH].split()), _TEXT_WIDTH),
        ]
        for row in rows[:_SHOWN]
    ]
    return Grid.of((*shown, "text"), cells, left=len(shown), prose=1, cut=cut)


def _duplicates(found: Report) -> Iterator[Block]:
    yield Heading(
        "Duplicates",
        "Exact ones differ at most in case and spacing. Near ones share about 80% of "
        "their word pairs.",
    )
    keys = ("rows", "groups", "conflicting_rows")
    yield Grid.of(
        ("kind", "rows", "groups", "rows with conflicting labels"),
        [(kind, *(f"{own[key]:,}" for key in keys)) for kind, own in found.items()],
    )
    for kind, own in found.items():
        groups = enumerate(own["listed"][:_GROUPS_SHOWN], 1)
        if rows := [{kind: number, **row} for number, group in groups for row in group["rows"][:3]]:
            yield ""
            yield _rows(rows, (kind, "label"), "first {}")


def audit_summary(report: Report) -> Iterator[Block]:
    yield facts(data_lines(report))
    yield Heading(
        "Likely wrong labels",
        "Each row was judged by a model that did not train on it. Suspicion runs from 0 to 1.",
    )
    yield (
        f"The model doubts {report['suspect_count']:,} {item_noun(report)}. Check the first ones "
        "first: many further down are the model's own mistakes."
    )
    if report["suspects"]:
        yield _rows(report["suspects"], ("label", "suggested", "suspicion"), "{} most suspect")
    yield from _duplicates(report["duplicates"])
    if overlap := report["overlap"]:
        yield Heading("Overlap with the test set")
        yield (
            f"Of its {counted(overlap['test_rows'], 'row')}, {overlap['exact']:,} repeat a "
            f"training text and {overlap['near']:,} more nearly do."
        )
        if overlap["listed"]:
            yield _rows(overlap["listed"][:10], ("training_row", "exact"), "first {}")
    yield Heading("Tokens that give a label away")
    rows = [
        (
            one["token"],
            one["label"],
            f"{one['rows']:,}",
            f"{one['share_of_label']:.0%}",
            f"{one['precision']:.1%}",
        )
        for one in report["giveaways"]
    ]
    if rows:
        header = ("token", "label", "rows", "of the label's rows", "right")
        yield Grid.of(header, rows, left=2, cut="{} strongest, of {:,}")
    else:
        yield "None."


def comparison_summary(report: Report) -> Iterator[Block]:
    metrics, counts, main = report["metrics"], report["counts"], report["metrics"][report["metric"]]
    yield Tiles(
        [
            (f"B less A, in {report['metric']}", f"{main['difference']:+.4f}", report["verdict"]),
            ("fixed by B", f"{counts['fixed']:,}", ""),
            ("broken by B", f"{counts['broke']:,}", ""),
        ]
    )
    yield facts([("A", report["names"]["a"]), ("B", report["names"]["b"]), *data_lines(report)])
    yield Heading(f"Verdict: {report['verdict']}, by {report['metric']}")
    rows = [
        (
            name,
            figure(own["a"]),
            figure(own["b"]),
            f"{own['difference']:+.4f}",
            "{:+.4f} to {:+.4f}".format(*own["interval"]),
            own["verdict"],
        )
        for name, own in metrics.items()
    ]
    yield Grid.of(("metric", "A", "B", "B less A", "paired 95% interval", ""), rows, prose=1)
    yield Heading("What changed")
    yield (
        f"B answers {counts['changed']:,} {item_noun(report)} differently: {counts['fixed']:,} "
        f"better and {counts['broke']:,} worse."
    )
    for change in ("fixed", "broke"):
        if changed := [row for row in report["changed"] if row["change"] == change][:10]:
            yield ""
            yield _rows(changed, ("change", "label", "a", "b"), "first {}")

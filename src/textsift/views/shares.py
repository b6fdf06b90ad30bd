"""What `shares` shows."""

from collections.abc import Iterator

from textsift.errors import counted
from textsift.views.blocks import Block, Grid, Heading, Report, facts, scaled


def _range(interval: list[float]) -> str:
    return "{:.1%} to {:.1%}".format(*interval)


def shares_summary(report: Report) -> Iterator[Block]:
    rows = f"{report['rows']:,}, of which {report['labelled_rows']:,} have a label"
    rows += "".join(
        f" ({counted(count, 'row')} with {why} skipped)" for why, count in report["skipped"].items()
    )
    yield facts(
        [
            ("Data", report["source"]),
            ("Rows", rows),
            *(("Unlike the training texts", why) for why in report["unlike"]),
        ]
    )
    yield ""
    labels = sorted(report["shares"], key=lambda label: -report["shares"][label])
    table = [
        (
            label,
            f"{report['shares'][label]:.1%}",
            _range(report["intervals"][label]),
            f"{report['counted'][label]:.1%}",
        )
        for label in labels
    ]
    yield Grid.of(
        ("label", "share", "95% interval", "by counting predictions"),
        table,
        cut="{} commonest, of {:,}",
        bars=scaled([report["shares"][label] for label in labels]),
    )
    if groups := report["groups"]:
        in_all = [
            label for label in labels if all(label in own["shares"] for own in groups.values())
        ]
        shown = in_all[:4]
        cells = [
            (
                name or "(blank)",
                f"{own['rows']:,}",
                *(
                    f"{own['shares'][label]:.1%} ({_range(own['intervals'][label])})"
                    for label in shown
                ),
            )
            for name, own in groups.items()
        ]
        yield Heading("By group")
        yield Grid.of(("group", "rows", *shown), cells, cut="{} largest groups, of {:,}")

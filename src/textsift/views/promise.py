"""What a model promises, and how that fares on some rows."""

from collections.abc import Iterator

from textsift.views.blocks import Block, Chart, Grid, Heading, Report, Series, charts, figure

_MOST_CURVES = 8


def outcome_blocks(found: Report, rows: str) -> Iterator[Block]:
    right = (
        f", and {found['kept_precision']:.1%} of those are right"
        if found.get("kept_precision")
        else ""
    )
    yield f"Of {rows}, {found['coverage']:.1%} need no review{right}."
    if bands := found.get("bands"):
        yield "Bands: " + ", ".join(f"{name} {share:.1%}" for name, share in bands.items()) + "."
    if per_label := found.get("per_label"):
        told = found.get("labels", {})
        table = [
            (
                label,
                figure(own["precision"]),
                figure(own["recall"]),
                " and ".join(told.get(label, {}).get("not_met", ())),
            )
            for label, own in per_label.items()
        ]
        yield Grid.of(
            ("label", "precision when sure", "not missed", "cannot be promised" if told else ""),
            table,
            prose=1,
            cut="first {} labels, of {:,}",
        )


def promise_blocks(promise: Report) -> Iterator[Block]:
    if "labels" not in promise:
        subject = "the answers kept"
    else:
        subject = "each label" if len(promise["labels"]) > 1 else next(iter(promise["labels"]))
    targets = " and ".join(
        f"{name} {promise[name]:g}" for name in ("precision", "recall") if promise[name]
    )
    yield Heading("Promise")
    if promise["met"]:
        yield (
            f"Certified at 95% confidence, for data like the training data: {targets}, "
            f"for {subject}."
        )
    else:
        yield (
            f"The target cannot be met{' in full' if 'labels' in promise else ''}: {targets}, "
            f"for {subject}."
        )
    if promise.get("threshold") is not None:
        yield f"An answer is kept if its confidence is over {promise['threshold']:.4f}."
    yield from outcome_blocks(promise, f"the {promise['rows']:,} rows set aside")
    curves = [curve for curve in promise.get("curves", ()) if curve["coverage"]][:_MOST_CURVES]
    if promise["precision"] and curves:
        widest = max(curve["coverage"][-1] for curve in curves)
        lines = [
            Series("line", curve["coverage"], curve["precision"], curve["label"], colour=at)
            for at, curve in enumerate(curves)
        ]
        target = Series("guide", (0, widest), (promise["precision"],) * 2)
        x = "predictions for each true one" if "labels" in promise else "share of rows kept"
        note = "The dashed line is the target."
        yield charts(Chart("Precision against coverage", x, "precision", [target, *lines], note))

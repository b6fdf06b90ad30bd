"""What was read, and how."""

from collections.abc import Iterator

from textsift.views.blocks import Report, some


def row_noun(report: Report) -> str:
    return "sentence" if report["task"] == "tagging" else "row"


def item_noun(report: Report) -> str:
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


def data_lines(report: Report) -> Iterator[tuple[str, str]]:
    if "source" not in report:  # A saved model keeps no file names.
        yield f"{row_noun(report).title()}s", f"{report['rows']:,}"
        return
    yield "Data", report["source"]
    if report["file"]:
        yield "Format", _file(report["file"])
    columns = report["columns"]
    options = {"text": "--text", "numbers": "--feature", "categories": "--category"}
    roles = [
        f"{option} {some(columns[key])}" for key, option in options.items() if columns.get(key)
    ]
    roles += [f"--label {some(columns['label'], 4)}"] if columns["label"] else []
    roles += [f"--id {columns['id']}"] if columns["id"] else []
    roles += [f"--task {report['task']}"] if report["task"] else []
    if roles:
        yield "Columns", "  ".join(roles)
    skipped = sum(report["skipped"].values())
    rows = f"{report['rows']:,}" + (f" ({skipped:,} more skipped)" if skipped else "")
    tokens = f", with {report['tokens']:,} tokens" if "tokens" in report else ""
    yield f"{row_noun(report).title()}s", rows + tokens
    if spans := report.get("spans"):
        yield (
            "Spans",
            f"{spans['total']:,}, of which {spans['misaligned']:,} not on token boundaries",
        )

"""Blocks as HTML that needs nothing from a network."""

import re
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from textsift.views import catalogue
from textsift.views.blocks import Report
from textsift.views.charts import COLOURS, chart_uri

_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("textsift.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        chart_uri=chart_uri, colours=COLOURS, kind_of=lambda block: type(block).__name__
    )
    return templates


def _rendered(template: str, kind: str, report: Report) -> str:
    title, blocks = catalogue.page(kind, report)
    html = (
        _templates()
        .get_template(template)
        .render(title=title, subject=report.get("source", ""), blocks=blocks)
    )
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], html)


def fragment(kind: str, report: Report) -> str:
    """For a notebook. Its styles reach nothing outside it."""
    return _rendered("report.html", kind, report)


def whole_page(kind: str, report: Report) -> str:
    return _rendered("page.html", kind, report)

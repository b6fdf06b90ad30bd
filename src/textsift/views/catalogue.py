"""Which view shows each kind of result."""

from collections.abc import Callable, Iterator

from textsift.views.blocks import Block, Report
from textsift.views.explanation import explanation_summary, overview_summary
from textsift.views.exploration import exploration_summary
from textsift.views.findings import audit_summary, comparison_summary
from textsift.views.model_report import evaluation_page, training_page
from textsift.views.quality import evaluation_summary
from textsift.views.shares import shares_summary
from textsift.views.training import training_summary

View = Callable[[Report], Iterator[Block]]

_VIEWS: dict[str, tuple[str, View, View | None]] = {
    "training": ("Model report", training_summary, training_page),
    "evaluation": ("Evaluation", evaluation_summary, evaluation_page),
    "explanation": ("Explanation", explanation_summary, None),
    "overview": ("What the model learned", overview_summary, None),
    "exploration": ("Data report", exploration_summary, None),
    "audit": ("Data audit", audit_summary, None),
    "shares": ("Shares", shares_summary, None),
    "comparison": ("Model comparison", comparison_summary, None),
}
"""A title, the summary, and the page if that has more."""


def summary(kind: str, report: Report) -> Iterator[Block]:
    return _VIEWS[kind][1](report)


def page(kind: str, report: Report) -> tuple[str, Iterator[Block]]:
    title, brief, full = _VIEWS[kind]
    return title, (full or brief)(report)

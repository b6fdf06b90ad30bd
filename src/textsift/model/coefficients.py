"""What a linear model makes of its numeric and categorical columns."""

from typing import Any

import numpy as np

from textsift.arrays import Floats
from textsift.data.examples import Layout
from textsift.learners.additive import AdditiveScorer
from textsift.learners.columns import ColumnWeights
from textsift.learners.protocol import Scorer
from textsift.tasks.base import Head, Task


def column_weights(scorer: Scorer) -> ColumnWeights | None:
    return scorer.columns if isinstance(scorer, AdditiveScorer) else None


def coefficients(rules: Task, scorer: Scorer, head: Head, layout: Layout) -> dict[str, Any]:
    """Per unit of each column: in units of the label, or of the score before calibration."""
    if not isinstance(scorer, AdditiveScorer) or (columns := scorer.columns) is None:
        return {}
    offset, scale = (
        (0.0, 1 / scorer.stretch) if rules.labels else (head.curve.offset, head.curve.slope)
    )

    def by_label(values: Floats) -> Any:
        several = rules.outputs == len(rules.labels)
        return dict(zip(rules.labels, values.tolist(), strict=True)) if several else values.item()

    names = [*layout.numbers, *columns.level_names.strings()]
    weights = np.concatenate([columns.slopes, columns.level_weights[columns.level_names.features]])
    intercept = scorer.text.bias - columns.centres @ columns.slopes
    return {
        "intercept": by_label(offset + scale * intercept),
        "coefficients": dict(zip(names, map(by_label, scale * weights), strict=True)),
    }

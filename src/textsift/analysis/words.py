"""Which words a dataset has, and which of them go with which label."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textsift.arrays import Array, Integers
from textsift.data.examples import Examples, Inputs
from textsift.runtime.scratch import Scratch
from textsift.runtime.workers import Workers
from textsift.text.counts import count_rows
from textsift.text.forms import Forms
from textsift.text.sequences import Sequences
from textsift.text.texts import Texts
from textsift.text.words import Words

_PRIOR_ROWS, _FEWEST_ROWS = 200, 3
_GIVEAWAY_ROWS, _GIVEAWAY_PRECISION, _COMMON_LABEL = 20, 0.98, 0.9


@dataclass(frozen=True)
class WordCounts:
    words: Words | Texts
    totals: Integers
    lengths: Integers
    """Each row's tokens."""
    bounds: Integers
    """Item i has the distinct words numbers[bounds[i] : bounds[i + 1]]."""
    numbers: Integers

    @classmethod
    def of(cls, inputs: Inputs, workers: Workers, punctuation: bool = False) -> Self:
        if inputs.bounds is not None:
            forms = Forms.of(inputs.texts)
            return cls(
                forms.words,
                np.bincount(forms.numbers),
                np.diff(inputs.bounds),
                np.arange(len(forms.numbers) + 1),
                forms.numbers,
            )
        tokens = Sequences.of(inputs.texts, punctuation=punctuation, workers=workers)
        words, index = tokens.words.distinct()
        numbers = index.find(tokens.keys)
        counts = count_rows(tokens.bounds, numbers, index.size, Scratch())
        return cls(
            words,
            np.bincount(numbers, minlength=index.size),
            np.diff(tokens.bounds),
            counts.bounds,
            counts.columns,
        )

    def commonest(self, count: int) -> list[dict[str, Any]]:
        order = np.argsort(-self.totals, kind="stable")[:count]
        pairs = zip(self.words[order].strings(), self.totals[order].tolist(), strict=True)
        return [{"text": word, "count": total} for word, total in pairs]

    def by_label(self, labels: Array) -> tuple[Any, Integers]:
        """labels: [items, labels]. Counts the items with each label and word, and each word."""
        from scipy.sparse import csr_array

        shape = len(self.bounds) - 1, len(self.totals)
        present = csr_array(
            (np.ones(len(self.numbers), np.float32), self.numbers, self.bounds), shape
        )
        return (labels.T @ present).tocsr(), np.bincount(self.numbers, minlength=shape[1])


def label_matrix(examples: Examples, items: slice | Array = slice(None)) -> tuple[list[Any], Any]:
    """The labels, and which items have each. Amounts are split at their median."""
    from scipy.sparse import csr_array

    answers, labels = examples.answers[items], list(examples.labels)
    if answers.ndim == 2:
        return labels, csr_array((answers == 1).astype(np.float32))
    if not labels:
        labels = ["low", "high"]
        answers = (answers > np.median(answers)).astype(np.intp)
    return labels, csr_array(
        (np.ones(len(answers), np.float32), answers, np.arange(len(answers) + 1)),
        (len(answers), len(labels)),
    )


def distinctive(
    counts: WordCounts, labels: list[Any], matrix: Any, top: int
) -> dict[Any, list[dict[str, Any]]]:
    """By the z-score of each word's log odds ratio (Monroe et al. 2008, "Fightin' words")."""
    together, with_word = counts.by_label(matrix)
    found = {}
    for at, (label, size) in enumerate(zip(labels, matrix.sum(axis=0).tolist(), strict=True)):
        cells = slice(*together.indptr[at : at + 2])
        words = together.indices[cells]
        inside = together.data[cells]
        others = matrix.shape[0] - size
        prior = _PRIOR_ROWS * with_word[words] / matrix.shape[0] + 0.5
        outside = with_word[words] - inside
        table = np.stack(
            [
                inside + prior,
                size - inside + _PRIOR_ROWS + 1 - prior,
                outside + prior,
                others - outside + _PRIOR_ROWS + 1 - prior,
            ]
        )
        z = np.log(table[0] * table[3] / (table[1] * table[2])) / np.sqrt((1 / table).sum(axis=0))
        z *= (inside >= _FEWEST_ROWS) & (inside * others > outside * size)
        best = np.argsort(-z, kind="stable")[: min(top, np.count_nonzero(z > 0))]
        shown = zip(
            counts.words[words[best]].strings(),
            (inside[best] / size).tolist(),
            (outside[best] / max(others, 1)).tolist(),
            strict=True,
        )
        found[label] = [
            {"text": word, "share": share, "share_elsewhere": elsewhere}
            for word, share, elsewhere in shown
        ]
    return found


def giveaways(
    counts: WordCounts, labels: list[Any], matrix: Any, least_share: float
) -> list[dict[str, Any]]:
    """Tokens that are in `least_share` of a label's rows, and in almost no others."""
    together, with_word = counts.by_label(matrix)
    sizes = matrix.sum(axis=0)
    cells = together.tocoo()
    shares, precision = cells.data / sizes[cells.row], cells.data / with_word[cells.col]
    telling = (
        (cells.data >= _GIVEAWAY_ROWS)
        & (shares >= least_share)
        & (precision >= _GIVEAWAY_PRECISION)
    )
    found = np.flatnonzero(telling & (sizes[cells.row] < _COMMON_LABEL * matrix.shape[0]))
    found = found[np.argsort(-shares[found], kind="stable")]
    return [
        {
            "token": token,
            "label": labels[cells.row[at]],
            "rows": int(cells.data[at]),
            "share_of_label": float(shares[at]),
            "precision": float(precision[at]),
        }
        for at, token in zip(found, counts.words[cells.col[found]].strings(), strict=True)
    ]

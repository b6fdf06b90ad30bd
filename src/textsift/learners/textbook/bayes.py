"""Multinomial naive Bayes, which is linear in the counts: w = log P(feature | class)."""

from collections.abc import Sequence

import numpy as np

from textsift.arrays import Floats
from textsift.learners.textbook.blocks import Block, Part
from textsift.runtime.workers import Workers

LEAST_ALPHA = 1e-10
"""With none at all, a text whose words each rule out a class would have no probabilities."""


def fit_bayes(block: Block, parts: Sequence[Part], workers: Workers) -> tuple[list[Floats], Floats]:
    """The weights of each part, and the bias. Those of competing classes add up to zero."""
    alpha = max(block.recipe.alpha, LEAST_ALPHA)

    def logs(sign: int) -> list[Floats]:
        rows = np.einsum("icl,icl->cl", block.costs, block.goals == sign, dtype=np.float64)
        return [*block.log_shares(parts, sign, alpha, workers), np.log(rows + LEAST_ALPHA)]

    inside = logs(1)
    if block.compete:
        share = (block.used / len(block.pairs)).astype(np.float32)
        outside = [np.einsum("...cl,cl->...", part, share)[..., None, None] for part in inside]
    else:
        outside = logs(-1)
    *weights, bias = (own - other for own, other in zip(inside, outside, strict=True))
    return [own * part.scales for own, part in zip(weights, parts, strict=True)], bias

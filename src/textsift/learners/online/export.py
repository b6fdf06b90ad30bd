"""From a scorer to a state that goes on from it, and back."""

import numpy as np

from textsift.arrays import Floats, Integers
from textsift.learners.additive import AdditiveScorer
from textsift.learners.linear.scorer import LinearScorer
from textsift.learners.online.learner import inverse_frequencies
from textsift.learners.online.rule import Rule, log_shares
from textsift.learners.online.state import State
from textsift.learners.online.steps import POSITIVE, TOTAL, WEIGHT
from textsift.learners.textbook.bayes import LEAST_ALPHA
from textsift.learners.textbook.recipes import BAYES
from textsift.learners.textbook.scorer import CountScorer
from textsift.text.names import Names


def going_on_from(scorer: AdditiveScorer, rule: Rule, most: int) -> State:
    text = scorer.text
    state = State(rule, text.outputs, max(most, len(text.keys)))
    state.admit(text.keys)
    weights = state.table[:, WEIGHT]
    weights[0], weights[1:] = text.bias / scorer.stretch, scorer.coefficients
    weights /= rule.stretch / scorer.stretch  # A margin's stretch is part of its coefficients.
    return state


def _bayes(state: State, kept: Integers) -> tuple[Floats, Floats]:
    """As `fit_bayes`."""

    def logs(sums: Floats) -> tuple[Floats, Floats]:
        shares = log_shares(sums[1 + kept], state.rule.penalty)
        return shares.astype(np.float32), np.log(np.maximum(sums[0], 0) + LEAST_ALPHA)

    table = state.table
    weights, bias = logs(table[:, POSITIVE])
    if state.rule.compete:
        return weights - weights.mean(axis=1, keepdims=True), bias - bias.mean()
    others, its_bias = logs(table[:, TOTAL] - table[:, POSITIVE])
    return weights - others, bias - its_bias


def export(state: State, names: Names, *, coarse: bool) -> AdditiveScorer:
    """`names` are those of the scorer that the state went on from."""
    rule, allowed = state.rule, state.allowed(True)
    kept = np.flatnonzero(allowed)
    if rule.loss == BAYES:
        weights, bias = _bayes(state, kept)
    else:
        weights, bias = state.table[1 + kept, WEIGHT], state.table[0, WEIGHT] * rule.stretch
        weights *= rule.stretch
    keys, bias = state.index.keys[kept], bias.astype(np.float32)
    if not rule.counted:
        text = LinearScorer.rounded(rule.ngrams, keys, weights, bias, coarse=coarse)
        return AdditiveScorer(text, None, names)
    idf = inverse_frequencies(state)[kept] if rule.weighting == "tfidf" else np.empty(0, np.float32)
    if len(idf):
        weights *= idf[:, None]
    counts = CountScorer(rule.ngrams, keys, weights, bias, rule.weighting in ("binary", "nb"), idf)
    named = allowed[names.features]
    lines = "".join(name + "\n" for name, own in zip(names.strings(), named, strict=True) if own)
    places = np.searchsorted(kept, names.features[named])
    names = Names.of(places, lines, int(named[: names.shareable].sum()))
    return AdditiveScorer(counts, None, names, rule.stretch)

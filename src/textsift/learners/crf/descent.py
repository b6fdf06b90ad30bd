"""AdaGrad on a CRF's log-likelihood, a sentence at a time, with features dropped at random.

Every wrong tag's score gets a margin added (Gimpel and Smith 2010, "Softmax-margin CRFs").
A token that is learned well *rests* for some epochs: its tag is taken as given, which leaves
most of the work undone.
"""

from typing import NamedTuple

import numpy as np

from textsift.arrays import Array, Floats, Integers
from textsift.learners.crf.lattice import (
    BEAM,
    VECTORS_USED,
    Features,
    Lattice,
    enter,
    gather_rows,
    score_as_known,
    score_tags,
    set_links,
    sum_paths,
)
from textsift.runtime.jit import inlined, kernel, signed
from textsift.runtime.lanes import LANES, load, prefetch, splat, sqrt, store
from textsift.text.tokens import HASH_FACTOR, mix

DROPOUT_STEPS = 16
_LEARNED = 0.02
"""A token whose right tag lacks less probability than this is not worth an update."""
_SLIGHT = 1e-3
_RESTS = ((0.008, 1), (0.002, 2), (0.0005, 4))
"""So many epochs, for a token whose right tag lacks less probability than that."""


class Parameters(NamedTuple):
    weights: Floats
    squares: Floats
    """The sum of each weight's squared gradients."""


class Lesson(NamedTuple):
    """Each array has an entry for each token."""

    gold: Integers
    costs: Floats
    rest: Array
    tags: int
    dropped: int
    margin: float
    rate: Floats
    """The step size, and what is added to the sum of squared gradients."""
    seed: np.uint64


@inlined
def _step(
    row: int,
    slope: Floats,
    first: int,
    scale: float,
    tags: Integers,
    rate: Floats,
    parameters: Parameters,
    states: int,
) -> None:
    """Move one row against scale * slope.flat[first:]. `tags` are the beam's, or empty."""
    weights, squares = parameters
    if len(tags):
        for state in range(BEAM):
            change = slope[np.uint64(first + state)] * np.float32(scale)
            if abs(change) > _SLIGHT:
                at = np.uint64(row + tags[state])
                squares[at] += change * change
                weights[at] -= rate[0] * change / np.sqrt(squares[at] + rate[1])
        return
    size, start = splat(rate[0]), splat(rate[1])
    for lane in range(0, states, LANES):
        change = load(slope, first + lane) * splat(scale)
        sums = load(squares, row + lane) + change * change
        store(squares, row + lane, sums)
        store(weights, row + lane, load(weights, row + lane) - size * change / sqrt(sums + start))


@inlined
def _kept(state: np.uint64, dropped: int) -> np.uint64:
    """Random bits, of which `dropped` in `DROPOUT_STEPS` are 0."""
    bits = np.uint64(0)
    for digit in range(4):
        draw = mix(mix(state + np.uint64(digit)) * HASH_FACTOR)
        draw ^= draw >> np.uint64(33)
        bits = bits | draw if dropped >> digit & 1 else bits & draw
    return ~bits


@inlined
def _state_of(lattice: Lattice, position: int, tag: int) -> int:
    for state in range(BEAM if len(lattice.tags) else 0):
        if lattice.tags[position, state] == tag:
            return state
    return tag


@inlined
def _learn_links(
    gold: Integers,
    weight: float,
    tags: int,
    rate: Floats,
    dense: Parameters,
    lattice: Lattice,
    slopes: Floats,
    none: Integers,
) -> None:
    """A transition's expected count is a_t-1(i) M(i, j) e_t(j) b_t(j)."""
    beam = len(lattice.tags) > 0
    states = lattice.potentials.shape[1]
    width = len(lattice.scores)
    used, pending = min(tags, states), False
    for position in range(1, len(gold)):
        before = _state_of(lattice, position - 1, gold[position - 1])
        now = _state_of(lattice, position, gold[position])
        if (
            min(lattice.forward[position - 1, before], lattice.forward[position, now])
            < 1 - _LEARNED
        ):
            for state in range(used):
                reach = splat(lattice.earlier[position - 1, state])
                for lane in range(0, states, LANES):
                    at = state * states + lane
                    link = load(lattice.links, position * states * states * beam + at)
                    count = reach * link * load(lattice.backward, position * states + lane)
                    store(slopes, at, load(slopes, at) + count if pending else count)
            slopes[before * states + now] -= 1
            pending = True
        if pending and (beam or position == len(gold) - 1):
            pending, beam_tags = False, lattice.tags[position] if beam else none
            for state in range(used):
                row = (lattice.tags[position - 1, state] if beam else state) * width
                _step(row, slopes, state * states, weight, beam_tags, rate, dense, states)


@inlined
def _learn_run(
    features: Features,
    start: int,
    length: int,
    lesson: Lesson,
    sparse: Parameters,
    dense: Parameters,
    lattice: Lattice,
    slopes: Floats,
) -> None:
    gold, costs, rest, tags, dropped, margin, rate, _ = lesson
    states, width = lattice.potentials.shape[1], len(lattice.scores)
    scale = DROPOUT_STEPS / (DROPOUT_STEPS - dropped)
    size = features.vectors.shape[1]
    none = gold[:0]
    for position in range(length):
        token = start + position
        if rest[token]:
            score_as_known(signed(gold[token]), lattice)
        else:
            score_tags(
                features,
                token,
                lattice.rows[position],
                scale,
                sparse.weights,
                dense.weights,
                tags,
                lattice,
            )
            lattice.scores[gold[token]] -= margin
        enter(position, signed(gold[token]), dense.weights, lattice)
    sum_paths(length, tags, lattice)
    _learn_links(
        gold[start : start + length], costs[start], tags, rate, dense, lattice, slopes, none
    )
    for position in range(length):
        token, rows, slope = start + position, lattice.rows[position], lattice.forward[position]
        if rest[token]:
            continue
        right = _state_of(lattice, position, gold[token])
        slope[right] -= 1
        for lack, epochs in _RESTS:
            if slope[right] > -lack:
                rest[token] = epochs + 1
        if slope[right] > -_LEARNED:
            continue
        beam = lattice.tags[position] if len(lattice.tags) else none
        for at in range(1, rows[0]):
            prefetch(sparse.squares, rows[np.uint64(at)])
        for near in range(VECTORS_USED if size else 0):
            word = features.words[features.places[token] + near - 1]
            for dimension in range(size):
                row = (tags + near * size + dimension) * width
                value = features.vectors[word, dimension]
                _step(row, slope, 0, costs[token] * value, beam, rate, dense, states)
        for at in range(1, rows[0]):
            _step(signed(rows[np.uint64(at)]), slope, 0, costs[token], beam, rate, sparse, states)


@kernel
def sweep(
    features: Features,
    starts: Integers,
    ends: Integers,
    lesson: Lesson,
    sparse: Parameters,
    dense: Parameters,
    lattice: Lattice,
    slopes: Floats,
) -> None:
    """Learn from the sentences starts[s] : ends[s], in that order."""
    rest, dropped = lesson.rest, lesson.dropped
    for sentence in range(len(starts)):
        first, end = starts[sentence], ends[sentence]
        start, stop = end, first
        for token in range(first, end):
            if not rest[token]:
                start = min(start, max(token - 1, first))
                stop = min(token + 2, end)
                state = (lesson.seed + np.uint64(token)) * HASH_FACTOR
                keep = _kept(state, dropped), _kept(~state, dropped)
                gather_rows(features, token, keep, sparse.weights, lattice.rows[token - start])
        if start < stop:
            if not len(lattice.tags):
                set_links(dense.weights, lesson.tags, lattice)
            _learn_run(features, start, stop - start, lesson, sparse, dense, lattice, slopes)
        for token in range(first, end):
            rest[token] -= rest[token] > 0

"""The scores of a sentence's tags, and their marginals by the forward-backward recurrence.

Weights lie in two flat arrays, as rows of one weight for each tag. The *dense* one has a row for
each previous tag, then one for each dimension of each nearby word vector, padded to whole lanes.
The other has the features' rows, unpadded, since lanes past the last tag are never used.

With more than `MOST_TAGS_IN_FULL` tags, only the `BEAM` that score best at a token enter its
lattice (Müller et al. 2013, "Efficient higher-order CRFs for morphological tagging").
"""

from typing import NamedTuple

import numpy as np

from textsift.arrays import Array, Floats, Integers
from textsift.learners.crf.templates import MOST_TEMPLATES, WINDOW
from textsift.runtime.jit import inlined, kernel, signed
from textsift.runtime.lanes import (
    LANES,
    exp,
    highest,
    load,
    maximum,
    minimum,
    prefetch,
    rough_log,
    splat,
    store,
    total,
)

MOST_TAGS_IN_FULL, BEAM = 64, 16
VECTORS_USED = 3
"""Those of the word before, the word itself and the word after."""
_NEVER, _LOWEST = -1e4, -25.0


def padded(tags: int) -> int:
    return tags + -tags % LANES


class Features(NamedTuple):
    """Where each feature's row of weights starts, or -1 for none."""

    words: Integers
    places: Integers
    """Token t is words[places[t]]."""
    shifts: Integers
    of_words: Integers
    """[distinct words, templates]; template k looks shifts[k] words away."""
    of_tokens: Integers
    """[places, templates], from the place WINDOW on."""
    vectors: Floats
    """[distinct words, dimensions]"""


class Lattice(NamedTuple):
    """Working space for one sentence. A *state* is a tag, or a place in the beam."""

    rows: Integers
    """[tokens, templates + 1]: how many rows a token uses, and where they start."""
    scores: Floats
    """[padded tags]"""
    padding: Floats
    """Added to the scores: hugely negative in lanes that are no tag."""
    tags: Integers
    """[tokens, BEAM]: the tag of each state, if there is a beam."""
    potentials: Floats
    """[tokens, states]"""
    links: Floats
    """[tokens, states, states], or one for all tokens: e to the score of each transition."""
    forward: Floats
    """[tokens, states]. It ends up holding the marginals."""
    backward: Floats
    """[tokens, states]: potentials times backward sums, scaled to pair with `earlier`."""
    earlier: Floats
    """[tokens, states]: the forward sums."""

    @classmethod
    def sized(cls, longest: int, tags: int) -> "Lattice":
        beam = tags > MOST_TAGS_IN_FULL
        states = BEAM if beam else padded(tags)
        potentials, forward, backward, earlier = np.empty((4, longest, states), np.float32)
        padding = np.zeros(padded(tags), np.float32)
        padding[tags:] = _NEVER
        return cls(
            np.empty((longest, MOST_TEMPLATES + 2), np.int32),
            np.empty(padded(tags), np.float32),
            padding,
            np.empty((longest * beam, BEAM), np.int32),
            potentials,
            np.empty((longest if beam else 1, states, states), np.float32),
            forward,
            backward,
            earlier,
        )


@inlined
def gather_rows(
    features: Features,
    token: int,
    keep: tuple[np.uint64, np.uint64],
    weights: Array,
    rows: Integers,
) -> None:
    """Bit k of each of `keep` says whether to use template k of words, and of tokens."""
    one, place = np.uint64(1), features.places[token]
    count, bits = one, keep[0]
    for template in range(len(features.shifts)):
        word = features.words[np.uint64(place + features.shifts[template])]
        row = rows[count] = features.of_words[np.uint64(word), template]
        prefetch(weights, row)
        count += np.uint64(row >= 0) & bits
        bits = bits >> one | bits << np.uint64(63)
    bits = keep[1]
    for template in range(features.of_tokens.shape[1]):
        row = rows[count] = features.of_tokens[np.uint64(place - WINDOW), template]
        prefetch(weights, row)
        count += np.uint64(row >= 0) & bits
        bits = bits >> one | bits << np.uint64(63)
    rows[0] = count


@inlined
def score_tags(
    features: Features,
    token: int,
    rows: Integers,
    scale: float,
    weights: Array,
    dense: Floats,
    tags: int,
    lattice: Lattice,
) -> None:
    width, size = len(lattice.scores), features.vectors.shape[1]
    for lane in range(0, width, LANES):
        even = odd = splat(0)
        count = signed(rows[0])
        for at in range(1, count - 1, 2):
            even += load(weights, rows[np.uint64(at)] + lane)
            odd += load(weights, rows[np.uint64(at + 1)] + lane)
        if not count & 1:
            even += load(weights, rows[np.uint64(count - 1)] + lane)
        even, odd = (even + odd) * splat(scale), load(lattice.padding, lane)
        for near in range(VECTORS_USED if size else 0):
            word = np.uint64(features.words[features.places[token] + near - 1])
            row = (tags + near * size) * width + lane
            for dimension in range(0, size, 2):
                even += load(dense, row) * splat(features.vectors[word, dimension])
                odd += load(dense, row + width) * splat(features.vectors[word, dimension + 1])
                row += 2 * width
        store(lattice.scores, lane, even + odd)


@inlined
def score_as_known(tag: int, lattice: Lattice) -> None:
    for lane in range(0, len(lattice.scores), LANES):
        store(lattice.scores, lane, splat(_NEVER))
    lattice.scores[tag] = 0


@inlined
def _choose_beam(scores: Floats, gold: int, tags: Integers, best: Floats) -> None:
    """The best tags, in falling order, except that a `gold` one that is missing comes last."""
    for state in range(BEAM):
        best[state], tags[state] = -np.inf, 0
    for lane in range(0, len(scores), LANES):
        if highest(load(scores, lane)) > best[BEAM - 1]:
            for tag in range(lane, lane + LANES):
                state = BEAM
                while state and scores[tag] > best[state - 1]:
                    state -= 1
                    if state < BEAM - 1:
                        best[state + 1], tags[state + 1] = best[state], tags[state]
                    best[state], tags[state] = scores[tag], tag
    missing = gold >= 0
    for state in range(BEAM):
        missing &= tags[state] != gold
    if missing:
        best[BEAM - 1], tags[BEAM - 1] = scores[gold], gold


@inlined
def _bounded_exp(value: Floats) -> Floats:
    """Within these bounds no product in the recurrence can overflow or vanish."""
    return exp(minimum(maximum(value, splat(-15)), splat(15)))


@inlined
def set_links(dense: Floats, tags: int, lattice: Lattice) -> None:
    """Without a beam."""
    for at in range(0, tags * len(lattice.scores), LANES):
        store(lattice.links, at, _bounded_exp(load(dense, at)))


@inlined
def enter(position: int, gold: int, dense: Floats, lattice: Lattice) -> None:
    """Turn `lattice.scores` into the states at this position."""
    states, source = lattice.potentials.shape[1], lattice.scores
    if len(lattice.tags):
        source, now = lattice.forward[position], lattice.tags[position]
        _choose_beam(lattice.scores, gold, now, source)
        links = lattice.links[position]
        for before in range(BEAM if position else 0):
            row = lattice.tags[position - 1, before] * len(lattice.scores)
            for state in range(BEAM):
                links[before, state] = dense[np.uint64(row + now[state])]
        for at in range(0, BEAM * BEAM if position else 0, LANES):
            store(links, at, _bounded_exp(load(links, at)))
    peak = load(source, 0)
    for lane in range(LANES, states, LANES):
        peak = maximum(peak, load(source, lane))
    peak = splat(highest(peak))
    for lane in range(0, states, LANES):
        gap = load(source, lane) - peak
        possible = minimum(maximum(gap - splat(_NEVER / 2), splat(0)), splat(1))
        potential = exp(maximum(gap, splat(_LOWEST))) * possible
        store(lattice.potentials, position * states + lane, potential)


@inlined
def sum_paths(length: int, tags: int, lattice: Lattice) -> None:
    """a_t = (a_t-1 M) * e_t and b_t-1 = M (e_t * b_t), rescaled; the marginals are a_t * b_t."""
    states, links = lattice.potentials.shape[1], lattice.links
    used, stride = min(tags, states), states * states * (len(lattice.tags) > 0)
    forward, backward, earlier = lattice.forward, lattice.backward, lattice.earlier
    for position in range(length):
        at, mass = position * states, splat(0)
        for lane in range(0, states, LANES):
            reach = splat(position == 0)
            for state in range(used if position else 0):
                link = load(links, position * stride + state * states + lane)
                reach += link * splat(earlier[np.uint64(position - 1), np.uint64(state)])
            reach = reach * load(lattice.potentials, at + lane)
            store(earlier, at + lane, reach)
            mass += reach
        scale = splat(1 / total(mass))
        for lane in range(at, at + states, LANES):
            store(earlier, lane, load(earlier, lane) * scale)
            store(backward, lane, load(lattice.potentials, lane) * scale)
            store(forward, lane, splat(1))
    for position in range(length - 1, -1, -1):
        at = position * states
        for lane in range(at, at + states, LANES):
            later = load(forward, lane)
            store(backward, lane, load(backward, lane) * later)
            store(forward, lane, load(earlier, lane) * later)
        for state in range(used if position else 0):
            row, reach = position * stride + state * states, splat(0)
            for lane in range(0, states, LANES):
                reach += load(links, row + lane) * load(backward, at + lane)
            forward[np.uint64(position - 1), np.uint64(state)] = total(reach)


@kernel
def log_marginals(
    features: Features,
    bounds: Integers,
    weights: Array,
    scale: float,
    dense: Floats,
    tags: int,
    lattice: Lattice,
    logits: Floats,
) -> None:
    """logits: [tokens, padded tags]. A tag outside the beam gets the lowest."""
    every = ~np.uint64(0)
    width = logits.shape[1]
    states = lattice.potentials.shape[1]
    if not len(lattice.tags):
        set_links(dense, tags, lattice)
    for sentence in range(len(bounds) - 1):
        start, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        for position in range(length):
            gather_rows(features, start + position, (every, every), weights, lattice.rows[position])
        for position in range(length):
            score_tags(
                features,
                start + position,
                lattice.rows[position],
                scale,
                weights,
                dense,
                tags,
                lattice,
            )
            enter(position, signed(-1), dense, lattice)
        sum_paths(length, tags, lattice)
        for position in range(length):
            token = start + position
            for lane in range(0, states, LANES):
                at = position * states + lane
                share = maximum(load(lattice.forward, at), splat(np.exp(_LOWEST)))
                store(lattice.forward, at, rough_log(share))
            for lane in range(0, width, LANES):
                own = (
                    splat(_LOWEST)
                    if len(lattice.tags)
                    else load(lattice.forward, position * states + lane)
                )
                store(logits, token * width + lane, own)
            for state in range(BEAM if len(lattice.tags) else 0):
                logits[token, lattice.tags[position, state]] = lattice.forward[position, state]


def marginals(
    features: Features, bounds: Integers, weights: Array, scale: float, dense: Floats, tags: int
) -> Array:
    """The log of each tag's probability, for the tokens from bounds[0] to bounds[-1]."""
    lattice = Lattice.sized(int(np.diff(bounds).max(initial=1)), tags)
    logits = np.empty((len(features.places), padded(tags)), np.float32)
    log_marginals(features, bounds, weights, scale, dense, tags, lattice, logits)
    return logits[:, :tags]

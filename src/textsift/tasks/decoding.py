"""The well-formed tags whose log probabilities add up to the most."""

import numpy as np

from textsift.arrays import Array, Floats, Integers, Mask
from textsift.data.tags import BEGIN, END, INSIDE, OUTSIDE, Scheme
from textsift.runtime.jit import kernel, subkernel

_FORBIDDEN = -1e30


@subkernel
def _is_sound(tags: Integers, opens: Mask, closes: Mask, sources: Integers) -> bool:
    sound = opens[tags[0]] and closes[tags[-1]]
    for token in range(1, len(tags)):
        before, tag = tags[token - 1], tags[token]
        goes_on = before == sources[tag, 0] or before == sources[tag, 1]
        sound &= closes[before] if opens[tag] else goes_on
    return sound


@kernel
def _mend(
    margins: Floats,
    bounds: Integers,
    opens: Mask,
    closes: Mask,
    sources: Integers,
    best: Floats,
    back: Integers,
    tags: Integers,
) -> None:
    """Viterbi's recurrence, for each sentence whose `tags` are not well formed already.

    A tag that `opens` may follow any that `closes`. Another follows only its two `sources`.
    """
    count = margins.shape[1]
    for sentence in range(len(bounds) - 1):
        start, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        if _is_sound(tags[start : start + length], opens, closes, sources):
            continue
        closer, closed = 0, 0.0
        for position in range(length):
            now, before = best[position & 1], best[~position & 1]
            for tag in range(count):
                reach, back[position, tag] = closed if opens[tag] else _FORBIDDEN, closer
                for source in sources[tag]:
                    if position and source >= 0 and before[source] > reach:
                        reach, back[position, tag] = before[source], source
                now[tag] = reach + margins[start + position, tag]
            closed = -np.inf
            for tag in range(count):
                if closes[tag] and now[tag] > closed:
                    closer, closed = tag, now[tag]
        for position in range(length - 1, -1, -1):
            tags[start + position], closer = closer, back[position, closer]


class Decoder:
    def __init__(self, scheme: Scheme) -> None:
        roles, kinds = scheme.roles, scheme.kinds
        self._opens = (roles != INSIDE) & (roles != END)
        self._closes = (roles == OUTSIDE) | (roles >= END) | (not scheme.has_end)
        self._sources = np.full((len(roles), 2), -1)
        for column, role in enumerate((BEGIN, INSIDE)):
            of_kind = np.full(len(scheme.names) + 1, -1)
            of_kind[kinds[roles == role]] = np.flatnonzero(roles == role)
            self._sources[:, column] = np.where(self._opens, -1, of_kind[kinds])

    def decode(self, margins: Floats, first: Mask) -> Array:
        tags = margins.argmax(axis=1)
        bounds = np.append(np.flatnonzero(first), len(first))
        back = np.empty((int(np.diff(bounds).max(initial=0)), margins.shape[1]), np.int16)
        best = np.empty((2, margins.shape[1]))
        _mend(margins, bounds, self._opens, self._closes, self._sources, best, back, tags)
        return tags

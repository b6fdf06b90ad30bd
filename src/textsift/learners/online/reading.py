"""Texts as rows of features, for a vocabulary that takes in a new key once it has recurred."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys, Mask
from textsift.runtime.jit import kernel, signed
from textsift.runtime.lanes import prefetch
from textsift.runtime.scratch import Scratch
from textsift.text.index import KeyIndex
from textsift.text.lookup import find_keys, lookup_buffers
from textsift.text.ngrams import Ngrams, fingerprint
from textsift.text.texts import Texts
from textsift.text.tokens import POINTS_PER_BYTE

MOST_SIGHTINGS = 7
_LOOKAHEAD, _PREFETCHED_BYTES = 24, 1024


@kernel
def _read(
    data: Array,
    starts: Integers,
    ends: Integers,
    table: Array,
    settings: tuple[int, int, bool, bool],
    spelling: tuple[int, int],
    slots: Keys,
    shift: np.uint64,
    buffers: tuple[Array, Integers, Keys, Keys, Keys, Keys],
    found: Integers,
    with_terms: bool,
    bounds: Integers,
    numbers: Integers,
    unknown: Keys,
    sizes: Integers,
    fingerprints: Keys,
) -> int:
    done = strangers = np.uint64(0)
    keys, bounds[0] = buffers[4], 0
    for row in range(len(starts)):
        coming = min(row + 1, len(starts) - 1)  # The rows are shuffled, so it lies anywhere.
        for at in range(starts[coming], min(ends[coming], starts[coming] + _PREFETCHED_BYTES), 64):
            prefetch(data, at)
        tokens, terms, count, sizes[row] = find_keys(
            data, starts[row], ends[row], table, settings, spelling, slots, shift, buffers, found
        )
        fingerprints[row] = fingerprint(buffers[2], tokens)
        for position in range(0 if with_terms else terms, count):
            number = numbers[done] = found[np.uint64(position)]
            unknown[strangers] = keys[np.uint64(position)]
            strangers += np.uint64(number < 0)
            done += np.uint64(1)
        bounds[row + 1] = done
    return signed(strangers)


@kernel
def _resolve(bounds: Integers, numbers: Integers, late: Integers, wanted: Mask) -> None:
    """Put `late`, which ends in a spare, for each -1 in turn. Close up the wanted rows' known."""
    kept = stranger = np.uint64(0)
    start = 0
    for row in range(len(wanted)):
        for position in range(start, bounds[row + 1]):
            number = numbers[np.uint64(position)]
            feature = numbers[kept] = max(number, late[stranger] | ~(number >> 31))
            stranger += np.uint64(number < 0)
            kept += np.uint64((feature >= 0) & wanted[row])
        start, bounds[row + 1] = bounds[row + 1], kept


@dataclass(frozen=True)
class Reading:
    bounds: Integers
    numbers: Integers
    """Row r has numbers[bounds[r] : bounds[r + 1]], with -1 for each key in `unknown`."""
    unknown: Keys
    sizes: Integers
    fingerprints: Keys

    @classmethod
    def of(
        cls, texts: Texts, ngrams: Ngrams, with_terms: bool, index: KeyIndex, scratch: Scratch
    ) -> "Reading":
        tokens = POINTS_PER_BYTE * int(texts.lengths.sum()) + 2 * len(texts) + 1
        room = tokens * (ngrams.terms_per_token + 2 * len(ngrams.characters))
        numbers = scratch.take("numbers", room, np.int32)
        unknown = scratch.take("unknown", room, np.uint64)
        bounds = np.empty(len(texts) + 1, np.int64)
        sizes = np.empty(len(texts), np.int64)
        fingerprints = np.empty(len(texts), np.uint64)
        strangers = _read(
            texts.data,
            texts.starts,
            texts.ends,
            ngrams.table,
            ngrams.term_settings,
            ngrams.spelling,
            index.slots,
            index.shift,
            *lookup_buffers(texts, ngrams),
            with_terms,
            bounds,
            numbers,
            unknown,
            sizes,
            fingerprints,
        )
        kept = numbers[: bounds[-1]].copy(), unknown[:strangers].copy()
        return cls(bounds, *kept, sizes, fingerprints)

    def resolved(self, newcomers: KeyIndex, first: int, wanted: Mask) -> tuple[Integers, Integers]:
        """Bounds and features, with `newcomers` numbered from `first`. It uses the reading up."""
        late = newcomers.find(self.unknown)
        late = np.append(late + np.int32(first) * (late >= 0), np.int32(-1))
        _resolve(self.bounds, self.numbers, late, wanted)
        return self.bounds, self.numbers[: self.bounds[-1]]


@kernel
def _sight(slots: Array, shift: np.uint64, needed: int, keys: Keys, ripe: Keys) -> int:
    """A slot holds 13 bits of a key above 3 of a count, which any other key wears down by one.

    (Misra and Gries 1982, "Finding repeated elements", with one counter a bucket.)
    """
    count = np.uint64(0)
    for position in range(len(keys)):
        prefetch(slots, keys[np.uint64(min(position + _LOOKAHEAD, len(keys) - 1))] >> shift)
        key = ripe[count] = keys[np.uint64(position)]
        slot, check = signed(slots[key >> shift]), signed(key) & 0xFFF8
        alike, firm = slot ^ check < 8, slot & 7 > 1
        slot = slot + 1 if alike else slot - 1 if firm else check + 1
        enough = slot & 7 >= needed
        slots[key >> shift] = 0 if enough else slot
        count += np.uint64(enough)
    return signed(count)


class Sightings:
    """Counts unknown keys in a fixed space. It may forget a rare one."""

    def __init__(self, size: int, needed: int) -> None:
        bits = max(size // 2, 1024).bit_length() - 1
        self._slots = np.zeros(1 << bits, np.uint16)
        self._shift = np.uint64(64 - bits)
        self._needed = min(needed, MOST_SIGHTINGS)

    def ripe(self, keys: Keys) -> Keys:
        """Those that have now been seen often enough."""
        if self._needed <= 1:
            return keys
        ripe = np.empty_like(keys)
        return ripe[: _sight(self._slots, self._shift, self._needed, keys, ripe)]

"""Numbering and counting 64-bit keys.

A table is an array of slots, each holding the low half of a key above the key's number, with 0
for empty. The top bits of a key choose where probing starts, so about 50 bits tell keys apart.

A large table is followed by a small *front*, with a copy of its first keys. Those tend to be the
commonest, and together in a few pages they stay in the processor's caches.
"""

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.bytes import lowest_bit
from textsift.runtime.jit import kernel, signed, subkernel
from textsift.runtime.lanes import prefetch
from textsift.runtime.workers import Workers

_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)
_LOOKAHEAD, _RUN = 24, 256
_KEYS_PER_PART = 1 << 16
_MOST_PARTS = 256
_SURELY_SMALL = 1 << 18
_UNSETTLED = -2
_FRONT_BITS, _BITS_FOR_A_FRONT = 17, 20
_FRONT_SHIFT = np.uint64(64 - _FRONT_BITS)


@subkernel
def _probe(slots: Keys, shift: np.uint64, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or the empty one where it belongs."""
    at, mask, check = key >> shift, ~np.uint64(0) >> shift, key & _LOW_HALF
    while min(slots[at], slots[at] >> _HALF ^ check):
        at = at + np.uint64(1) & mask
    return at


@kernel
def _insert(
    slots: Keys, shift: np.uint64, known: Keys, size: int, keys: Keys, numbers: Integers
) -> int:
    for position in range(len(keys)):
        prefetch(slots, keys[np.uint64(min(position + _LOOKAHEAD, len(keys) - 1))] >> shift)
        key = known[np.uint64(size)] = keys[np.uint64(position)]
        at = _probe(slots, shift, key)
        fresh = slots[at] == 0
        slots[at] |= np.uint64(fresh) * (key << _HALF | np.uint64(size))
        numbers[np.uint64(position)] = slots[at] & _LOW_HALF
        size += fresh
    return size


@kernel
def _fill_front(front: Keys, known: Keys, first: int) -> None:
    for number in range(first, len(known)):
        key = known[number]
        front[key >> _FRONT_SHIFT] = front[key >> _FRONT_SHIFT] or key << _HALF | np.uint64(number)


@subkernel
def _glance(slots: Keys, key: np.uint64, shift: np.uint64) -> int:
    """What a key's first slot says. With no branch on that, many loads can be in flight."""
    slot = slots[key >> shift]
    own = slot >> _HALF == key & _LOW_HALF
    return signed(slot & _LOW_HALF) if own else -1 - (slot != 0)


@subkernel
def _settle(slots: Keys, shift: np.uint64, keys: Keys, count: int, numbers: Integers) -> None:
    """Probe for up to 64 keys in step. A branch on each slot would be guessed wrong too often."""
    one, mask = np.uint64(1), ~np.uint64(0) >> shift
    waiting = step = np.uint64(0)
    for position in range(np.uint64(count)):
        waiting |= np.uint64(numbers[position] == _UNSETTLED) << position
    while waiting:
        left = waiting
        while left:
            at = lowest_bit(left)
            left &= left - one
            key = keys[at]
            slot = slots[(key >> shift) + step & mask]
            own = slot >> _HALF == key & _LOW_HALF
            numbers[at] = signed(slot & _LOW_HALF) | signed(own & (slot != 0)) - 1
            waiting ^= np.uint64(own | (slot == 0)) << at
        step += one


@subkernel
def look_up(slots: Keys, shift: np.uint64, keys: Keys, count: int, numbers: Integers) -> None:
    """Write the numbers of keys[:count], with -1 for a key that the table lacks."""
    front = np.uint64(1) << np.uint64(64) - shift
    if len(slots) == front:
        for position in range(count):
            numbers[np.uint64(position)] = _glance(slots, keys[np.uint64(position)], shift)
    else:
        for position in range(count):
            key = keys[np.uint64(position)]
            number = _glance(slots[front:], key, _FRONT_SHIFT)
            numbers[np.uint64(position)] = number if number >= 0 else _UNSETTLED
            prefetch(slots, key >> shift & np.uint64(number >> 63))
    for start in range(0, count, 64):
        _settle(slots, shift, keys[start:], min(count - start, 64), numbers[start:])


@kernel
def _look_up_all(slots: Keys, shift: np.uint64, keys: Keys, numbers: Integers) -> None:
    for start in range(0, len(keys), _RUN):
        look_up(slots, shift, keys[start:], min(_RUN, len(keys) - start), numbers[start:])


@kernel
def _renumber(slots: Keys, numbers: Integers) -> None:
    for at in range(len(slots)):
        if slots[at]:
            slots[at] = slots[at] & ~_LOW_HALF | np.uint64(numbers[slots[at] & _LOW_HALF])


class KeyIndex:
    """Numbers odd keys from 0, in the order that they are first added. It grows as needed."""

    def __init__(self, expected: int) -> None:
        self._allocate(expected)

    def _allocate(self, capacity: int) -> None:
        bits = (2 * capacity + 1).bit_length()
        self.slots = np.zeros((1 << bits) + ((bits >= _BITS_FOR_A_FRONT) << _FRONT_BITS), np.uint64)
        self.shift = np.uint64(64 - bits)
        self._known = np.empty(1 << bits - 1, np.uint64)
        self.size = 0

    @property
    def keys(self) -> Keys:
        return self._known[: self.size]

    def add(self, keys: Keys) -> Integers:
        numbers, start = np.empty(len(keys), np.int32), 0
        while start < len(keys):
            if len(self._known) - self.size < min(len(self._known) / 8, len(keys) - start):
                known = self.keys
                self._allocate(2 * len(self._known))
                self.add(known)
            part = slice(start, start + len(self._known) - self.size)
            start = part.stop
            before = self.size
            self.size = _insert(
                self.slots, self.shift, self._known, before, keys[part], numbers[part]
            )
            if len(front := self.slots[2 * len(self._known) :]):
                _fill_front(front, self.keys[: len(front)], before)
        return numbers

    def find(self, keys: Keys) -> Integers:
        numbers = np.empty(len(keys), np.int32)
        _look_up_all(self.slots, self.shift, np.ascontiguousarray(keys), numbers)
        return numbers


class Numbering(KeyIndex):
    """Finds each key of a fixed array as its place there, or as the value for that place.

    Of two that are alike, it finds the first.
    """

    def __init__(self, keys: Keys, values: Integers | None = None) -> None:
        super().__init__(len(keys))
        places = first_places(self.add(np.ascontiguousarray(keys)))
        _renumber(self.slots, places if values is None else values[places].astype(np.int64))


def distinct(keys: Keys) -> tuple[Keys, Integers]:
    """The distinct keys in order of appearance, and each key's number among them."""
    index = KeyIndex(len(keys) if len(keys) < _SURELY_SMALL else len(keys) // 6)
    numbers = index.add(keys)
    return index.keys, numbers


def first_places(numbers: Integers) -> Integers:
    """Where each number first occurs, for numbers in order of appearance, as from `distinct`."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))


@kernel
def _partition(keys: Keys, cursors: Integers, grouped: Keys) -> None:
    """Group keys by their middle bits. Part p ends up at grouped[cursors[p - 1] : cursors[p]]."""
    mask = np.uint64(len(cursors) - 1)
    for key in keys:
        cursors[key >> _HALF & mask] += 1
    total = 0
    for part in range(len(cursors)):
        cursors[part], total = total, total + cursors[part]
    for key in keys:
        part = key >> _HALF & mask
        grouped[np.uint64(cursors[part])] = key
        cursors[part] += 1


def count_keys(batches: list[Keys], at_least: int, workers: Workers) -> tuple[Keys, Array]:
    """The keys that occur `at_least` so often, and their counts.

    One table for all keys would miss the cache at every step, so they are counted in parts.
    """
    total = sum(map(len, batches))
    parts = min(1 << (total // _KEYS_PER_PART).bit_length(), _MOST_PARTS)

    def partition(keys: Keys) -> tuple[Keys, list[int]]:
        cursors, grouped = np.zeros(parts, np.int64), np.empty_like(keys)
        _partition(keys, cursors, grouped)
        return grouped, [0, *cursors.tolist()]

    def count(part: int) -> tuple[Keys, Array]:
        keys = np.concatenate([keys[cuts[part] : cuts[part + 1]] for keys, cuts in partitioned])
        unique, numbers = distinct(keys)
        counts = np.bincount(numbers)
        common = np.flatnonzero(counts >= at_least)
        return unique[common], counts[common]

    partitioned = workers.map(partition, batches)
    keys, counts = zip(*workers.map(count, range(parts)), strict=True)
    return np.concatenate(keys), np.concatenate(counts)

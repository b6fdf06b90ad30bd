"""How often each row holds each feature, as compressed sparse rows with rising columns."""

from dataclasses import dataclass

import numpy as np

from textsift.arrays import Array, Integers, Keys
from textsift.runtime.bytes import lowest_bit
from textsift.runtime.jit import kernel, signed
from textsift.runtime.scratch import Scratch


@dataclass(frozen=True)
class Counts:
    bounds: Integers
    columns: Integers
    counts: Integers


@kernel
def _count(
    row_bounds: Integers,
    items: Integers,
    spans: Integers,
    features: Integers,
    tally: Array,
    bits: tuple[Keys, Keys, Keys],
    bounds: Integers,
    columns: Integers,
    counts: Integers,
) -> None:
    """Three levels of bits mark the columns in use, so they come out in order with no sort.

    `tally` and `bits` start and end as zeros. Slot 0 takes the features numbered -1.
    """
    fine, middle, coarse = bits
    one, six, low = np.uint64(1), np.uint64(6), np.uint64(63)
    size = np.uint64(0)
    bounds[0] = 0
    for row in range(len(bounds) - 1):
        for position in range(row_bounds[row], row_bounds[row + 1]):
            item = np.uint64(items[np.uint64(position)])
            for at in range(spans[item, 0], spans[item, 1]):
                slot = np.uint64(features[np.uint64(at)] + 1)
                tally[slot] += 1
                word = slot >> six
                fine[word] |= one << (slot & low)
                middle[word >> six] |= one << (word & low)
                coarse[word >> six >> six] |= one << (word >> six & low)
        for top in range(len(coarse)):
            groups, coarse[top] = coarse[top], 0
            while groups:
                group = np.uint64(top) << six | lowest_bit(groups)
                groups &= groups - one
                words, middle[group] = middle[group], 0
                while words:
                    word = group << six | lowest_bit(words)
                    slots = fine[word]
                    slot = word << six | lowest_bit(slots)
                    fine[word] = slots = slots & slots - one
                    words &= words - np.uint64(slots == 0)
                    columns[size], counts[size], tally[slot] = signed(slot) - 1, tally[slot], 0
                    size += np.uint64(slot != 0)
        bounds[row + 1] = size


def count_items(
    row_bounds: Integers,
    items: Integers,
    spans: Integers,
    features: Integers,
    width: int,
    scratch: Scratch,
) -> Counts:
    """Row r has items[row_bounds[r] : row_bounds[r + 1]], and item i features[slice(*spans[i])].

    Features are below `width`, and those numbered -1 are left out.
    """
    room = int((spans[:, 1] - spans[:, 0])[items].sum()) + 1
    bounds = np.empty(len(row_bounds), np.int64)
    columns, counts = (scratch.take(name, room, np.int32) for name in ("columns", "counts"))
    bits = tuple(scratch.zeros(f"bits {n}", (width >> n) + 1, np.uint64) for n in (6, 12, 18))
    tally = scratch.zeros("tally", width + 1, np.int32)
    _count(row_bounds, items, spans, features, tally, bits, bounds, columns, counts)  # type: ignore[arg-type]
    return Counts(bounds, columns[: bounds[-1]].copy(), counts[: bounds[-1]].copy())


def spans_of(bounds: Integers) -> Integers:
    return np.stack([bounds[:-1], bounds[1:]], axis=1)


def count_rows(bounds: Integers, features: Integers, width: int, scratch: Scratch) -> Counts:
    """Row r has features[bounds[r] : bounds[r + 1]]."""
    rows = np.arange(len(bounds) - 1, dtype=np.int32)
    return count_items(np.arange(len(bounds)), rows, spans_of(bounds), features, width, scratch)

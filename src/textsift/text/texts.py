"""Texts in the form that kernels read: one UTF-8 buffer and each text's place in it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

import numpy as np

from textsift import limits
from textsift.arrays import Array, Integers
from textsift.errors import TextsiftError

if TYPE_CHECKING:
    import polars as pl
    import pyarrow as pa

_ARROW_PAYS_OFF_AT = 256
_BYTES_OF_WORK_PER_ROW = 16


@dataclass(frozen=True, slots=True)
class Texts:
    data: Array
    """Read-only bytes. A writable array would be another type to compile the kernels for."""
    starts: Integers
    ends: Integers

    @classmethod
    def from_strings(cls, strings: Sequence[str]) -> Texts:
        """Raises TypeError if an item is not a string."""
        if len(strings) >= _ARROW_PAYS_OFF_AT:
            import pyarrow as pa

            try:
                array = pa.array(strings, pa.large_string())
            except (UnicodeError, pa.ArrowInvalid):  # Half of an emoji, say: handled below.
                pass
            else:
                return cls.from_arrow(array)
        encoded = [str.encode(string, "utf-8", "replace") for string in strings]
        offsets = np.array([0, *accumulate(map(len, encoded))], np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), offsets[:-1], offsets[1:])

    @classmethod
    def from_arrow(cls, array: pa.LargeStringArray) -> Texts:
        """A null is an empty text."""
        if array.null_count:
            array = array.fill_null("")
        _, offset_buffer, data = array.buffers()
        offsets = np.frombuffer(offset_buffer, np.int64, len(array) + 1, 8 * array.offset).copy()
        readable = memoryview(data or b"").toreadonly()
        return cls(np.frombuffer(readable, np.uint8), offsets[:-1], offsets[1:])

    @classmethod
    def from_series(cls, strings: pl.Series) -> Texts:
        import polars as pl

        return cls.from_arrow(strings.to_arrow(compat_level=pl.CompatLevel.oldest()))

    @classmethod
    def joined(cls, parts: Sequence[Texts]) -> Texts:
        data = np.frombuffer(b"".join(part.data.data for part in parts), np.uint8)
        offsets = np.cumsum([0, *(len(part.data) for part in parts)])
        starts = [part.starts + offset for part, offset in zip(parts, offsets, strict=False)]
        ends = [part.ends + offset for part, offset in zip(parts, offsets, strict=False)]
        return cls(data, np.concatenate(starts), np.concatenate(ends))

    def strings(self) -> list[str]:
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        data = self.data.data
        return [str(data[start:end], "utf-8", "replace") for start, end in spans]

    def check_lengths(self) -> None:
        if (
            len(self.data) > limits.TEXT_BYTES
            and len(self)
            and self.lengths.max() > limits.TEXT_BYTES
        ):
            raise TextsiftError(
                f"A text has {self.lengths.max():,} bytes, over the limit of "
                f"{limits.TEXT_BYTES // 10**6} MB. Split it into parts."
            )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | Array) -> Texts:
        return Texts(self.data, self.starts[rows], self.ends[rows])

    @property
    def lengths(self) -> Integers:
        return self.ends - self.starts


def cut(lengths: Integers, pieces: int, smallest: int, largest: int) -> list[slice]:
    """Runs of texts of similar size: `pieces` of them, if their bytes stay within bounds."""
    total = int(lengths.sum()) + _BYTES_OF_WORK_PER_ROW * len(lengths)
    pieces = max(min(pieces, total // smallest), total // largest)
    if pieces < 2:
        return [slice(0, len(lengths))]
    work = np.cumsum(lengths + _BYTES_OF_WORK_PER_ROW)
    cuts = np.searchsorted(work, np.arange(1, pieces) * (total / pieces), side="right")
    return [slice(*run) for run in pairwise(sorted({0, *cuts.tolist(), len(lengths)}))]

"""Word vectors as GloVe, word2vec and fastText write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

import numpy as np
import polars as pl

from textsift.arrays import Floats
from textsift.data.reader import explained
from textsift.data.sources import decompressed, resolve
from textsift.errors import TextsiftError, quoted

_BATCH = 1 << 14
_BLOCK = 1 << 22
_MOST_DIMENSIONS, _LONGEST_LINE = 10_000, 1 << 20
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_OTHER_FORMATS = {
    b"\xba\x16\x4f\x2f": "a fastText model. Give its .vec file",
    b"PK\x03\x04": "an archive. Unpack it and give one file",
    b"\x80\x02": "a pickle. Save it with gensim's save_word2vec_format",
    b"\x80\x04": "a pickle. Save it with gensim's save_word2vec_format",
}


@dataclass(frozen=True)
class Vectors:
    words: list[str]
    """In the file's order, which is usually by falling frequency."""
    values: Floats
    """[words, dimensions]"""


def _trailing_numbers(line: bytes) -> int:
    fields = line.split()[:0:-1]
    return next(
        (at for at, field in enumerate(fields) if not _NUMBER.fullmatch(field)), len(fields)
    )


def _text_batch(name: str, lines: list[bytes], first: int, size: int) -> Vectors:
    """A word is all that comes before the last `size` fields, so it may hold spaces."""
    rows = pl.Series([line.decode(errors="replace") for line in lines]).str.strip_chars_end(
        " \t\r\n"
    )
    filled = (rows != "").arg_true()
    fields = rows.gather(filled).str.replace_all("\t", " ", literal=True).str.split(" ")
    numbers = fields.list.tail(size).cast(pl.List(pl.Float32), strict=False)
    before = (pl.first().list.len().cast(pl.Int64) - size).clip(0)
    words = fields.to_frame().select(pl.first().list.head(before)).to_series()
    # A decimal at the end of a word of several parts is a number too many, not part of the word.
    longer = (words.list.len() > 1) & words.list.last().str.contains(r"^[-+]?\d\.\d+(e[-+]?\d+)?$")
    wrong = (words.list.len() == 0) | longer.fill_null(False)
    if not wrong.any():
        values = numbers.explode().to_numpy().reshape(-1, size)
        wrong = pl.Series(~np.isfinite(values).all(axis=1))
    if wrong.any():
        row = filled[wrong.arg_true()[0]]
        raise TextsiftError(
            f"{name}, line {first + row:,}: expected a word and {size:,} numbers, as on the lines "
            f"before, but found {quoted(rows[row])}. Correct the line, or download the file again."
        )
    return Vectors(words.list.join(" ").to_list(), values)


def _text(
    name: str, lines: Iterator[bytes], first: int, size: int, limit: int
) -> Iterator[Vectors]:
    while limit > 0 and (batch := list(islice(lines, min(limit, _BATCH)))):
        if any(map(bytes.strip, batch)):
            part = _text_batch(name, batch, first, size)
            yield part
            limit -= len(part.words)
        first += len(batch)


def _binary(name: str, start: bytes, file: IO[bytes], size: int, count: int) -> Iterator[Vectors]:
    """Each word is followed by a space, its float32 values, and perhaps a line feed."""
    entry = re.compile(rb"\n?([^ ]{0,2000}) (.{%d})" % (4 * size), re.DOTALL)
    block = start
    done = 0
    while done < count:
        more = file.read(_BLOCK)
        block += more
        found: list[re.Match[bytes]] = []
        at = 0
        while done + len(found) < count and (match := entry.match(block, at)):
            found.append(match)
            at = match.end()
        values = np.frombuffer(b"".join(match[2] for match in found), "<f4").reshape(-1, size)
        cut_short = not more and done + len(found) < count
        if cut_short or not found or not (np.abs(values) < 1e10).all():
            raise TextsiftError(
                f"{name} does not hold {count:,} words of {size:,} numbers, as its "
                "first line says. It is cut short or damaged: download it again."
            )
        yield Vectors([match[1].decode(errors="replace") for match in found], values)
        block, done = block[at:], done + len(found)


def _batches(name: str, file: IO[bytes], limit: int) -> Iterator[Vectors]:
    lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
    first = next(lines, b"").removeprefix(b"\xef\xbb\xbf")
    for magic, what in _OTHER_FORMATS.items():
        if first.startswith(magic):
            raise TextsiftError(f"{name} is {what}.")
    header = re.fullmatch(rb"\s*(\d{1,12})[ \t]+(\d{1,9})\s*", first)
    start = list(islice(lines, 1 if header else 4))
    counts = [_trailing_numbers(line) for line in (first, *start) if line.strip()]
    size = (
        int(header[2]) if header else max(sorted(counts, reverse=True), key=counts.count, default=0)
    )
    if not 0 < size <= _MOST_DIMENSIONS:
        raise TextsiftError(
            f"{name} does not hold word vectors: it starts with "
            f"{quoted(first.decode(errors='replace'))}. "
            "Give a GloVe, word2vec or .vec file."
        )
    if not header:
        return _text(name, chain([first], start, lines), 1, size, limit)
    if start and _trailing_numbers(start[0]) < min(size, 2):
        return _binary(name, start[0], file, size, min(int(header[1]), limit))
    return _text(name, chain(start, lines), 2, size, limit)


def read_vectors(path: str, limit: int) -> Vectors:
    """The first `limit` words. Text or binary, with a header or none, compressed or not."""
    with explained(path):
        source = decompressed(resolve(path)[0])
        with source.open() as file:
            parts = list(_batches(source.name, file, limit))
    if not parts:
        raise TextsiftError(f"{source.name} holds no word vectors.")
    words = [word for part in parts for word in part.words]
    return Vectors(words, np.concatenate([part.values for part in parts], dtype=np.float32))

"""Bytes to text."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

import chardet
import numpy as np
import polars as pl
import pyarrow as pa

from textsift import limits
from textsift.data.sources import Source
from textsift.errors import TextsiftError, quoted

_EXAMINED_BYTES = 1 << 24
BLOCK_BYTES = 1 << 24
# Offered every encoding, chardet takes short Western files for rarer ones.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "ascii", "cp1252"),
    *("cp1251", "cp932", "cp949", "gb18030"),
)


def detect_encoding(content: bytes) -> str:
    result = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    return result["encoding"] or "utf-8"  # Control characters make chardet call text binary.


def codec_named(encoding: str) -> str:
    try:
        b"".decode(encoding), "".encode(encoding)
    except LookupError:
        raise TextsiftError(
            f"There is no encoding {quoted(encoding)}. Give --encoding one such as utf-8 or cp1252."
        ) from None
    name = codecs.lookup(encoding).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def _edges(block: bytes) -> bytes:
    """Check a block's UTF-8, many times faster than decoding does, all but the ends.

    Those may hold part of a character, and are returned for a decoder to check.
    """
    if len(block) < 8:
        return block
    start = next((at for at in range(3) if block[at] >> 6 != 0b10), 3)
    end = len(block) - next((back for back in range(1, 4) if block[-back] >> 6 != 0b10), 4)
    offsets = pa.py_buffer(np.array([start, end], np.int64))
    middle = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(block)])
    pl.Series(middle).cast(pl.String)
    return block[:start] + b" " + block[end:]


def _line_breaks(text: bytes) -> int:
    return text.count(b"\n") + text.count(b"\r") - text.count(b"\r\n")


def too_long(name: str, line: int) -> TextsiftError:
    return TextsiftError(
        f"{name}, line {line:,}: the row is over {limits.TEXT_BYTES // 10**6} MB, which is the "
        "limit. Look for a quote that is never closed, or split the text."
    )


@dataclass(frozen=True)
class TextFile:
    source: Source
    encoding: str

    @classmethod
    def open(cls, source: Source, encoding: str | None) -> "TextFile":
        encoding = encoding or detect_encoding(source.head(_EXAMINED_BYTES))
        return cls(source, codec_named(encoding))

    @property
    def name(self) -> str:
        return self.source.name

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The text as UTF-8, without a byte order mark. A block may end anywhere in a line."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        with self.source.open() as file:
            done = 0
            while True:
                block = file.read(size)
                try:
                    unchecked = _edges(block) if self.encoding == "utf-8" else block
                    text = decoder.decode(unchecked, final=not block)
                except (UnicodeError, pl.exceptions.PolarsError):
                    raise self._undecodable(done + len(block)) from None
                if not block:
                    return
                utf8 = block if self.encoding == "utf-8" else text.encode()
                yield utf8 if done else utf8.removeprefix(codecs.BOM_UTF8)
                done += len(block)

    def _undecodable(self, end: int) -> TextsiftError:
        content = self.source.head(end)
        try:
            content.decode(self.encoding)
        except UnicodeError as error:
            content = content[: getattr(error, "start", 0)]
        before = content.decode(self.encoding, "ignore").encode()
        return TextsiftError(
            f"{self.name}, line {_line_breaks(before) + 1:,}: this is not text in {self.encoding}. "
            "If the file is text, name its encoding, as in --encoding cp1252."
        )

    def sample(self, size: int) -> str:
        return next(self.blocks(size), b"").decode(errors="ignore")

    def lines(self) -> Iterator[list[bytes]]:
        """Lines in batches. Only LF, CRLF and CR end a line, unlike in `str.splitlines`."""
        rest, count = b"", 0
        for block in self.blocks():
            block = rest + block
            # A CR at the very end may yet be followed by LF.
            end = max(block.rfind(b"\n"), block.rfind(b"\r", 0, len(block) - 1)) + 1
            lines, rest = block[:end].splitlines(), block[end:]
            if len(lines[0] if lines else rest) > limits.TEXT_BYTES:
                raise too_long(self.name, count + 1)
            count += len(lines)
            if lines:
                yield lines
        if rest or not count:
            yield rest.splitlines()

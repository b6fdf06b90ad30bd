"""Where bytes come from: files, globs, standard input and URLs, compressed or not."""

import bz2
import errno
import glob
import gzip
import io
import lzma
import os
import re
import string
import sys
import tempfile
import weakref
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import quote, unquote, urlsplit

import pyarrow as pa

from textsift import limits
from textsift.data.destination import no_temporary_room
from textsift.errors import TextsiftError

TABLE_SUFFIXES = {
    ".csv",
    ".tsv",
    ".json",
    ".jsonl",
    ".ndjson",
    ".parquet",
    ".xlsx",
    ".xls",
    ".ods",
}

_BLOCK = 1 << 16
_URL_TIMEOUT = 30
_PART = re.compile(r"part[-._]\d.*\.(csv|tsv|jsonl?|ndjson|parquet)(\.gz|\.bz2|\.xz|\.zst)?")
"""Of a table that is a folder, as Spark, Dask and `predict --cluster` write one."""
_COMPRESSION: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.CompressedInputStream(file, "zstd"),
}
_COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


@dataclass(frozen=True)
class Source:
    name: str
    """What to call it in messages."""
    open: Callable[[], IO[bytes]]
    suffix: str
    path: Path | None = None
    inside: PurePosixPath = field(default_factory=PurePosixPath)
    """The part of an archive that was asked for."""
    row_groups: range | None = None
    """The part of a Parquet file that was."""

    def size(self) -> int:
        """On disk, if it is a file there."""
        return self.path.stat().st_size if self.path else 0

    def head(self, size: int) -> bytes:
        with self.open() as file:
            return file.read(size)


def suffix_of(name: str) -> str:
    path = PurePosixPath(name.lower())
    return path.with_suffix("").suffix if path.suffix in _COMPRESSION_SUFFIXES else path.suffix


def check_expansion(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(limits.EXPANSION * packed, limits.EXPANSION_ALLOWANCE):
        raise TextsiftError(
            f"{name} unpacks to more than {limits.EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it yourself."
        )


class _Unpacking(io.RawIOBase):
    def __init__(self, source: Source, decompress: Callable[[IO[bytes]], Any]) -> None:
        self._name, self._file = source.name, source.open()
        self._stream, self._unpacked = decompress(self._file), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count: int = self._stream.readinto(buffer)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise TextsiftError(f"{self._name} is damaged or cut short: {error}.") from None
        self._unpacked += count
        check_expansion(self._name, self._unpacked, self._file.tell())
        return count

    def close(self) -> None:
        self._file.close()
        super().close()


def decompressed(source: Source) -> Source:
    start = source.head(10)
    for magic, decompress in _COMPRESSION.items():
        if re.match(magic, start):
            return Source(
                source.name,
                lambda: io.BufferedReader(_Unpacking(source, decompress)),  # noqa: B023
                source.suffix,
                inside=source.inside,
            )
    return source


def _spooled(name: str, stream: Any, suffix: str) -> Source:
    """A copy of a stream in a private temporary file, since tables are read more than once."""
    descriptor, path = tempfile.mkstemp(prefix="textsift-")

    def reopen() -> IO[bytes]:
        return open(path, "rb")

    weakref.finalize(reopen, os.unlink, path)
    try:
        with open(descriptor, "wb") as copy:
            # A whole `read` would go on waiting after a signal that came with some bytes.
            while block := stream.read1(_BLOCK):
                copy.write(block)
    except OSError as error:
        raise (no_temporary_room(error) if error.errno == errno.ENOSPC else error) from None
    return Source(name, reopen, suffix)


def _downloaded(url: str) -> Source:
    from http.client import HTTPException, IncompleteRead
    from urllib.request import urlopen

    parts = urlsplit(url)
    # Passwords and signed queries stay out of messages.
    name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
    if "@" in parts.netloc:
        raise TextsiftError(f"{name} has a login in its address. Download the file first.")
    try:
        with urlopen(quote(url, safe=string.punctuation), timeout=_URL_TIMEOUT) as response:
            if response.headers.get_content_type() == "text/html" and not suffix_of(parts.path):
                raise TextsiftError(f"{name} is a web page. Give the address of the file itself.")
            source = _spooled(name, response, suffix_of(unquote(parts.path)))
            if response.length:
                raise IncompleteRead(b"")
            return source
    except IncompleteRead:
        raise TextsiftError(f"The download of {name} was cut short. Try again.") from None
    except (OSError, HTTPException, ValueError) as error:
        cause = getattr(error, "reason", None) or type(error).__name__
        status = f"{error.code} " if hasattr(error, "code") else ""
        raise TextsiftError(f"Cannot download {name}: {status}{cause}.") from None


def local(path: Path, inside: PurePosixPath | None = None) -> Source:
    if not path.is_file() and not path.is_dir():  # A pipe, as in `train <(…)`.
        with path.open("rb") as pipe:
            return _spooled(str(path), pipe, suffix_of(path.name))
    name = str(path / (inside or ""))
    return Source(
        name, lambda: path.open("rb"), suffix_of(path.name), path, inside or PurePosixPath()
    )


def _in_number_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)


def resolve(location: str | os.PathLike[str]) -> list[Source]:
    """Opens nothing that is on disk."""
    location = os.fspath(location)
    if location == "-":
        return [_spooled("Standard input", sys.stdin.buffer, "")]
    if re.match(r"https?://", location, re.IGNORECASE):
        return [_downloaded(location)]
    path = Path(os.path.expanduser(location))
    if location and os.path.isdir(path):
        parts = [name for name in os.listdir(path) if _PART.fullmatch(name)]
        if parts:
            return [local(path / part) for part in sorted(parts, key=_in_number_order)]
    if location and os.path.exists(path):
        return [local(path)]
    if matches := sorted(glob.glob(str(path), recursive=True)):
        return [local(Path(match)) for match in matches]
    for archive in path.parents:
        if os.path.isfile(archive):
            return [local(archive, PurePosixPath(path.relative_to(archive).as_posix()))]
    raise TextsiftError(f"There is no file or folder {location[:200]!r}. Check the path.")

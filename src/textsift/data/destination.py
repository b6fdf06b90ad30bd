"""Writes a file whole or not at all, and never over an input."""

import os
import secrets
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from textsift.errors import TextsiftError

Location = str | os.PathLike[str]


class WriteError(TextsiftError):
    """Made from a path and a cause."""

    def __str__(self) -> str:
        return f"Cannot write {self.args[0]}: {self.args[1]}. Choose another place."


def no_temporary_room(cause: OSError) -> TextsiftError:
    return TextsiftError(
        f"Cannot keep a temporary file in {tempfile.gettempdir()}: {cause.strerror}. Set TMPDIR to "
        "a folder with room."
    )


def _resolved(path: Location) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def _is_stream(path: Location) -> bool:
    """Such as /dev/null or a pipe, which must be written to, not replaced."""
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _temporary_beside(target: Path) -> Path:
    return target.with_name(f".textsift-{secrets.token_hex(6)}.tmp")


def check_destination(path: Location, inputs: Iterable[Location] = ()) -> None:
    """Find out before the long work whether its result can be saved."""
    target = _resolved(path)
    if _is_stream(path):
        return
    if path == "-":
        raise TextsiftError("Only predict writes to standard output. Give -o the name of a file.")
    if os.path.isdir(target) or os.fspath(path).endswith(("/", os.sep)):
        raise WriteError(os.fspath(path), "it is a folder")
    for source in map(_resolved, inputs):
        both_exist = os.path.exists(target) and os.path.exists(source)
        if both_exist and (target.samefile(source) or target.is_relative_to(source)):
            raise WriteError(os.fspath(path), "it is an input, and would be lost")
    if os.path.exists(target) and not os.access(target, os.W_OK):
        raise WriteError(os.fspath(path), "it is read-only")
    try:
        with suppress(FileNotFoundError):
            target.stat()  # Fails for a name that is too long.
        probe = _temporary_beside(target)
        probe.touch(exist_ok=False)
        probe.unlink()
    except FileNotFoundError:
        raise WriteError(os.fspath(path), "its folder does not exist or takes no files") from None
    except OSError as error:
        raise WriteError(os.fspath(path), error.strerror) from None


@contextmanager
def replacing(path: Location, durable: bool = True) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` once the block ends without an error."""
    check_destination(path)
    target = _resolved(path)
    temporary = _temporary_beside(target)
    try:
        if _is_stream(path):
            with open(path, "wb") as stream:
                yield stream
            return
        with temporary.open("xb") as file:
            if target.exists():
                temporary.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            if durable:
                os.fsync(file.fileno())
        temporary.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise WriteError(os.fspath(path), error.strerror or str(error)) from None
    finally:
        with suppress(OSError):
            temporary.unlink()

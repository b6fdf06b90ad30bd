"""The folder that holds shuffled rows and copies of a model while it is trained."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from textsift.data.destination import WriteError
from textsift.errors import TextsiftError
from textsift.runtime.workers import Workers
from textsift.streaming.executors import Executor, once


def _unusable(parent: object, cause: str | None) -> TextsiftError:
    return TextsiftError(
        f"Cannot keep shuffled rows in {parent}: {cause}. Give --scratch a folder with room for "
        "the data unpacked, which on a cluster all the workers share."
    )


def _make(parent: Path, _: Workers) -> Path:
    try:
        return Path(tempfile.mkdtemp(prefix=".textsift-", dir=parent))
    except OSError as error:
        raise _unusable(parent, error.strerror) from None


def _remove(folder: Path, _: Workers) -> None:
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder(parent: Path, executor: Executor) -> Iterator[Path]:
    """Only its owner can read it, and it is removed afterwards."""
    folder = once(executor, "Starting", partial(_make, parent))
    try:
        yield folder
    except WriteError as error:
        if not error.args[0].startswith(str(folder)):
            raise
        raise _unusable(parent, error.args[1]) from None
    except OSError as error:
        raise _unusable(parent, error.strerror or str(error)) from None
    finally:
        seen_here = os.path.isdir(folder)
        shutil.rmtree(folder, ignore_errors=True)
        if executor.remote and (not seen_here or os.path.isdir(folder)):
            with suppress(TextsiftError):
                once(executor, "Tidying up", partial(_remove, folder))

"""How the program starts and ends. It imports the rest only once it can be interrupted."""

import atexit
import gc
import io
import os
import sys
from typing import NoReturn

from textsift.cli.signals import ending_on_signals

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At Python's 700, searching the libraries for garbage takes much of a short run."""


def _fail(message: object) -> NoReturn:
    from textsift.views.terminal import escaped

    print(f"Error: {escaped(message)}", file=sys.stderr)
    sys.exit(2)


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _run() -> None:
    from textsift.cli.app import app
    from textsift.cli.feedback import show_only_notices
    from textsift.errors import TextsiftError

    show_only_notices()
    try:
        try:
            app(prog_name="textsift")
        finally:
            sys.stdout.flush()
    except TextsiftError as error:
        _fail(error)
    except MemoryError:
        _fail("There is not enough memory. Use fewer rows or labels, or fewer --threads.")
    except OSError as error:
        # Python would try the failed output again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            _fail(f"Cannot write {error.filename or 'the output'}: {error.strerror or error}.")


def main() -> None:
    with ending_on_signals():
        _prepare_streams()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)  # Or Python's last search takes a quarter of a second.
        _run()

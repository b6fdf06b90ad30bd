"""The program: its commands, and how it ends."""

import io
import logging
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from textsift.cli.collect import collect
from textsift.cli.evaluate import compare, evaluate, shares
from textsift.cli.explain import explain
from textsift.cli.feedback import Notices
from textsift.cli.inspect import audit, explore
from textsift.cli.predict import predict
from textsift.cli.serve import serve
from textsift.cli.train import train
from textsift.cli.tune import tune
from textsift.errors import TextsiftError
from textsift.version import __version__
from textsift.views.terminal import escaped

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
_USUAL = (train, predict, evaluate, explain, explore)
for command in (*_USUAL, tune, audit, compare, shares, serve, collect):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"textsift {__version__}")
        raise typer.Exit


@app.callback()
def _program(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """From a file of labelled text to a calibrated model, in seconds."""


def _fail(message: object) -> NoReturn:
    print(f"Error: {escaped(message)}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.getLogger("textsift").handlers = [Notices()]
    # As an exception, termination removes half-written files on its way out.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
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
            _fail(error)

"""The commands, as one Typer application."""

from typing import Annotated

import typer

from textsift.cli.collect import collect
from textsift.cli.evaluate import compare, evaluate, shares
from textsift.cli.explain import explain
from textsift.cli.inspect import audit, explore
from textsift.cli.predict import predict
from textsift.cli.serve import serve
from textsift.cli.train import train
from textsift.cli.tune import tune
from textsift.version import __version__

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

"""The entry point: gathers the commands, and turns our errors into one line each."""

import atexit
import gc
import importlib
import logging
import os
import pkgutil
import sys
from types import ModuleType
from typing import Annotated

import typer

from driftward.cli import backtests, commands
from driftward.errors import DriftwardError
from driftward.printable import printable


def _gather(package: ModuleType, summary: str) -> typer.Typer:
    group = typer.Typer(
        help=summary,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,  # They would print local variables, which hold readings.
    )
    for module in pkgutil.iter_modules(package.__path__):
        group.add_typer(importlib.import_module(f"{package.__name__}.{module.name}").app)
    return group


app = _gather(commands, "A streaming drift monitor for medical AI and wearable fleets.")
app.add_typer(_gather(backtests, "Measure a monitor on known faults."), name="backtest")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"driftward {version('driftward')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    logging.basicConfig(format="%(message)s")


def main() -> None:
    # Our matrices are small: more BLAS threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # Imports make many objects and no garbage.
    atexit.register(gc.freeze)  # This spares a last collection over all of them.
    try:
        app()
    except DriftwardError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_code)

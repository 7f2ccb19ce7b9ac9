"""Gathers the commands and turns our errors into one line."""

import atexit
import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from tablereason.cli import commands
from tablereason.errors import TableReasonError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, keys among them
    rich_markup_mode=None,
)


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(version("tablereason"))
        raise typer.Exit


_VERSION = typer.Option("--version", help="Print the version.", callback=_show_version)


@app.callback()
def _describe(version: Annotated[bool, _VERSION] = False) -> None:
    """Answer questions about tables, and show the cells behind each answer."""


for _module in pkgutil.iter_modules(commands.__path__):
    _command = import_module(f"{commands.__name__}.{_module.name}").command
    if isinstance(_command, typer.Typer):
        app.add_typer(_command, name=_module.name)
    else:
        app.command(_module.name)(_command)


def main() -> None:
    # Collecting less often, and not at exit, saves a quarter of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except TableReasonError as error:
        typer.echo(f"error: {' '.join(str(error).split())}", err=True)
        sys.exit(1)

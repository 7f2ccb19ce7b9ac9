"""`tablereason serve`."""

import shlex
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    model: Annotated[str, typer.Argument(help="A hub id or a folder.")],
    vllm_arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[-- VLLM_ARGUMENTS]", help="Passed on to vLLM.")
    ] = None,
    adapter: Annotated[Path | None, typer.Option(help="A folder with a LoRA adapter.")] = None,
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    vllm: Annotated[
        Path | None, typer.Option(help="The vllm program, if it is in another environment.")
    ] = None,
    timeout: Annotated[float, typer.Option(help="Seconds to wait until it is ready.")] = 1800,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only print the command.")] = False,
) -> None:
    """Start vLLM on loopback. Prints the options that reach it, once it is ready."""
    from tablereason.models import serving

    server = serving.plan_server(model, adapter, port, vllm_arguments or (), vllm)
    if dry_run:
        variables = [f"{name}={value}" for name, value in serving.ENVIRONMENT.items()]
        typer.echo(shlex.join([*variables, *server.command]))
        return
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that vLLM is stopped too
    with server.running(timeout) as process:
        typer.echo(shlex.join(["--model", f"vllm:{server.name}", "--base-url", server.url]))
        if status := process.wait():
            raise serving.ended(status)

"""`tablereason run`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tablereason.cli import options
from tablereason.defaults import DEFAULT_TIMEOUT, DEFAULT_TOP_PAGES
from tablereason.errors import SetupError
from tablereason.strategies import DEFAULT_STRATEGY

if TYPE_CHECKING:
    from tablereason.answer import Usage
    from tablereason.evaluation.runner import Progress

_SECONDS_BETWEEN_LOG_LINES = 30


def command(
    dataset: Annotated[Path, typer.Argument(help="A benchmark's file or folder, or your own.")],
    out: Annotated[Path | None, typer.Option(help="The run's folder.")] = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    strategy: options.Strategy = DEFAULT_STRATEGY,
    option: options.StrategyOptions = None,
    tasks: Annotated[str, typer.Option(help="Only these tasks, such as TQA,TSD.")] = "",
    datasets: Annotated[str, typer.Option(help="Only these datasets, such as WTQ,HiTab.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help="Only the first so many.")] = None,
    seed: Annotated[int | None, typer.Option(help="Makes --limit a random sample.")] = None,
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="Questions in flight: 8, or 1 for local models.")
    ] = None,
    top_pages: options.TopPages = DEFAULT_TOP_PAGES,
    gold_pages: Annotated[
        bool, typer.Option("--gold-pages", help="Give the evidence pages, and do not search.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Count items and estimate the cost; send nothing.")
    ] = False,
    batch: Annotated[
        bool, typer.Option("--batch", help="Write pending calls as Batch API files.")
    ] = False,
    batch_results: Annotated[
        list[Path] | None,
        typer.Option(help="Take in a result file, then write the next round; may be repeated."),
    ] = None,
    ray_workers: Annotated[
        int | None, typer.Option(min=1, help="Run on Ray, with this many workers.")
    ] = None,
    prompts: options.Prompts = None,
    timeout: options.Timeout = DEFAULT_TIMEOUT,
    max_tokens: options.MaxTokens = None,
    small_model: options.SmallModel = None,
    ocr: options.Ocr = "rapidocr",
    password: options.Password = None,
    encoding: options.Encoding = None,
    no_cache: options.NoCache = False,
) -> None:
    """Answer a benchmark's questions. The same command resumes, and retries failed items."""
    from tablereason import evaluation

    arguments: dict[str, Any] = {
        "tasks": tasks.replace(",", " ").split(),
        "datasets": [name.strip() for name in datasets.split(",") if name.strip()],
        "limit": limit,
        "seed": seed,
        "gold_pages": gold_pages,
        "model": model,
        "base_url": base_url,
        "strategy": strategy,
        "options": options.parse_options(option),
        "prompts": prompts and prompts.absolute(),
        "cache": not no_cache,
        "timeout": timeout,
        "max_tokens": max_tokens,
        "top_pages": top_pages,
        "small_model": small_model,
        "ocr": ocr,
        "password": password,
        "encoding": encoding,
    }
    if dry_run:
        found = evaluation.estimate(dataset, out, **arguments)
        counts = ", ".join(f"{name} {count:,}" for name, count in sorted(found.datasets.items()))
        typer.echo(f"{found.items:,} items, {found.pending:,} to do: {counts or 'none'}")
        if found.unusable:
            typer.echo(f"{found.unusable:,} have a faulty record or a missing file")
        typer.echo(f"About {_spent(found.usage)}")
        return
    if not out:
        raise SetupError("Say where the results go: --out DIR.")
    with _saying_how_to_resume(out), _progress_display() as show:
        progress = evaluation.run(
            dataset,
            out,
            concurrency=concurrency,
            batch=batch,
            batch_results=batch_results or (),
            ray_workers=ray_workers,
            on_progress=show,
            **arguments,
        )
    _sum_up(progress, out)


def _sum_up(progress: "Progress", out: Path) -> None:
    for note in progress.notes:
        typer.echo(note, err=True)
    if progress.batch_files:
        waiting = progress.items - progress.done
        advice = "Submit these files, then repeat the command with --batch-results FILE."
        typer.echo(f"{waiting:,} of {progress.items:,} items are waiting. {advice}", err=True)
        typer.echo("\n".join(map(str, progress.batch_files)))
        return
    answered, first = progress.done - progress.failed, " ".join(str(progress.first_error).split())
    if not answered:
        raise SetupError(f"No item was answered. The first failure: {first}")
    if progress.failed:
        typer.echo(f"{progress.failed:,} failed; a new run retries them. First: {first}", err=True)
    summary = f"{answered:,} of {progress.items:,} items are answered in {out}"
    typer.echo(f"{summary}; this command used {_spent(progress.usage)}.", err=True)


def _spent(usage: "Usage") -> str:
    return f"{usage.calls:,} calls, {usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"


@contextmanager
def _saying_how_to_resume(out: Path) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo(f"Stopped. Finished items are in {out}; the same command resumes.", err=True)
        raise


@contextmanager
def _progress_display() -> Iterator[Callable[["Progress"], None]]:
    """A line that is rewritten on a terminal, and now and then a new one in a log."""
    from datetime import timedelta

    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console, started, logged = Console(stderr=True), 0.0, 0.0

    def show(progress: "Progress") -> None:
        nonlocal started, logged
        started, now = started or monotonic(), monotonic()
        line = f"{progress.done:,}/{progress.items:,} done, {progress.failed:,} failed"
        if progress.done > progress.earlier:
            rate = (progress.done - progress.earlier) / max(now - started, 0.001)
            left = timedelta(seconds=round((progress.items - progress.done) / rate))
            line += f" | {rate:.2f} items/s | {_spent(progress.usage)} | {left} left"
        if console.is_terminal:
            live.update(Text(line))
        elif progress.done > progress.earlier and now - logged >= _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            typer.echo(line, err=True)

    with Live(console=console, transient=True, redirect_stdout=False) as live:
        yield show

"""`tablereason ask`."""

from pathlib import Path
from typing import Annotated

import typer

from tablereason.cli import options
from tablereason.strategies import DEFAULT_STRATEGY


def command(
    file: Annotated[Path, typer.Argument(help="An image, a PDF or a spreadsheet.")],
    question: str,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    strategy: options.Strategy = DEFAULT_STRATEGY,
    option: options.StrategyOptions = None,
    label: Annotated[
        list[str] | None, typer.Option(help="An allowed answer; repeat it for each.")
    ] = None,
    free_text: Annotated[bool, typer.Option("--free-text", help="Answer in sentences.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole Answer.")] = False,
    prompts: options.Prompts = None,
    timeout: options.Timeout = 300,
    max_tokens: options.MaxTokens = None,
    small_model: options.SmallModel = None,
    no_cache: options.NoCache = False,
) -> None:
    """Answer a question about a file's tables."""
    from rich.console import Console

    from tablereason.answer import Answer
    from tablereason.cli import display
    from tablereason.reasoner import TableReasoner

    reasoner = TableReasoner(
        model,
        strategy,
        options=options.parse_options(option),
        base_url=base_url,
        prompts=prompts,
        cache=not no_cache,
        timeout=timeout,
        max_tokens=max_tokens,
        small_model=small_model,
    )
    shape = "text" if free_text else "values"
    progress = Console(stderr=True)
    request = {"source": file, "question": question, "labels": label, "shape": shape}
    for event in reasoner.stream(request):
        if isinstance(event, Answer):
            answer = event
        else:
            display.show_step(progress, event)
    display.show_notes(progress, answer)
    if as_json:
        typer.echo(answer.model_dump_json())
    else:
        display.show_answer(Console(), answer)

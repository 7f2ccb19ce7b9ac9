"""`tablereason ask`."""

from pathlib import Path
from typing import Annotated

import typer

from tablereason.cli import options
from tablereason.defaults import DEFAULT_TIMEOUT, DEFAULT_TOP_PAGES
from tablereason.errors import InputError
from tablereason.strategies import DEFAULT_STRATEGY

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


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
    pages: Annotated[str | None, typer.Option(help="Use these pages, such as 2-5,7.")] = None,
    top_pages: options.TopPages = DEFAULT_TOP_PAGES,
    as_json: Annotated[bool, typer.Option("--json", help="Print the whole Answer.")] = False,
    highlight: Annotated[
        Path | None, typer.Option(help="Write the source with the evidence marked, as a picture.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Write the answer and that picture as an HTML page.")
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
    """Answer a question about a file's tables."""
    _check_outputs(file, highlight, report)  # before a call is paid for

    from rich.console import Console

    import tablereason
    from tablereason.cli import display

    reasoner = tablereason.TableReasoner(
        model,
        strategy,
        options=options.parse_options(option),
        base_url=base_url,
        prompts=prompts,
        cache=not no_cache,
        timeout=timeout,
        max_tokens=max_tokens,
        top_pages=top_pages,
        small_model=small_model,
        ocr=ocr,
        password=password,
        encoding=encoding,
    )
    shape = "text" if free_text else "values"
    request = {"question": question, "labels": label, "shape": shape, "pages": pages}
    progress = Console(stderr=True)
    for event in reasoner.stream({"source": file, **request}):
        if isinstance(event, tablereason.Answer):
            answer = event
        else:
            display.show_step(progress, event)
    display.show_notes(progress, answer)
    if as_json:
        typer.echo(answer.model_dump_json())
    else:
        display.show_answer(Console(), answer)
    try:
        if highlight:
            tablereason.highlight(reasoner.open(file), answer).save(highlight)
        if report:
            page = tablereason.report(reasoner.open(file), question, answer)
            report.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write the output ({error}). Choose another place.") from None


def _check_outputs(source: Path, highlight: Path | None, report: Path | None) -> None:
    if highlight and highlight.suffix.lower() not in _PICTURE_SUFFIXES:
        raise InputError(f"--highlight writes a picture. Name it like {highlight.stem}.png.")
    for path in filter(None, (highlight, report)):
        if not path.parent.is_dir() or path.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        if path.exists() and source.exists() and path.samefile(source):
            raise InputError(f"{path} is the source, which would be lost. Choose another name.")

"""`tablereason attention`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tablereason.cli import options


def command(
    source: Annotated[Path, typer.Argument(help="A file, or without a question a dataset.")],
    question: Annotated[str | None, typer.Argument()] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new folder for the heat maps and the figures.")
    ] = None,
    model: Annotated[str | None, typer.Option(help="An embedded model: local:NAME.")] = None,
    page: Annotated[int | None, typer.Option(min=1, help="By default the best one.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="The most items of a dataset.")] = None,
    seed: Annotated[int | None, typer.Option(help="Makes --limit a random sample.")] = None,
    latex_writer: Annotated[
        Literal["code", "model"], typer.Option(help="Who writes the page as LaTeX.")
    ] = "code",
    as_json: Annotated[bool, typer.Option("--json", help="Print every page and layer.")] = False,
    ocr: options.Ocr = "rapidocr",
    password: options.Password = None,
    encoding: options.Encoding = None,
    no_cache: options.NoCache = False,
) -> None:
    """Show where an embedded model looks: with the image alone, with raw text, with LaTeX."""
    from tablereason.attention import analyse
    from tablereason.attention.measures import REGIONS
    from tablereason.cli.columns import print_columns

    analysis = analyse(
        source,
        question,
        out=out,
        model=model,
        page=page,
        limit=limit,
        seed=seed,
        latex_writer=latex_writer,
        cache=not no_cache,
        ocr=ocr,
        password=password,
        encoding=encoding,
    )
    notes = [note for studied in analysis.pages for note in studied.notes]
    for note in [*notes, *(f"Skipped: {reason}" for reason in analysis.skipped)]:
        typer.echo(note, err=True)
    if as_json:
        typer.echo(analysis.model_dump_json())
        return
    names = ("image", *REGIONS, "spread")
    rows = [["input", "on image", *names[1:], "reply" if question else ""]]
    for name, measures in analysis.averages.items():
        reply = analysis.pages[0].replies[name] if question else ""
        rows.append([name, *(f"{getattr(measures, field):.1%}" for field in names), reply])
    rows.append(["if even", "", *(f"{analysis.tokens[r]:.1%}" for r in REGIONS), "100.0%", ""])
    print_columns(rows, text_columns={0, 6})

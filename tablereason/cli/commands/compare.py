"""`tablereason compare`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Runs; the first is the baseline.")
    ],
    report: Annotated[Path | None, typer.Option(help="Also write this HTML file.")] = None,
    report_items: Annotated[
        int, typer.Option(min=0, help="How many wrong items the report holds at most.")
    ] = 500,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with values up to 1.")
    ] = False,
) -> None:
    """Set runs side by side: score, significance and cost per item."""
    from tablereason.cli.columns import print_columns
    from tablereason.evaluation.comparison import AlignedRuns
    from tablereason.reports.comparison import table_rows

    runs = AlignedRuns(folders)
    comparison = runs.comparison
    for note in comparison.notes:
        typer.echo(note, err=True)
    if as_json:
        typer.echo(comparison.model_dump_json())
    else:
        print_columns(table_rows(comparison.model_dump()), text_columns={0, 1, 4})
    if report:
        from tablereason.evaluation.review import write_report

        write_report(runs, report, report_items)

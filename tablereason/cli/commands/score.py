"""`tablereason score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tablereason.cli import options

if TYPE_CHECKING:
    from tablereason.evaluation.scoring import Metric


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print JSON, with values up to 1.")
    ] = False,
    judge: Annotated[str | None, typer.Option(help="A model to judge the answers.")] = None,
    judge_scale: Annotated[str, typer.Option(help="binary, or graded from 0 to 1.")] = "binary",
    base_url: options.BaseUrl = None,
    concurrency: Annotated[int, typer.Option(min=1, help="The judge's calls in flight.")] = 8,
    no_cache: options.NoCache = False,
) -> None:
    """Score a run with its benchmark's metrics."""
    from tablereason import evaluation
    from tablereason.cli.columns import print_columns

    notes = []
    if judge:
        notes = evaluation.judge(
            folder,
            judge,
            judge_scale,
            base_url=base_url,
            concurrency=concurrency,
            cache=not no_cache,
        )
    score = evaluation.score(folder)
    for note in (*notes, *score.notes):
        typer.echo(note, err=True)
    if as_json:
        typer.echo(score.model_dump_json())
        return
    rows = [["Dataset", "Items", "Wrong", "Errors", "Metric", "Value", "95% interval", "n"]]
    for name, dataset in score.datasets.items():
        counts = [name, str(dataset.items), str(dataset.wrong), str(dataset.errors)]
        for figure in _figures(dataset.metrics) or [["no gold", "", "", ""]]:
            rows.append(counts + figure)
            counts = [""] * len(counts)
    print_columns(rows, text_columns={0, 4})
    if score.by_support:
        typer.echo()
        heading = ["Support", "Accuracy", "95% interval", "n"]
        print_columns([heading, *_figures(score.by_support)], text_columns={0})


def _figures(metrics: dict[str, "Metric"]) -> list[list[str]]:
    return [
        [name, f"{m.value * 100:.1f}", f"{m.low * 100:.1f}-{m.high * 100:.1f}", str(m.n)]
        for name, m in metrics.items()
    ]

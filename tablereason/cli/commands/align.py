"""`tablereason align`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from tablereason.align.recipes import RECIPES
from tablereason.align.settings import Settings
from tablereason.cli.options import Encoding, parse_options
from tablereason.errors import MissingExtraError

command = typer.Typer(no_args_is_help=True, help="Adapt a model to your tables.")

Out = Annotated[Path, typer.Option(help="A new or empty folder.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Equal seeds give equal results.")]
_TRAINING_PACKAGES = ("torch", "transformers", "llguidance", "peft", "accelerate")


def _require_extra() -> None:
    if not all(map(find_spec, _TRAINING_PACKAGES)):
        raise MissingExtraError.of("`tablereason align`", "train")


@command.command()
def data(
    tables: Annotated[
        Path, typer.Argument(help="An MMTab folder, or one of CSV, XLSX, HTML or Markdown files.")
    ],
    out: Out,
    seed: Seed = 0,
    validation_share: Annotated[
        float, typer.Option(min=0, max=0.9, help="The share of tables that is held out.")
    ] = 0.05,
    font: Annotated[
        list[Path] | None, typer.Option(help="A further font file to draw with; may be repeated.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Take a random choice of this many files or images.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="By default one for each core.")
    ] = None,
    encoding: Encoding = None,
) -> None:
    """Build training data from tables."""
    from tablereason.align.data.build import build_data
    from tablereason.align.sharegpt import TRAIN, VALIDATION

    summary = build_data(
        tables,
        out,
        seed=seed,
        validation_share=validation_share,
        fonts=font or (),
        limit=limit,
        workers=workers,
        encoding=encoding,
    )
    rows = [("", TRAIN, VALIDATION), ("tables", summary.tables[TRAIN], summary.tables[VALIDATION])]
    for kind in dict.fromkeys(kind for _, kind in summary.samples):
        rows.append((kind, summary.samples[TRAIN, kind], summary.samples[VALIDATION, kind]))
    for row in rows:
        typer.echo("{:<16}{:>9}{:>12}".format(*row))
    typer.echo(f"Wrote {out}; skipped {summary.skipped}.")


@command.command()
def train(
    data: Annotated[Path, typer.Option(help="A folder from `align data`.")],
    model: Annotated[str, typer.Option(help="The hub id or folder of an image-text model.")],
    out: Annotated[Path, typer.Option(help="A new folder, or that of a run to resume.")],
    recipe: Annotated[str, typer.Option(help=f"One of {', '.join(RECIPES)}.")] = "disco",
    option: Annotated[
        list[str] | None, typer.Option(help="An option of the recipe as NAME=VALUE.")
    ] = None,
    max_steps: Annotated[
        int | None, typer.Option(min=1, help="The steps of each stage, in place of --epochs.")
    ] = None,
    epochs: Annotated[int, typer.Option(min=1)] = Settings.epochs,
    batch_size: Annotated[
        int | None, typer.Option(min=1, help="Over all devices; by default the paper's.")
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-12, help="Of the first stage; by default the paper's.")
    ] = None,
    rank: Annotated[int, typer.Option(min=1, help="Of LoRA.")] = Settings.rank,
    alpha: Annotated[int, typer.Option(min=1, help="Of LoRA.")] = Settings.alpha,
    image_size: Annotated[
        int | None, typer.Option(min=64, help="The longest edge of a picture, in pixels.")
    ] = None,
    max_length: Annotated[
        int, typer.Option(min=1, help="Samples with more tokens are skipped and counted.")
    ] = Settings.max_length,
    validation_samples: Annotated[
        int, typer.Option(min=0, help="The most samples that one validation takes.")
    ] = Settings.validation_samples,
    checkpoint_steps: Annotated[
        int, typer.Option(min=1, help="Steps from one checkpoint and validation to the next.")
    ] = Settings.checkpoint_steps,
    recompute: Annotated[
        bool | None, typer.Option(help="Save memory by recomputing activations; on for GPUs.")
    ] = None,
    seed: Seed = Settings.seed,
) -> None:
    """Train a model on that data. Repeat the command to resume it."""
    _require_extra()
    from tablereason.align import training

    training.train(
        recipe,
        data,
        model,
        out,
        parse_options(option),
        max_steps=max_steps,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        rank=rank,
        alpha=alpha,
        image_size=image_size,
        max_length=max_length,
        validation_samples=validation_samples,
        checkpoint_steps=checkpoint_steps,
        recompute=recompute,
        seed=seed,
    )
    typer.echo(f"Wrote {out}. Use it with --model local:{out}")


@command.command()
def merge(
    adapter: Annotated[Path, typer.Argument(help="A folder from `align train`.")], out: Out
) -> None:
    """Join an adapter and its base model into a standalone model."""
    _require_extra()
    from tablereason.align import merging

    merging.merge(adapter, out)
    typer.echo(f"Wrote {out}. Use it with --model local:{out}")

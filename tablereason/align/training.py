"""`align train`: runs a recipe's stages and saves the result."""

import shutil
from collections.abc import Mapping
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from random import Random
from typing import Any

import torch
import transformers
from accelerate import PartialState
from safetensors.torch import save_model
from tqdm import tqdm

from tablereason.align import parts, resuming
from tablereason.align.encoding import Encoder
from tablereason.align.features import feature_cache, reusing_features
from tablereason.align.recipe import Recipe, Stage
from tablereason.align.recipes import find_recipe
from tablereason.align.settings import Settings
from tablereason.align.sharegpt import TRAIN, VALIDATION, Sample, list_samples
from tablereason.align.trainer import StageTrainer, note
from tablereason.errors import InputError, SetupError
from tablereason.models.images import ImageLimits
from tablereason.models.local import loading, trained
from tablereason.models.local.engine import Engine
from tablereason.models.names import connect


def train(
    recipe: str,
    data: str | PathLike[str],
    model: str,
    out: str | PathLike[str],
    options: Mapping[str, Any] | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Gives what it writes to tablereason_recipe.json. The same call again resumes a killed one.

    `options` are the recipe's own; `settings` are the fields of `Settings`.
    """
    plan, chosen = find_recipe(recipe, options or {}), Settings(**settings)
    data, out, base = Path(data), Path(out), _base_name(model)
    for stage in plan.stages:
        if not any(list_samples(data, TRAIN, stage.kinds)):
            raise InputError(f"{data} has no {' or '.join(stage.kinds)} samples. Add tables.")
    run = {"recipe": recipe, "options": dict(options or {}), "base_model": base}
    run |= {"settings": asdict(chosen), "data": resuming.data_digests(data)}
    resuming.check_resumable(out, run)

    process = PartialState(cpu=not torch.accelerator.is_available())
    transformers.set_seed(chosen.seed)
    network, processor = loading.load_model(base)
    dtype = network.dtype
    limits = ImageLimits(chosen.image_size or connect(f"local:{base}").image_limits.long_edge)
    processor_options = loading.limit_tiles(processor, limits.long_edge)
    if plan.wrapper:
        loading.add_wrapper(network, plan.wrapper, plan.wrapper_options)
    adapter = parts.add_lora(network, plan, chosen.rank, chosen.alpha) if plan.lora else None
    encoder = Encoder(Engine(network, processor), limits, plan.reads_table_text)

    process.wait_for_everyone()  # all have checked the folder before one changes it
    checkpoints = out / trained.CHECKPOINTS
    if process.is_main_process:
        resuming.begin(checkpoints, run)
    stages = [_run_stage(encoder, plan, stage, chosen, data, checkpoints) for stage in plan.stages]
    record = {
        **run,
        "image_size": limits.long_edge,
        "processor_options": processor_options,
        "wrapper": plan.wrapper,
        "wrapper_options": plan.wrapper_options,
        "reads_table_text": plan.reads_table_text,
        "needs_embedded": f"{recipe} adds a module that vLLM cannot run" if plan.wrapper else "",
        "stages": stages,
    }
    process.wait_for_everyone()
    if process.is_main_process:
        if plan.wrapper:
            save_model(network.wrapper, str(out / trained.WRAPPER_FILE))
            del network.wrapper
        if adapter:
            adapter.save_pretrained(out, save_embedding_layers=False)
        elif plan.trained_whole:
            network.to(dtype).save_pretrained(out)
            processor.save_pretrained(out)
        trained.write_recipe(out, record)
        shutil.rmtree(checkpoints)
    process.wait_for_everyone()
    return record


def _run_stage(
    encoder: Encoder, recipe: Recipe, stage: Stage, settings: Settings, data: Path, folder: Path
) -> dict[str, Any]:
    # Later stages keep their proportion: at the first one's rate they could undo its work.
    share = stage.learning_rate / recipe.stages[0].learning_rate
    rate = share * settings.learning_rate if settings.learning_rate else stage.learning_rate
    stage = replace(stage, batch_size=settings.batch_size or stage.batch_size, learning_rate=rate)
    limit = min(settings.max_length, encoder.engine.context_tokens)

    def fitting(split: str, wanted: int | None) -> tuple[list[Sample], int]:
        """A seeded choice of samples that are short enough, and how many others were met."""
        candidates = list(list_samples(data, split, stage.kinds))
        Random(settings.seed).shuffle(candidates)
        kept: list[Sample] = []
        skipped = 0
        for sample in tqdm(candidates, "measuring samples", leave=False, disable=None):
            if len(kept) == wanted:
                break
            if encoder.length(sample) <= limit:
                kept.append(sample)
            else:
                skipped += 1
        return kept, skipped

    training, skipped = fitting(TRAIN, settings.max_steps and settings.max_steps * stage.batch_size)
    if not training:
        raise InputError(
            f"All {skipped} samples are longer than {limit} tokens. "
            "Raise --max-length or lower --image-size."
        )
    validation, skipped_validation = fitting(VALIDATION, settings.validation_samples)
    note(
        f"{stage.name}: {len(training)} training and {len(validation)} validation samples; "
        f"skipped {skipped} and {skipped_validation} that are longer than {limit} tokens",
        PartialState(),
    )
    model = encoder.engine.model
    parts.choose_trainable(model, recipe, stage)
    with reusing_features(model, feature_cache()):
        log = StageTrainer(
            encoder, stage, settings, training, validation, folder / stage.name
        ).run()
    return {
        "name": stage.name,
        "batch_size": stage.batch_size,
        "learning_rate": stage.learning_rate,
        "samples": {TRAIN: len(training), VALIDATION: len(validation)},
        "too_long": {TRAIN: skipped, VALIDATION: skipped_validation},
        "losses": _losses(log),
    }


def _losses(log: list[dict[str, float]]) -> dict[str, dict[str, float]]:
    """By step: the training loss, and the validation loss of each kind of sample."""
    losses: dict[str, dict[str, float]] = {}
    for entry in log:
        for name, value in entry.items():
            if name == "loss" or (name.startswith("eval_") and name.endswith("_loss")):
                kind = name.removeprefix("eval_").removesuffix("_loss").replace("loss", TRAIN)
                losses.setdefault(str(entry["step"]), {})[kind] = value
    return losses


def _base_name(model: str) -> str:
    name = model.removeprefix("local:")
    folder = Path(name)
    if (folder / trained.ADAPTER_FILE).exists() or (folder / trained.WRAPPER_FILE).exists():
        raise SetupError(f"{name} is not a whole model. Run `tablereason align merge` on it first.")
    return str(folder.resolve()) if folder.is_dir() else name

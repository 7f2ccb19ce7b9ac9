"""Finds the parts of any image-text model, and chooses which of them learn."""

from collections.abc import Iterable
from typing import Any

import peft
import torch

from tablereason.align.recipe import Part, Recipe, Stage
from tablereason.errors import SetupError


def part_modules(model: Any) -> dict[Part, list[str]]:
    """Each part's modules by name."""
    names = {module: name for name, module in model.named_modules()}
    tower, decoder = model.get_encoder("image"), model.get_decoder()
    if tower is model or decoder is model:
        raise SetupError(
            f"Cannot tell the vision tower of {type(model).__name__} from its language model. "
            "Choose another model."
        )
    # Qwen keeps its connectors inside the tower.
    mergers = [module for name, module in tower.named_children() if "merger" in name]
    between = [
        module
        for name, module in model.base_model.named_children()
        if module not in (tower, decoder) and "audio" not in name
    ]
    connectors = [
        item
        for module in mergers + between
        for item in (module if isinstance(module, torch.nn.ModuleList) else [module])
    ]
    return {
        "vision": [names[module] for module in tower.children() if module not in mergers],
        "connector": [names[module] for module in connectors],
        "language": [names[decoder]],
        "wrapper": ["wrapper"],
    }


def add_lora(model: Any, recipe: Recipe, rank: int, alpha: int) -> peft.PeftModel:
    """Changes the model in place. Parts that are trained whole go into the same adapter."""
    parts = part_modules(model)
    adapted = _prefixes(parts, recipe.lora)
    config = peft.LoraConfig(
        r=rank,
        lora_alpha=alpha,
        target_modules=[
            name
            for name, module in model.named_modules()
            if isinstance(module, torch.nn.Linear) and f"{name}.".startswith(adapted)
        ],
        modules_to_save=[name for part in recipe.trained_whole for name in parts[part]] or None,
    )
    return peft.get_peft_model(model, config)


def choose_trainable(model: Any, recipe: Recipe, stage: Stage) -> None:
    parts = part_modules(model)
    parts["language"].append("lm_head")
    adapted = _prefixes(parts, set(stage.trains) & set(recipe.lora))
    whole = _prefixes(parts, set(stage.trains) - set(recipe.lora))
    for name, parameter in model.named_parameters():
        parameter.requires_grad = (name.startswith(adapted) and ".lora_" in name) or (
            name.startswith(whole) and ".original_module." not in name  # peft's unused copy
        )
        if parameter.requires_grad:  # small updates would vanish in half precision
            parameter.data = parameter.data.float()


def _prefixes(parts: dict[Part, list[str]], chosen: Iterable[Part]) -> tuple[str, ...]:
    return tuple(f"{name}." for part in chosen for name in parts[part])

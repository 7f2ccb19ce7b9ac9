"""A hub id or a folder to a model and its processor, on the best device here.

A folder holds a whole model, or an adapter or wrapper for the base model that it names.
"""

import json
import math
import warnings
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file

from tablereason.errors import MissingExtraError, UnknownModelError
from tablereason.models.local.trained import ADAPTER_FILE, WRAPPER_FILE, WRAPPERS, read_recipe


def load_model(name: str, merged: bool = False) -> tuple[Any, Any]:
    """An adapter stays beside the weights unless `merged`: half precision would round it."""
    transformers.logging.set_verbosity_error()
    folder = Path(name)
    try:
        recipe = read_recipe(folder)
        model, processor = _load_base(_base_of(folder, recipe) or name)
        if recipe.get("image_size"):
            limit_tiles(processor, recipe["image_size"])
        if (folder / ADAPTER_FILE).is_file():
            model = _with_adapter(model, folder, merged)
        if recipe.get("wrapper"):
            add_wrapper(model, recipe["wrapper"], recipe["wrapper_options"])
            model.wrapper.load_state_dict(load_file(folder / WRAPPER_FILE))
    except ImportError as error:  # Qwen's processor, for one, needs torchvision
        cause = " ".join(str(error).split()).partition(". ")[0]
        raise MissingExtraError(f"local:{name} needs a package ({cause}). Install it.") from None
    except (OSError, ValueError, SafetensorError) as error:
        raise UnknownModelError(
            f"Cannot load local:{name} ({str(error).splitlines()[0]}). "
            "Give the hub id or the folder of an image-text model, and check the network."
        ) from None
    return model.eval(), processor


def limit_tiles(processor: Any, image_size: int) -> dict[str, Any]:
    """A model that cuts pictures into tiles gets no more of them than it was trained on.

    Gives the options that do the same for a server's own processor.
    """
    settings = processor.image_processor
    if not getattr(settings, "do_image_splitting", False):
        return {}
    tile = settings.max_image_size["longest_edge"]
    settings.size["longest_edge"] = edge = math.ceil(image_size / tile) * tile
    return {"size": {"longest_edge": edge}}


def add_wrapper(model: Any, name: str, options: dict[str, Any]) -> None:
    model.wrapper = resolve_name(WRAPPERS[name])(model, **options).to(model.device)


def _base_of(folder: Path, recipe: dict[str, Any]) -> str | None:
    if (folder / ADAPTER_FILE).is_file():
        return json.loads((folder / ADAPTER_FILE).read_text()).get("base_model_name_or_path")
    return None if (folder / "config.json").is_file() else recipe.get("base_model")


def _with_adapter(model: Any, folder: Path, merged: bool) -> Any:
    if not find_spec("peft"):
        raise MissingExtraError.of("An adapter", "train")
    import peft

    if not any(folder.glob("adapter_model.*")):  # peft would ask the hub for it
        raise UnknownModelError(f"{folder} has no adapter_model.safetensors. Copy it again.")
    adapted = peft.PeftModel(model, peft.PeftConfig.from_pretrained(folder))
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about misfits
            loaded = adapted.load_adapter(str(folder), "default")
        misfits = [*loaded.missing_keys, *loaded.unexpected_keys]
    except (RuntimeError, KeyError) as error:  # other shapes, or a whole module is missing
        misfits = [str(error).splitlines()[-1].strip()]
    if misfits:  # peft itself would go on with the weights that do fit
        raise UnknownModelError(
            f"The adapter in {folder} does not fit {model.name_or_path} ({misfits[0]}). "
            f"Check base_model_name_or_path in its {ADAPTER_FILE}."
        )
    if merged:
        return adapted.merge_and_unload()
    for module in model.modules():  # whole parts must take the tensors that the model passes on
        if isinstance(module, peft.utils.ModulesToSaveWrapper):
            module.to(model.dtype)
    return model


def _load_base(name: str) -> tuple[Any, Any]:
    try:  # once it is downloaded, a model needs no network
        transformers.logging.disable_progress_bar()
        return _load(name, local_files_only=True)
    except OSError:
        transformers.logging.enable_progress_bar()
        return _load(name, local_files_only=False)


def _load(name: str, local_files_only: bool) -> tuple[Any, Any]:
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    processor = transformers.AutoProcessor.from_pretrained(name, local_files_only=local_files_only)
    model = transformers.AutoModelForImageTextToText.from_pretrained(
        name, dtype=fastest_dtype(device), local_files_only=local_files_only
    )
    return model.to(device), processor


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 is twice as fast where the hardware has it, and far slower where it does not."""
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        native = any(features.get(name) for name in ("amx_bf16", "avx512_bf16"))
    else:
        native = device.type != "cuda" or torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32

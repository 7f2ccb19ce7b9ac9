"""A hub id or a folder to a model and its processor, on the best device here."""

from typing import Any

import torch
import transformers

from tablereason.errors import UnknownModelError


def load_model(name: str) -> tuple[Any, Any]:
    transformers.logging.set_verbosity_error()
    try:
        try:  # once it is downloaded, a model needs no network
            transformers.logging.disable_progress_bar()
            return _load(name, local_files_only=True)
        except OSError:
            transformers.logging.enable_progress_bar()
            return _load(name, local_files_only=False)
    except (OSError, ValueError) as error:
        raise UnknownModelError(
            f"Cannot load local:{name} ({str(error).splitlines()[0]}). "
            "Give the hub id or the folder of an image-text model, and check the network."
        ) from None


def _load(name: str, local_files_only: bool) -> tuple[Any, Any]:
    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    processor = transformers.AutoProcessor.from_pretrained(name, local_files_only=local_files_only)
    model = transformers.AutoModelForImageTextToText.from_pretrained(
        name, dtype=fastest_dtype(device), local_files_only=local_files_only
    )
    return model.to(device).eval(), processor


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 is twice as fast where the hardware has it, and far slower where it does not."""
    if device.type == "cpu":
        features = torch.cpu.get_capabilities()
        native = any(features.get(name) for name in ("amx_bf16", "avx512_bf16"))
    else:
        native = device.type != "cuda" or torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float32

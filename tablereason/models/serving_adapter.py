"""Checks that vLLM can serve all of a LoRA adapter."""

import json
import re
from dataclasses import dataclass
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from tablereason.errors import SetupError
from tablereason.models.local.trained import ADAPTER_FILE, read_recipe

_LORA_WEIGHT = re.compile(r"\.lora_(?:[AB]\.weight|embedding_[AB])$")
# Names for the vision side vary far more, so whatever is not named here counts as vision.
_LANGUAGE_WEIGHT = re.compile(
    r"\.(?:language_model|text_model|llm|lm_head)\.|^(?:base_model\.model\.)?model\.layers\."
)
_MAX_HEADER_BYTES = 100_000_000  # the format's own limit
_HASHED_BYTES = 2**30


@dataclass
class Adapter:
    folder: Path
    name: str
    rank: int
    has_vision_weights: bool

    @classmethod
    def read(cls, folder: Path) -> "Adapter":
        folder = folder.resolve()
        try:
            config = json.loads((folder / ADAPTER_FILE).read_bytes())
            shapes = _weight_shapes(folder / "adapter_model.safetensors")
            rank = int(config["r"])
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise SetupError(
                f"{folder} holds no readable LoRA adapter ({error}). Give a folder with "
                "adapter_config.json and adapter_model.safetensors."
            ) from None
        whole = [name for name in shapes if not _LORA_WEIGHT.search(name)]
        if whole := whole or config.get("modules_to_save"):
            raise needs_merging(folder, f"{whole[0]} is not a LoRA weight (modules_to_save)")
        if any(len(shape) > 2 for shape in shapes.values()):
            raise needs_merging(folder, "it adapts a convolution")
        if config.get("rank_pattern") or config.get("alpha_pattern"):
            raise needs_merging(folder, "its layers differ in rank or scale")
        has_vision_weights = not all(map(_LANGUAGE_WEIGHT.search, shapes))
        return cls(folder, f"{folder.name}@{fingerprint(folder)}", rank, has_vision_weights)


def servable_recipe(folder: Path) -> dict[str, Any]:
    recipe = read_recipe(folder)
    if reason := recipe.get("needs_embedded"):
        raise SetupError(
            f"vLLM cannot serve {folder}: {str(reason).rstrip('.')}. "
            f"Use it as the embedded model: --model local:{folder}"
        )
    return recipe


def needs_merging(folder: Path, reason: str) -> SetupError:
    return SetupError(
        f"vLLM cannot serve all of {folder}: {reason}. "
        "Merge it into its model with `tablereason align merge`, and serve the result."
    )


def fingerprint(folder: Path) -> str:
    """Changes when the weights do. In digits, since "7b" in a name reads as the model's size."""
    digest = sha256()
    for file in sorted(filter(Path.is_file, folder.iterdir())):
        if (status := file.stat()).st_size > _HASHED_BYTES:
            digest.update(f"{status.st_size} {status.st_mtime_ns}".encode())
        else:
            with file.open("rb") as stream:
                digest.update(file_digest(stream, "sha256").digest())
    return f"{int.from_bytes(digest.digest()) % 10**10:010}"


def _weight_shapes(file: Path) -> dict[str, Any]:
    """A safetensors file starts with the length of a JSON header; reading that needs no torch."""
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(min(length, _MAX_HEADER_BYTES)))
    return {name: entry["shape"] for name, entry in header.items() if name != "__metadata__"}

"""The folder that `align train` writes, as far as it can be read without torch."""

import json
from pathlib import Path
from typing import Any

from tablereason.errors import UnknownModelError

FORMAT_VERSION = 1
RECIPE_FILE = "tablereason_recipe.json"
ADAPTER_FILE = "adapter_config.json"
WRAPPER_FILE = "wrapper.safetensors"
CHECKPOINTS = "unfinished"

WRAPPERS = {
    "diva": "tablereason.align.recipes.diva_wrapper:Digest",
    "twin-t": "tablereason.align.recipes.twin_t_encoder:DualHead",
}
"""Modules that recipes add to a model, as "module:Class"; a folder cannot name other code.

`Class(model, **options)` hooks itself into the model, and keeps no submodule of the model's.
With a method `head_inputs(engine, head, pictures, table_text)` it makes the tensors that it needs.
"""


def read_recipe(folder: Path) -> dict[str, Any]:
    """What `align train` recorded in a folder; empty for any other."""
    if not (folder / RECIPE_FILE).is_file():
        if (folder / CHECKPOINTS).is_dir():
            raise UnknownModelError(f"{folder} is not fully trained. Repeat its `align train`.")
        return {}
    try:
        recipe = dict(json.loads((folder / RECIPE_FILE).read_bytes()))
    except (ValueError, TypeError):
        raise UnknownModelError(f"{folder / RECIPE_FILE} is damaged. Copy it again.") from None
    is_known = recipe.get("wrapper") in (None, *WRAPPERS)
    if recipe.get("format_version") != FORMAT_VERSION or not is_known:
        raise UnknownModelError(f"{folder} is from another version of tablereason. Use that one.")
    return recipe


def write_recipe(folder: Path, recipe: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **recipe}, indent=2)
    (folder / RECIPE_FILE).write_text(text)

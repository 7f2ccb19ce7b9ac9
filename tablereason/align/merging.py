"""`align merge`: an adapter and its base model as one standalone model."""

from os import PathLike
from pathlib import Path

from tablereason.align.folders import new_folder
from tablereason.errors import InputError
from tablereason.models.local import loading, trained


def merge(adapter: str | PathLike[str], out: str | PathLike[str]) -> None:
    folder = Path(adapter)
    record = trained.read_recipe(folder)
    if reason := record.get("needs_embedded"):
        raise InputError(f"{folder} cannot be merged: {reason}. Use it as local:{folder}.")
    if not (folder / trained.ADAPTER_FILE).is_file():
        raise InputError(
            f"{folder} holds no adapter. Give that of a LoRA run; a whole model needs no merge."
        )
    with new_folder(Path(out)) as draft:
        model, processor = loading.load_model(str(folder), merged=True)
        model.save_pretrained(draft)
        processor.save_pretrained(draft)
        if record:
            trained.write_recipe(draft, record | {"merged": True})

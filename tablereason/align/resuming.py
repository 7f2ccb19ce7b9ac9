"""What a run leaves in its folder so that the same command, and no other, can resume it."""

import json
from hashlib import file_digest
from pathlib import Path
from typing import Any

from tablereason.align.folders import check_unused
from tablereason.align.sharegpt import TRAIN
from tablereason.errors import InputError, SetupError
from tablereason.models.local.trained import CHECKPOINTS

_RUN_FILE = "run.json"


def data_digests(data: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(data.glob(f"{TRAIN}/*.jsonl")):
        with path.open("rb") as file:
            digests[path.stem] = file_digest(file, "sha256").hexdigest()[:16]
    return digests


def check_resumable(out: Path, run: dict[str, Any]) -> None:
    checkpoints = out / CHECKPOINTS
    if not (checkpoints / _RUN_FILE).is_file():
        check_unused(out)
    elif any(checkpoints.glob("*/checkpoint-*")):
        earlier, now = _decisive(json.loads((checkpoints / _RUN_FILE).read_text())), _decisive(run)
        if changed := [name for name in now if now[name] != earlier.get(name)]:
            raise SetupError(
                f"{out} holds an unfinished run that differs in {', '.join(changed)}. "
                "Repeat its command to resume it, or choose another --out."
            )


def _decisive(run: dict[str, Any]) -> dict[str, Any]:
    """All that the trained weights depend on."""
    free = ("settings", "validation_samples", "checkpoint_steps", "recompute")
    return {name: value for name, value in (run | run["settings"]).items() if name not in free}


def begin(checkpoints: Path, run: dict[str, Any]) -> None:
    try:
        checkpoints.mkdir(parents=True, exist_ok=True)
        (checkpoints / _RUN_FILE).write_text(json.dumps(run))
    except OSError as error:
        raise InputError(f"Cannot write {checkpoints} ({error}). Choose another --out.") from error

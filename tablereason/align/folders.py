"""Output folders that never replace anything."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from tablereason.errors import InputError


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is already in use. Choose another --out, or delete it.")


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A place to write, which becomes `folder` only once the work is complete."""
    check_unused(folder)
    folder = folder.resolve()
    draft = folder.with_name(f".{folder.name}-{uuid4().hex[:8]}")
    try:
        draft.mkdir(parents=True)
        yield draft
        draft.replace(folder)
    except OSError as error:
        raise InputError(f"Cannot write {folder} ({error}). Choose another --out.") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)

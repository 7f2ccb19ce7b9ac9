"""Renders the files in prompts/, or a user's replacements for them."""

import os
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from tablereason.errors import SetupError

Replacements = Mapping[str, str] | str | os.PathLike[str]
"""Templates by name, or a folder of NAME.j2 files."""


class _Compiled(jinja2.BytecodeCache):
    """Compiling its prompts anew would take half the time of each `ask`."""

    def __init__(self) -> None:
        self._code: dict[str, tuple[str, Any]] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        checksum, code = self._code.get(bucket.key, ("", None))
        bucket.code = code if checksum == bucket.checksum else None

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.checksum, bucket.code


_COMPILED = _Compiled()


class Prompts:
    def __init__(self, replacements: Replacements | None = None) -> None:
        self.templates = _read_folder(Path(str(files("tablereason.prompts"))))
        if not isinstance(replacements, Mapping | None):
            replacements = _read_folder(Path(replacements))
        if unknown := set(replacements or ()) - set(self.templates):
            raise SetupError(
                f"There is no prompt called {', '.join(sorted(unknown))}. "
                f"The prompts are {', '.join(sorted(self.templates))}."
            )
        self.templates |= replacements or {}
        self.used: set[str] = set()
        """Those that have been rendered or included so far."""
        self._environment = jinja2.Environment(
            loader=jinja2.FunctionLoader(self._load),
            bytecode_cache=_COMPILED,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )

    def render(self, name: str, /, **variables: Any) -> str:
        try:
            return self._environment.get_template(name).render(variables).strip()
        except jinja2.TemplateError as error:
            raise SetupError(
                f"The prompt {name!r} is faulty: {error}. "
                f"Its variables are {', '.join(sorted(variables))}."
            ) from None

    def _load(self, name: str) -> str | None:
        self.used.add(name)
        return self.templates.get(name)


def _read_folder(folder: Path) -> dict[str, str]:
    templates = {file.stem: file.read_text(encoding="utf-8") for file in folder.glob("*.j2")}
    if not templates:
        raise SetupError(f"{folder} holds no prompts. Give a folder of NAME.j2 files.")
    return templates

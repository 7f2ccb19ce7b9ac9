"""The reasoner as an agent's tool, confined to the files that its maker allows."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from pydantic import BaseModel, Field

from tablereason import waiting
from tablereason.errors import InputError, ModelError, SetupError

Location = str | os.PathLike[str]

_LISTED_FILES = 30
_SHOWN_EVIDENCE = 20
_DESCRIPTION = (
    "Answers a question about the tables in an image, a PDF or a spreadsheet, "
    "and gives the cells behind the answer."
)


class TableQuestion(BaseModel):
    source: str = Field(description="The file that holds the table.")
    question: str = Field(description="One question, complete in itself.")


def make_tool(
    reasoner: Runnable[Any, Any],
    files: Location | Sequence[Location],
    name: str,
    description: str | None,
) -> BaseTool:
    locations = [files] if isinstance(files, str | os.PathLike) else files
    allowed = [Path(location).resolve() for location in locations]
    if not allowed:
        raise SetupError('Say which files or folders the tool may read: as_tool(["reports/"]).')
    if missing := [path for path in allowed if not path.exists()]:
        raise SetupError(f"{missing[0]} does not exist. Check the paths given to as_tool.")
    listing = ", ".join(_names(allowed))

    async def answer(source: str, question: str) -> str:
        try:
            path = await waiting.compute(_allowed_file, source, allowed, listing)
            result = await waiting.invoke(reasoner, {"source": path, "question": question})
        except (InputError, ModelError) as error:  # the agent may get round these
            raise ToolException(f"Error: {error}") from None
        return result.model_copy(
            update={"evidence": result.evidence[:_SHOWN_EVIDENCE]}
        ).model_dump_json(
            exclude={"steps": True, "usage": True, "evidence": {"__all__": {"bbox"}}},
            exclude_none=True,
        )

    return StructuredTool(
        name=name,
        description=description or f"{_DESCRIPTION} Files: {listing}.",
        args_schema=TableQuestion,
        func=lambda source, question: waiting.run_blocking(answer(source, question)),
        coroutine=answer,
        handle_tool_error=True,
    )


def _names(allowed: list[Path]) -> list[str]:
    """What the agent may call each file: its name, or its path where two share a name."""
    found = (
        (file, str(file.relative_to(path)) if path.is_dir() else file.name)
        for path in allowed
        for file in (path.rglob("*") if path.is_dir() else [path])
    )
    readable = ((file, name) for file, name in found if _matches(name, allowed))
    names = sorted(
        name if len(_matches(name, allowed)) == 1 else str(file)
        for file, name in islice(readable, _LISTED_FILES + 1)
    )
    return names if len(names) <= _LISTED_FILES else [*names[:_LISTED_FILES], "and more"]


def _allowed_file(source: str, allowed: list[Path], listing: str) -> Path:
    matches = _matches(source, allowed)
    if len(matches) != 1:
        # The same words whether or not the file exists elsewhere, so that nothing can be probed.
        raise InputError(f"{source!r} is not one of this tool's files. Use one of: {listing}.")
    return matches.pop()


def _matches(source: str, allowed: list[Path]) -> set[Path]:
    if not source.isprintable():
        return set()
    matches = set()
    for path in allowed:
        for base in (path if path.is_dir() else path.parent, Path.cwd()):
            file = Path(os.path.realpath(base / source))  # follows links and ".."
            inside = file.is_relative_to(path) and os.path.isfile(file)  # noqa: PTH113
            # A folder's hidden files, such as .env, are not what its owner means to share.
            if inside and not any(part[0] == "." for part in file.relative_to(path).parts):
                matches.add(file)
    return matches

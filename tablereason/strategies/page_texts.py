"""Answering from the text of whole pages, as `ocr` and `latex` do."""

from collections.abc import Mapping
from typing import Any

from tablereason.errors import LimitError
from tablereason.models.images import EncodedImage
from tablereason.strategies.answering import Bare, give_answer
from tablereason.strategies.stage import Stage, Update

# The budget is there to keep prompts focused, so a dense page that comes alone may exceed it.
_ROOM_FOR_A_LONE_PAGE = 2


class _WithoutImages(Stage):
    async def images(self) -> list[EncodedImage]:
        return []


def read_texts(stage: Stage) -> dict[int, str]:
    return {page: stage.document.text(page) for page in stage.pages}


def keep_what_fits(stage: Stage, texts: Mapping[int, str]) -> None:
    """Leaves out whole pages, never part of one."""
    best, *others = stage.pages
    budget = stage.caller.endpoint.table_characters
    if len(texts[best]) > _ROOM_FOR_A_LONE_PAGE * budget:
        raise LimitError(
            f"Page {best} comes to {len(texts[best]):,} characters, and this model takes "
            f"{_ROOM_FOR_A_LONE_PAGE * budget:,}. Use the grounded strategy, which picks rows."
        )
    room = budget - len(texts[best])
    for page in others:
        if len(texts[page]) <= room:
            room -= len(texts[page])
        else:
            stage.pages.remove(page)
            stage.notes.append(f"Page {page} was left out to fit the model.")


async def answer_from_texts(
    stage: Stage, prompt: str, texts: Mapping[int, str], image: bool, **variables: Any
) -> Update:
    keep_what_fits(stage, texts)
    if not image:
        stage = _WithoutImages(**vars(stage))  # it shares the pages, notes and meter
    return await give_answer(stage, prompt, Bare, texts=texts, image=image, **variables)

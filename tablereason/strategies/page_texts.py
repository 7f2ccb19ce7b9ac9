"""Answering from the text of whole pages, as `ocr` and `latex` do."""

from collections.abc import Mapping
from typing import Any

from tablereason.errors import InputError, LimitError
from tablereason.models.images import EncodedImage
from tablereason.retrieval.choice import listed, no_text_on
from tablereason.strategies.answering import Bare, give_answer
from tablereason.strategies.stage import Stage, Update

# The budget is there to keep prompts focused, so a dense page that comes alone may exceed it.
_ROOM_FOR_A_LONE_PAGE = 2


class _WithoutImages(Stage):
    async def images(self) -> list[EncodedImage]:
        return []


async def read_texts(stage: Stage, image: bool) -> dict[int, str]:
    """Leaves out the pages that cannot be read, shown or fitted, before a call is spent."""
    texts = dict(await stage.each_page(lambda page: (page, stage.document.text(page))))
    if textless := [page for page, text in texts.items() if not text]:
        if len(textless) == len(texts) and not image:
            raise InputError(f"{no_text_on(textless)} Leave out the option image=false.")
        stage.notes.append(no_text_on(textless))
    _keep_what_fits(stage, texts)
    if image:
        await stage.images()
    return texts


def _keep_what_fits(stage: Stage, texts: Mapping[int, str]) -> None:
    """Leaves out whole pages, never part of one."""
    best, *others = stage.pages
    budget = stage.caller.endpoint.table_characters
    if len(texts[best]) > _ROOM_FOR_A_LONE_PAGE * budget:
        raise LimitError(
            f"Page {best} comes to {len(texts[best]):,} characters, and this model takes "
            f"{_ROOM_FOR_A_LONE_PAGE * budget:,}. Use the grounded strategy, which picks rows."
        )
    room = budget - len(texts[best])
    left_out = []
    for page in others:
        if len(texts[page]) <= room:
            room -= len(texts[page])
        else:
            stage.pages.remove(page)
            left_out.append(page)
    if left_out:
        verb = "were" if len(left_out) > 1 else "was"
        stage.notes.append(f"{listed(left_out).capitalize()} {verb} left out to fit the model.")


async def answer_from_texts(
    stage: Stage, prompt: str, texts: Mapping[int, str], image: bool, **variables: Any
) -> Update:
    _keep_what_fits(stage, texts)  # LaTeX is longer than the text that it was made from
    if not image:
        stage = _WithoutImages(**vars(stage))  # it shares the pages, notes and meter
    return await give_answer(stage, prompt, Bare, texts=texts, image=image, **variables)

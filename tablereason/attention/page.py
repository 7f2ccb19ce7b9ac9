"""One question about one page, asked as the strategies direct, ocr and latex ask it."""

from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from tablereason import waiting
from tablereason.attention.geometry import token_boxes
from tablereason.attention.measures import REGIONS, Measures, heat_map, regions_of
from tablereason.models import Caller
from tablereason.models.images import EncodedImage
from tablereason.models.local.chat import WORKER
from tablereason.question import Question
from tablereason.reading import Document
from tablereason.strategies import latex
from tablereason.strategies.page_texts import read_texts
from tablereason.strategies.stage import Stage

Writer = Literal["code", "model"]


class PageAttention(BaseModel):
    """`replies` and `measures` are by input: image, ocr and latex."""

    source: str
    page: int
    question: str
    replies: dict[str, str]
    measures: dict[str, Measures]
    tokens: dict[str, float]
    """Each region's share of the visual tokens, which is what even attention would give it."""
    notes: list[str]


class Studied(NamedTuple):
    attention: PageAttention
    heats: dict[str, np.ndarray]


def study(
    caller: Caller, document: Document, page: int, question: Question, writer: Writer
) -> Studied:
    from tablereason.attention.weights import watch
    from tablereason.models.local.engine import load_engine

    stage = Stage({"page": page}, question, document, caller, [page])
    images, prompts = waiting.run_blocking(_messages(stage, writer))
    engine = WORKER.submit(load_engine, caller.endpoint.name).result()
    watched = {
        name: WORKER.submit(watch, engine, images, prompt).result()
        for name, prompt in prompts.items()
    }
    picture, n_tokens = document.image(page), watched["image"].weights.shape[1]
    boxes = token_boxes(engine, [image.size for image in images], picture.size, n_tokens)
    regions = regions_of(picture, boxes)
    attention = PageAttention(
        source=document.name,
        page=page,
        question=question.question,
        replies={name: reply for name, (reply, _) in watched.items()},
        measures={name: Measures.of(weights, regions) for name, (_, weights) in watched.items()},
        tokens={region: (regions == region).mean() for region in REGIONS},
        notes=stage.notes,
    )
    return Studied(attention, {name: heat_map(w, boxes) for name, (_, w) in watched.items()})


async def _messages(stage: Stage, writer: Writer) -> tuple[list[EncodedImage], dict[str, str]]:
    texts, images = await read_texts(stage, image=True), await stage.images()
    (written,) = (await latex.structure(latex.Options(writer=writer), stage))["latex"]
    render = partial(stage.render, sliced=len(images) > 1, image=True, placeholder=None)
    return images, {
        "image": render("direct"),
        "ocr": render("ocr", texts=texts),
        "latex": render("latex_answer", texts={written["page"]: written["text"]}),
    }

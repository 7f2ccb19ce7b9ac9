"""The path for strong models: one call, whose reply points at cells and gives a query."""

from typing import Literal

from tablereason import waiting
from tablereason.errors import ContextOverflowError
from tablereason.models import Reply, brief
from tablereason.models.caller import Parts
from tablereason.strategies.answering import answer_values, with_answer
from tablereason.strategies.grounding.check import Proposal
from tablereason.strategies.grounding.crop import crop_around
from tablereason.strategies.grounding.material import material_of
from tablereason.strategies.stage import Stage

_REPLY_TOKENS = 2048
_LEAST_TABLE_CHARACTERS = 2_000


class Pointing(Reply):
    reasoning: str = brief("one or two sentences")
    source: Literal["table", "text", "image", "nothing"]
    cells: list[str] = brief("the address of a cell that you use")
    quotes: list[str] = brief("a passage of the prose that you use, word for word")
    query: str = brief("a query or an expression, or empty")

    def proposal(self) -> Proposal:
        # With a query and no answer of its own, as when rows are hidden, the query decides alone.
        stated = answer_values(self) or (None if self.query else [])
        return Proposal(stated, self.source, self.cells, self.quotes, self.query)


async def point(stage: Stage, may_repair: bool) -> Pointing:
    endpoint, state = stage.caller.endpoint, stage.state
    images = await stage.images() if stage.document.has_picture else []
    evidence = state.get("evidence", [])
    crops = await waiting.compute(crop_around, stage.document, evidence, endpoint.image_limits)
    material, room = await material_of(stage), endpoint.table_characters
    while True:
        text = stage.render(
            "grounded",
            **await waiting.compute(material.listing, stage.question.question, room),
            sliced=len(images) > len(stage.pages),
            has_image=bool(images),
            earlier=state.get("proposal"),
            problem=state.get("problem"),
            has_crop=bool(crops),
        )
        parts: Parts = [*images, text, *crops]
        try:
            reply_type = with_answer(Pointing, stage.question)
            return await stage.caller.structured(
                parts, reply_type, _REPLY_TOKENS, stage.meter, may_repair
            )
        except ContextOverflowError:  # fewer rows are shown, and all are still queried
            room = min(room, len(text)) // 2
            if len(stage.pages) > 1 or room < _LEAST_TABLE_CHARACTERS:
                raise

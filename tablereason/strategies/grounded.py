"""The model points at cells; code copies, calculates and checks.

read -> structure                       a question about the grid itself needs no model
     -> propose -> check [-> repair -> check]     at most three calls
     -> choose -> check [-> look]       a small model rates what code offers
"""

from dataclasses import asdict
from typing import Any, Literal

from langgraph.graph import END, StateGraph

from tablereason import waiting
from tablereason.errors import ContextOverflowError
from tablereason.models import Reply
from tablereason.models.caller import Parts
from tablereason.models.images import EncodedImage
from tablereason.models.replies import brief
from tablereason.strategies.answering import answer_values, with_answer
from tablereason.strategies.grounding import choices, structure
from tablereason.strategies.grounding.check import Proposal, check
from tablereason.strategies.grounding.crop import crop_around
from tablereason.strategies.grounding.material import Material
from tablereason.strategies.stage import Graph, Stage, Update, node
from tablereason.strategies.state import Context, State, StrategyOptions

MAX_CALLS = 3
MAX_SHEETS = 60
REPLY_TOKENS = 2048
_LEAST_TABLE_CHARACTERS = 2_000


class Options(StrategyOptions):
    pass


class GroundedState(State, total=False):
    route: str
    proposal: dict[str, Any] | None
    problem: str | None
    calls: int


class Pointing(Reply):
    reasoning: str = brief("one or two sentences")
    source: Literal["table", "text", "image", "nothing"]
    cells: list[str] = brief("the address of a cell that you use")
    quotes: list[str] = brief("a passage of the prose that you use, word for word")
    query: str = brief("a query or an expression, or empty")


async def read(stage: Stage) -> Update:
    if not stage.document.has_picture and not stage.question.pages:
        await waiting.compute(_add_other_sheets, stage)
    await stage.each_page(stage.document.page_tables)
    outlines = (await _material(stage)).outlines
    if structure.request_in(stage.question, outlines):
        route = "structure"
    else:
        route = "choose" if stage.caller.endpoint.is_small else "propose"
    return {"route": route, "tables": [f"{o.table.n_rows} x {o.table.n_cols}" for o in outlines]}


async def answer_structure(stage: Stage) -> Update:
    material = await _material(stage)
    if structure.request_in(stage.question, material.outlines) == "size":
        stage.notes.append("Header and total rows count as rows.")
    return await waiting.compute(structure.answer, stage.question, material)


async def propose(stage: Stage) -> Update:
    """Also the repair: the same call, with the discrepancy named and its cells cropped."""
    earlier, problem = stage.state.get("proposal"), stage.state.get("problem")
    reply_type = with_answer(Pointing, stage.question)

    async def call() -> Pointing:
        images = await stage.images() if stage.document.has_picture else []
        sliced, crops = len(images) > len(stage.pages), await _crops(stage)
        material, room = await _material(stage), stage.caller.endpoint.table_characters
        while True:
            listing = await waiting.compute(material.listing, stage.question.question, room)
            text = stage.render(
                "grounded",
                **listing,
                sliced=sliced,
                has_image=bool(images),
                earlier=earlier,
                problem=problem,
                has_crop=bool(crops),
            )
            try:
                parts: Parts = [*images, text, *crops]
                return await stage.caller.structured(parts, reply_type, REPLY_TOKENS, stage.meter)
            except ContextOverflowError:  # fewer rows are shown, and all are still queried
                room = min(room, len(text)) // 2
                if len(stage.pages) > 1 or room < _LEAST_TABLE_CHARACTERS:
                    raise

    reply = await stage.fitting(call)
    # With a query and no answer of its own, as when rows are hidden, the query decides alone.
    stated = answer_values(reply) or (None if reply.query else [])
    proposal = Proposal(stated, reply.source, reply.cells, reply.quotes, reply.query)
    is_unchanged = earlier and (earlier["query"], earlier["answer"]) == (
        reply.query,
        proposal.answer,
    )
    calls = MAX_CALLS if is_unchanged else stage.state.get("calls", 0) + stage.meter.replies
    return {"reasoning": reply.reasoning, "proposal": asdict(proposal), "calls": calls}


async def choose(stage: Stage) -> Update:
    proposal, offered = await choices.choose(stage, await _material(stage))
    return {"offered": offered, "proposal": proposal and asdict(proposal), "calls": MAX_CALLS}


async def look(stage: Stage) -> Update:
    return await choices.look(stage, await _material(stage))


async def verify(stage: Stage) -> Update:
    proposal, material = Proposal(**stage.state["proposal"]), await _material(stage)
    verdict = await waiting.compute(check, proposal, material, stage.question)
    if not verdict.problem or stage.state["calls"] >= MAX_CALLS:
        stage.notes += verdict.doubts
        if verdict.problem:
            kept = "the query's result" if verdict.support == "computed" else "the model's answer"
            stage.notes.append(f"A check still fails, and {kept} is given. {verdict.problem}")
    return {
        "answer": verdict.answer,
        "support": verdict.support if verdict.answer else "not_found",
        "evidence": [cell.model_dump() for cell in verdict.evidence],
        "computation": verdict.computation,
        "problem": verdict.problem,
    }


def build(options: Options) -> Graph:
    graph: Any = StateGraph(GroundedState, context_schema=Context)
    stages = {"read": read, "structure": answer_structure, "propose": propose, "repair": propose}
    for name, work in (stages | {"choose": choose, "look": look, "check": verify}).items():
        graph.add_node(name, node(name, work))
    graph.set_entry_point("read")
    graph.add_conditional_edges("read", lambda s: s["route"], ["structure", "propose", "choose"])
    graph.add_conditional_edges("choose", _after_choice, ["check", "look"])
    graph.add_edge("propose", "check").add_edge("repair", "check")
    graph.add_conditional_edges("check", _after_check, ["repair", END])
    return graph.add_edge("structure", END).add_edge("look", END).compile(name="grounded")


def _add_other_sheets(stage: Stage) -> None:
    """A sum over a workbook's months would be short without them, and they cost only text."""
    others = [page for page in stage.document.select(None) if page not in stage.pages]
    stage.pages += others[: max(0, MAX_SHEETS - len(stage.pages))]
    if left_out := stage.document.n_pages - len(stage.pages):
        stage.notes.append(f"{left_out} sheets were left out. Choose sheets with --pages.")


def _after_choice(state: GroundedState) -> str:
    return "check" if state["proposal"] else "look"


def _after_check(state: GroundedState) -> str:
    return "repair" if state["problem"] and state["calls"] < MAX_CALLS else END


async def _material(stage: Stage) -> Material:
    return await waiting.compute(Material.read, stage.document, stage.pages)


async def _crops(stage: Stage) -> list[EncodedImage]:
    limits, evidence = stage.caller.endpoint.image_limits, stage.state.get("evidence", [])
    return await waiting.compute(crop_around, stage.document, evidence, limits)

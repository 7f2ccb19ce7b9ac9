"""The model points at cells; code copies, calculates and checks.

read -> structure                       a question about the grid itself needs no model
     -> propose -> check [-> repair -> check]     at most three calls
     -> choose -> check [-> look]       a small model rates what code offers
"""

from dataclasses import asdict
from typing import Any

from langgraph.graph import END, StateGraph

from tablereason import waiting
from tablereason.errors import CutOffError, UnparseableError
from tablereason.strategies.grounding import choices, structure
from tablereason.strategies.grounding.check import Proposal, check
from tablereason.strategies.grounding.material import material_of
from tablereason.strategies.grounding.pointing import point
from tablereason.strategies.stage import Graph, Stage, Update, node
from tablereason.strategies.state import Context, State, StrategyOptions

MAX_CALLS = 3
MAX_SHEETS = 60


class Options(StrategyOptions):
    pass


class GroundedState(State, total=False):
    route: str
    proposal: dict[str, Any] | None
    problem: str | None
    calls: int


async def read(stage: Stage) -> Update:
    if not stage.document.has_picture and not stage.question.pages:
        await waiting.compute(_add_other_sheets, stage)
    await stage.each_page(stage.document.page_tables)
    outlines = (await material_of(stage)).outlines
    if structure.request_in(stage.question, outlines):
        route = "structure"
    else:
        route = "choose" if stage.caller.endpoint.is_small else "propose"
    return {"route": route, "tables": [f"{o.table.n_rows} x {o.table.n_cols}" for o in outlines]}


async def answer_structure(stage: Stage) -> Update:
    material = await material_of(stage)
    if structure.request_in(stage.question, material.outlines) == "size":
        stage.notes.append("Header and total rows count as rows.")
    return await waiting.compute(structure.answer, stage.question, material)


async def propose(stage: Stage) -> Update:
    """Also the repair: the same call, with the discrepancy named and its cells cropped."""
    earlier, calls = stage.state.get("proposal"), stage.state.get("calls", 0)
    try:
        reply = await stage.fitting(lambda: point(stage, may_repair=calls + 2 <= MAX_CALLS))
    except (CutOffError, UnparseableError):
        if not earlier:
            raise
        return {"calls": MAX_CALLS}  # the earlier proposal stands, with a note
    proposal = asdict(reply.proposal())
    is_unchanged = earlier and all(earlier[key] == proposal[key] for key in ("query", "answer"))
    calls = MAX_CALLS if is_unchanged else calls + stage.meter.replies
    return {"reasoning": reply.reasoning, "proposal": proposal, "calls": calls}


async def choose(stage: Stage) -> Update:
    proposal, offered = await choices.choose(stage, await material_of(stage))
    return {"offered": offered, "proposal": proposal and asdict(proposal), "calls": MAX_CALLS}


async def look(stage: Stage) -> Update:
    return await choices.look(stage, await material_of(stage))


async def verify(stage: Stage) -> Update:
    proposal, material = Proposal(**stage.state["proposal"]), await material_of(stage)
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

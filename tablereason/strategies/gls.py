"""Table-GLS: explore the structure, extract a sub-table, then reason from it."""

from functools import partial
from typing import Any

from pydantic import create_model

from tablereason.answer import Evidence
from tablereason.models import Reply, brief
from tablereason.strategies.answering import give_answer
from tablereason.strategies.stage import Graph, Stage, Update, chain
from tablereason.strategies.state import State, StrategyOptions

STAGE_TOKENS = 1024
_SHORT_TEXTS = {"maxItems": 4, "items": {"type": "string", "maxLength": 60}}


class Options(StrategyOptions):
    """The paper's variants; the defaults are its full method."""

    explore: bool = True
    extract: bool = True
    revise: bool = True
    check_evidence: bool = False
    role_prefix: bool = False
    rephrased: bool = False


class GlsState(State, total=False):
    plan: dict[str, Any]
    sub_table: list[dict[str, Any]]


class Plan(Reply):
    thought: str = brief("why these columns and rows", maxLength=160)
    target_columns: list[str] = brief("an exact column header", **_SHORT_TEXTS)
    target_rows: list[str] = brief("a row label, or a condition in words", **_SHORT_TEXTS)


class ExtractedCell(Reply):
    row: int = brief("row number", minimum=1, maximum=999)
    column: int = brief("column number", minimum=1, maximum=99)
    text: str = brief("the cell's text", maxLength=60)


async def explore(options: Options, stage: Stage) -> Update:
    plan = await stage.ask("gls_explore", Plan, STAGE_TOKENS, options=options)
    return {"plan": plan.model_dump()}


async def extract(reply_type: type[Reply], options: Options, stage: Stage) -> Update:
    plan = stage.state.get("plan")
    reply = await stage.ask("gls_extract", reply_type, STAGE_TOKENS, options=options, plan=plan)
    update = reply.model_dump()
    cells = {tuple(cell.values()): cell for cell in update["sub_table"]}  # models repeat them
    return update | {"sub_table": [*cells.values()]}


async def reason(options: Options, stage: Stage) -> Update:
    cells = stage.state.get("sub_table")
    plan = None if options.extract else stage.state.get("plan")
    update = await give_answer(stage, "gls_reason", options=options, plan=plan, sub_table=cells)
    if cells and len(stage.pages) == 1:  # of several pages, the model does not say which
        update["evidence"] = [
            Evidence(
                page=stage.pages[0], row=c["row"], col=c["column"], text=c["text"]
            ).model_dump()
            for c in cells
        ]
        if update["answer"] and set(update["answer"]) <= {cell["text"] for cell in cells}:
            update["support"] = "cells"
    return update


def extraction_reply(options: Options) -> type[Reply]:
    fields: dict[str, Any] = {}
    if options.explore and options.revise:
        fields["plan_review"] = str, brief("your verdict, and the corrected plan", maxLength=160)
    if options.check_evidence:
        fields["evidence_check"] = str, brief("which rows and columns exist", maxLength=160)
    fields["sub_table"] = list[ExtractedCell], brief("", minItems=1, maxItems=4)
    return create_model("Extraction", __base__=Reply, **fields)


def build(options: Options) -> Graph:
    stages: dict[str, Any] = {}
    if options.explore:
        stages["explore"] = partial(explore, options)
    if options.extract:
        stages["extract"] = partial(extract, extraction_reply(options), options)
    stages["reason"] = partial(reason, options)
    return chain("gls", stages, GlsState)

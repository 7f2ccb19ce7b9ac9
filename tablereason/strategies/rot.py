"""Row-of-Thought (Zhang et al. 2025): one call that walks the table row by row."""

from typing import Literal

from tablereason.models import Reply, brief
from tablereason.strategies.answering import give_answer
from tablereason.strategies.stage import Graph, Stage, Update, chain
from tablereason.strategies.state import StrategyOptions


class Options(StrategyOptions):
    unit: Literal["row", "column"] = "row"
    """Going by columns suits hierarchical tables."""
    example: bool = True
    """Shows one worked example; reasoning models do better without."""


class Traversal(Reply):
    goal: str = brief("what you need from the table", maxLength=120)
    visits: list[str] = brief(
        "one visit, and the running result after it",
        maxItems=6,
        items={"type": "string", "maxLength": 60},
    )


def build(options: Options) -> Graph:
    async def traverse(stage: Stage) -> Update:
        return await give_answer(stage, "rot", Traversal, **options.model_dump())

    return chain("rot", {"traverse": traverse})

"""Chain of thought: one call that reasons before it answers."""

from tablereason.strategies.answering import give_answer
from tablereason.strategies.stage import Graph, chain
from tablereason.strategies.state import StrategyOptions


class Options(StrategyOptions):
    pass


def build(options: Options) -> Graph:
    return chain("cot", {"reason": lambda stage: give_answer(stage, "cot")})

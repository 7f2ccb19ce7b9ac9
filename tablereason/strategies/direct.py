"""Direct answering: the image and the question go in, and only the answer comes out."""

from tablereason.strategies.answering import Bare, give_answer
from tablereason.strategies.stage import Graph, chain
from tablereason.strategies.state import StrategyOptions


class Options(StrategyOptions):
    pass


def build(options: Options) -> Graph:
    return chain("direct", {"answer": lambda stage: give_answer(stage, "direct", Bare)})

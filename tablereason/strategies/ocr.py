"""The baseline of Liu et al. 2025: the pages' images and their raw text, in one call."""

from tablereason.strategies.page_texts import answer_from_texts, read_texts
from tablereason.strategies.stage import Graph, Stage, Update, chain
from tablereason.strategies.state import StrategyOptions


class Options(StrategyOptions):
    image: bool = True
    """Without it, the model gets the text alone."""


def build(options: Options) -> Graph:
    async def answer(stage: Stage) -> Update:
        texts = await read_texts(stage, options.image)
        return await answer_from_texts(stage, "ocr", texts, options.image)

    return chain("ocr", {"answer": answer})

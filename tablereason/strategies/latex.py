"""LaTeX-structured OCR (Liu et al. 2025): each page becomes LaTeX, which goes with its image."""

import operator
from functools import partial
from typing import Annotated, Any, Literal

from langgraph.graph import StateGraph
from langgraph.types import Send

from tablereason import waiting
from tablereason.strategies.latex_checks import PLACEHOLDER, with_placeholders
from tablereason.strategies.latex_layout import page_latex
from tablereason.strategies.latex_writing import FAILURES, write_page
from tablereason.strategies.page_texts import answer_from_texts, read_texts
from tablereason.strategies.stage import Graph, Stage, Update, node
from tablereason.strategies.state import Context, State, StrategyOptions


class Options(StrategyOptions):
    """The defaults are the paper's full method, unless the model is small."""

    writer: Literal["model", "code"] | None = None
    """Code needs no call. It is the default for a small model, which only copies or loops."""
    image: bool = True
    """Without it, the question is answered from the LaTeX alone."""
    placeholders: bool = False
    """Keeps the LaTeX's structure and blanks out its words."""
    fallback: bool = True
    """Code writes a page that the model fails to write, with a note. Otherwise it is an error."""


class LatexState(State, total=False):
    latex: Annotated[list[dict[str, Any]], operator.add]
    """Each with `page`, `writer` and `text`."""


class PageState(LatexState, total=False):
    page: int


async def read(options: Options, stage: Stage) -> Update:
    is_models = _model_writes(options, stage)
    if not is_models and not options.writer:
        stage.notes.append("Code writes the LaTeX for a small model; writer=model lets it try.")
    await read_texts(stage, image=options.image or is_models)
    return {}


def _model_writes(options: Options, stage: Stage) -> bool:
    return options.writer == "model" if options.writer else not stage.caller.endpoint.is_small


def to_each_page(state: LatexState) -> list[Send]:
    return [Send("structure", {**state, "page": page}) for page in state["pages"]]


async def structure(options: Options, stage: Stage) -> Update:
    page = stage.state["page"]
    if _model_writes(options, stage):
        try:
            text = await write_page(stage, page)
            return {"latex": [{"page": page, "writer": "model", "text": text}]}
        except FAILURES as error:
            if not options.fallback:
                raise
            stage.notes.append(f"Code wrote the LaTeX of page {page}. {error}")
    text = await waiting.compute(page_latex, stage.document, page)
    return {"latex": [{"page": page, "writer": "code", "text": text}]}


async def answer(options: Options, stage: Stage) -> Update:
    texts = {entry["page"]: entry["text"] for entry in stage.state["latex"]}
    placeholder = PLACEHOLDER if options.placeholders else None
    if placeholder:
        texts = {page: with_placeholders(text) for page, text in texts.items()}
    return await answer_from_texts(
        stage, "latex_answer", texts, options.image, placeholder=placeholder
    )


def _without_pages(update: Update) -> Update:
    """Nodes that run side by side must not all set the same key."""
    return {key: value for key, value in update.items() if key != "pages"}


def build(options: Options) -> Graph:
    graph: Any = StateGraph(LatexState, context_schema=Context)
    graph.add_node("read", node("read", partial(read, options)))
    one_page = node("structure", partial(structure, options)) | _without_pages
    graph.add_node("structure", one_page, input_schema=PageState)
    graph.add_node("answer", node("answer", partial(answer, options)))
    graph.add_conditional_edges("read", to_each_page, ["structure"])
    graph.add_edge("structure", "answer")
    return graph.set_entry_point("read").compile(name="latex")

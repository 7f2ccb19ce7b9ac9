"""The public face: `ask`, and `TableReasoner` for chains, agents and repeated use."""

import os
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import ensure_config
from pydantic import BaseModel, ConfigDict

from tablereason import waiting
from tablereason.answer import Answer, Step
from tablereason.defaults import DEFAULT_TIMEOUT, DEFAULT_TOP_PAGES
from tablereason.errors import InputError, SetupError
from tablereason.models import Caller, Endpoint, connect
from tablereason.models.prompts import Prompts, Replacements
from tablereason.question import Question
from tablereason.reading import Document, Source
from tablereason.reading.recent import OpenDocuments
from tablereason.strategies import DEFAULT_STRATEGY, build_graph
from tablereason.strategies.state import Context, answer_of

if TYPE_CHECKING:
    from langchain_core.tools import BaseTool

Input = Mapping[str, Any]

# Set outright, since the limit that a graph inherits depends on what encloses it.
_RECURSION_LIMIT = 25


class ReasonerInput(Question):
    model_config = ConfigDict(extra="ignore")

    source: Any


class TableReasoner(Runnable[Input, Any]):
    """Takes `source` and the fields of a Question, and gives an Answer.

    `stream` yields a Step as each stage ends, and the Answer last. One reasoner can serve many
    threads or tasks at once.

    Args:
        model: PROVIDER:NAME or a LangChain chat model. Without it, TABLEREASON_MODEL, and
            otherwise the embedded model.
        strategy: One of `tablereason.strategies.STRATEGIES`.
        options: The strategy's options, such as `{"revise": False}` for gls.
        base_url: The address of the model's server.
        prompts: Replacements for prompts: templates by name, or a folder of NAME.j2 files.
        cache: Whether readings and replies are kept on disk and reused.
        timeout: Seconds to wait for one reply from a server.
        max_tokens: Replaces each stage's own output limit.
        top_pages: How many pages of a document the model gets.
        small_model: Whether to treat the model as small; by default its name or size tells.
        ocr: The OCR engine, "rapidocr" or "paddleocr".
        password: Opens protected PDFs.
        encoding: Of text files that are not in UTF-8 or UTF-16, such as "cp1252".
    """

    def __init__(
        self,
        model: str | BaseChatModel | Endpoint | None = None,
        strategy: str = DEFAULT_STRATEGY,
        *,
        options: Mapping[str, Any] | None = None,
        base_url: str | None = None,
        prompts: Replacements | None = None,
        cache: bool = True,
        timeout: float = DEFAULT_TIMEOUT,
        max_tokens: int | None = None,
        top_pages: int = DEFAULT_TOP_PAGES,
        small_model: bool | None = None,
        ocr: str = "rapidocr",
        password: str | None = None,
        encoding: str | None = None,
    ) -> None:
        if timeout <= 0 or top_pages < 1 or (max_tokens is not None and max_tokens < 1):
            raise SetupError("`timeout`, `top_pages` and `max_tokens` must be above zero.")
        if not isinstance(model, Endpoint):
            model = connect(model, base_url=base_url, timeout=timeout, small=small_model)
        self.strategy, self.top_pages = strategy, top_pages
        self.graph = build_graph(strategy, options)
        self.caller = Caller(model, Prompts(prompts), cache, max_tokens)
        self._documents = OpenDocuments(ocr=ocr, cache=cache, password=password, encoding=encoding)

    @property
    def OutputType(self) -> type[Answer]:
        return Answer

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        return ReasonerInput

    def invoke(self, input: Input, config: RunnableConfig | None = None, **kwargs: Any) -> Answer:
        def answer(input: Input, run_manager: Any, config: RunnableConfig) -> Answer:
            run = waiting.run_blocking(self._prepare(input, config))
            return answer_of(self.graph.invoke(**run))

        return self._call_with_config(answer, input, config)

    async def ainvoke(
        self, input: Input, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Answer:
        async def answer(input: Input, run_manager: Any, config: RunnableConfig) -> Answer:
            return answer_of(await self.graph.ainvoke(**await self._prepare(input, config)))

        return await self._acall_with_config(answer, input, config)

    def stream(
        self, input: Input, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[Step | Answer]:
        def stages(
            inputs: Iterator[Input], run_manager: Any, config: RunnableConfig
        ) -> Iterator[Step | Answer]:
            run, seen = waiting.run_blocking(self._prepare(next(inputs), config)), 0
            for state in self.graph.stream(**run, stream_mode="values"):
                yield from map(Step.model_validate, state["steps"][seen:])
                seen = len(state["steps"])
            yield answer_of(state)

        return self._transform_stream_with_config(iter([input]), stages, config)

    def astream(
        self, input: Input, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[Step | Answer]:
        async def only_input() -> AsyncIterator[Input]:
            yield input

        async def stages(
            inputs: AsyncIterator[Input], run_manager: Any, config: RunnableConfig
        ) -> AsyncIterator[Step | Answer]:
            run, seen = await self._prepare(await anext(inputs), config), 0
            async for state in self.graph.astream(**run, stream_mode="values"):
                for step in state["steps"][seen:]:
                    yield Step.model_validate(step)
                seen = len(state["steps"])
            yield answer_of(state)

        return self._atransform_stream_with_config(only_input(), stages, config)

    def open(self, source: Source) -> Document:
        """The source as this reasoner has read it; `highlight` and `report` then read no more."""
        return self._documents.open(source)

    def as_tool(  # type: ignore[override]
        self,
        files: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = (),
        *,
        name: str = "ask_table",
        description: str | None = None,
    ) -> "BaseTool":
        """A tool for agents, which reads only these files and what lies in these folders."""
        from tablereason.tool import make_tool

        return make_tool(self, files, name, description)

    async def _prepare(self, input: Input, config: RunnableConfig) -> dict[str, Any]:
        """The arguments of one run of the graph."""
        if not isinstance(input, Mapping) or input.get("source") is None:
            raise InputError('The input must be like {"source": "table.png", "question": "..."}.')
        question = Question.of(input)
        document = await waiting.compute(self.open, input["source"])
        return {
            "input": {"source": document.name, **question.model_dump()},
            "config": ensure_config(config) | {"recursion_limit": _RECURSION_LIMIT},
            "context": Context(self.caller, document, self.top_pages),
        }


def ask(source: Source, question: str, **settings: Any) -> Answer:
    """Answers one question. Takes the fields of a Question and the arguments of TableReasoner."""
    fields = {name: settings.pop(name) for name in Question.model_fields.keys() & settings.keys()}
    return TableReasoner(**settings).invoke({"source": source, "question": question, **fields})

"""What a node works with, and the wrapper that makes a graph's node of a coroutine."""

import time
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from langchain_core.runnables import RunnableLambda
from langgraph.graph import StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime

from tablereason import waiting
from tablereason.answer import Step
from tablereason.errors import ContextOverflowError, InputError, TableReasonError
from tablereason.models import Caller, Meter
from tablereason.models.images import EncodedImage
from tablereason.models.replies import ReplyT
from tablereason.question import Question
from tablereason.reading import Document, open_document
from tablereason.retrieval import choose_pages
from tablereason.strategies.pictures import page_images, with_table_text
from tablereason.strategies.state import Context, State

T = TypeVar("T")
Graph = CompiledStateGraph[Any, Any, Any, Any]
Update = dict[str, Any]
Work = Callable[["Stage"], Coroutine[Any, Any, Update]]


@dataclass
class Stage:
    state: Mapping[str, Any]
    question: Question
    document: Document
    caller: Caller
    pages: list[int]
    """Best first."""
    notes: list[str] = field(default_factory=list)
    meter: Meter = field(default_factory=Meter)

    async def ask(
        self, prompt: str, reply_type: type[ReplyT], max_tokens: int, **variables: Any
    ) -> ReplyT:
        """One call with the pages' images and then the prompt."""

        async def call() -> ReplyT:
            parts = await self.message(prompt, **variables)
            return await self.caller.structured(parts, reply_type, max_tokens, self.meter)

        return await self.fitting(call)

    async def fitting(self, call: Callable[[], Awaitable[T]]) -> T:
        """Repeats a call that overflows the context with one page fewer, and says so."""
        while True:
            try:
                return await call()
            except ContextOverflowError:
                if len(self.pages) == 1:
                    raise
                self.notes.append(f"Page {self.pages.pop()} was left out to fit the model.")

    async def message(self, prompt: str, **variables: Any) -> list[EncodedImage | str]:
        images = await self.images()
        return [*images, self.render(prompt, sliced=len(images) > len(self.pages), **variables)]

    async def images(self) -> list[EncodedImage]:
        limits = self.caller.endpoint.image_limits
        show = with_table_text if self.caller.endpoint.reads_table_text else page_images
        by_page = await self.each_page(lambda page: show(self.document, page, limits))
        return [image for images in by_page for image in images]

    async def each_page(self, read: Callable[[int], T]) -> list[T]:
        """A page that cannot be read is left out, with a note, as long as others remain."""
        results = []
        for page in list(self.pages):
            try:
                results.append(await waiting.compute(read, page))
            except InputError as error:
                if len(self.pages) == 1:
                    raise
                self.pages.remove(page)
                self.notes.append(f"Page {page} was left out: {error}")
        return results

    def render(self, prompt: str, **variables: Any) -> str:
        question = self.question.model_dump(include={"question", "context", "shape", "labels"})
        shared = {"pages": self.pages, "sliced": False, "small": self.caller.endpoint.is_small}
        return self.caller.prompts.render(prompt, **question | shared | variables)


def node(name: str, work: Work) -> RunnableLambda[Any, Update]:
    """Runs `work` under `invoke` and `ainvoke` alike, and records it as a Step."""

    async def run(state: Mapping[str, Any]) -> Update:
        started = time.perf_counter()
        stage = await _enter(state)

        def step(output: Update) -> Step:
            seconds, meter = round(time.perf_counter() - started, 3), stage.meter
            return Step(
                name=name, output=output, seconds=seconds, usage=meter.spent, saved=meter.saved
            )

        try:
            update = await work(stage)
        except TableReasonError as error:
            error.steps = [*map(Step.model_validate, state["steps"]), step({"error": str(error)})]
            raise
        if not stage.document.has_picture:
            for cell in update.get("evidence", []):
                cell["sheet"] = stage.document.label(cell["page"])
        record = {"steps": [step(update).model_dump()], "notes": stage.notes, "pages": stage.pages}
        return update | record

    return RunnableLambda(lambda state: waiting.run_blocking(run(state)), run, name=name)


def chain(name: str, stages: Mapping[str, Work], state: type = State) -> Graph:
    """A graph that runs the stages in order."""
    graph: Any = StateGraph(state, context_schema=Context)
    graph.add_sequence([(stage, node(stage, work)) for stage, work in stages.items()])
    return graph.set_entry_point(next(iter(stages))).compile(name=name)


async def _enter(state: Mapping[str, Any]) -> Stage:
    question = Question.of(state)
    context = get_runtime(Context).context or await waiting.compute(Context)
    document = context.document or await waiting.compute(open_document, state["source"])
    if state["steps"]:  # the first stage chose the pages
        return Stage(state, question, document, context.caller, list(state["pages"]))
    choice = await waiting.compute(
        choose_pages,
        document,
        question.question,
        context.top_pages,
        question.pages,
        context.caller.cache,
    )
    most, notes = context.caller.endpoint.most_pages, list(choice.notes)
    if len(choice.pages) > most:
        notes.append(f"Of {len(choice.pages)} pages, the model gets only the best {most}.")
    return Stage(state, question, document, context.caller, choice.pages[:most], notes)

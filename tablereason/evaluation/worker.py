"""Asks jobs, many at a time, and makes a row of predictions.jsonl of each."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from functools import cache
from threading import Event, Thread
from typing import Any, TypeVar

from tablereason.answer import Answer, Usage
from tablereason.errors import InputError, SetupError, TableReasonError, TransientError
from tablereason.evaluation.benchmarks import Benchmark
from tablereason.evaluation.plan import Job
from tablereason.evaluation.records import Record
from tablereason.evaluation.settings import prompt_digests
from tablereason.reasoner import TableReasoner

T = TypeVar("T")

MAX_OUTAGES_IN_A_ROW = 20
_SECONDS_TO_CANCEL = 10
_OWN_FIELDS = {*Answer.model_fields, "prediction", "error", "item"}


class Worker:
    def __init__(self, benchmark: Benchmark, reasoner: TableReasoner, gold_pages: bool) -> None:
        self.benchmark, self.reasoner, self.gold_pages = benchmark, reasoner, gold_pages
        self._outages, self._prompts = 0, prompt_digests(reasoner)

    async def row(self, job: Job) -> Record | None:
        """Raises only what would make every other job fail too. None leaves the job pending."""
        started, prediction, problem = time.perf_counter(), "", None
        content = await asyncio.to_thread(job.content)
        try:
            answer = await self._answer(job)
            prediction = self.benchmark.prediction(job.item, answer)
            self._outages = 0
        except SetupError:
            raise
        except TableReasonError as error:
            self._note_outage(error)
            usage = sum((step.usage for step in error.steps), Usage())
            answer, problem = Answer(answer=[], steps=[*error.steps], usage=usage), str(error)
        except Exception as error:  # a fault of ours in one item must not end a day's run
            answer, problem = Answer(answer=[]), f"Unexpected {type(error).__name__}: {error}"
        seconds = round(time.perf_counter() - started, 3)
        used = self.reasoner.caller.prompts.used
        prompts = {name: digest for name, digest in self._prompts.items() if name in used}
        made = {"content": content, "prompts": prompts, "seconds": seconds}
        return {
            **{_renamed(name, job.record): value for name, value in job.record.items()},
            **answer.model_dump(mode="json"),
            "prediction": prediction,
            "error": problem,
            "item": {"key": job.key, **vars(job.item), **made},
        }

    async def _answer(self, job: Job) -> Answer:
        if job.problem:
            raise InputError(job.problem)
        request = {**job.item.question, "source": job.item.source}
        if self.gold_pages:
            document = await asyncio.to_thread(self.reasoner.open, job.item.source)
            # Published evidence pages are at times beyond the document's end.
            pages = [page for page in job.item.evidence_pages if 1 <= page <= document.n_pages]
            request |= {"pages": list(dict.fromkeys(pages))} if pages else {}
        return await self.reasoner.ainvoke(request)

    def _note_outage(self, error: TableReasonError) -> None:
        self._outages += isinstance(error, TransientError)
        if self._outages >= MAX_OUTAGES_IN_A_ROW:
            raise SetupError(f"{self._outages} items in a row failed, so the run stops. {error}")


def _renamed(name: str, record: Record) -> str:
    if name == "answer" and "gold" not in record:
        return "gold"
    return f"input_{name}" if name in _OWN_FIELDS else name


async def for_each(
    values: Iterable[T], work: Callable[[T], Awaitable[None]], concurrency: int
) -> None:
    """Keeps that many in flight and reads no further ahead. The first error stops them all."""
    remaining = iter(values)

    async def lane() -> None:
        for value in remaining:
            await work(value)

    try:
        async with asyncio.TaskGroup() as lanes:
            for _ in range(concurrency):
                lanes.create_task(lane())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def wait_for(coroutine: Coroutine[Any, Any, None]) -> None:
    """As `asyncio.run`, but also in a notebook, whose own loop is already running."""
    ended = Event()

    async def watched() -> None:
        try:
            await coroutine
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), _loop())
    try:
        future.result()
    finally:  # after Ctrl-C, nothing may still be writing when the files are closed
        future.cancel()
        ended.wait(_SECONDS_TO_CANCEL)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for the process, since HTTP connections cannot outlive the loop that opened them."""
    loop = asyncio.new_event_loop()
    Thread(target=loop.run_forever, daemon=True).start()
    return loop

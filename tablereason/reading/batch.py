"""Reads many files, or many pages, on all cores."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial
from pathlib import Path

from tablereason.errors import InputError
from tablereason.reading.document import Document, Options
from tablereason.reading.joining import PageTables, join_pages
from tablereason.reading.ocr import set_threads
from tablereason.reading.sources import open_document
from tablereason.tables import Table

_PAGES_PER_TASK = 4

Outcome = list[PageTables | InputError]


@dataclass
class FileResult:
    file: str
    tables: list[Table] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    """For the whole file, or for single pages beside the tables of the others."""


def read_files(
    files: Sequence[str],
    pages: Sequence[int] | None = None,
    options: Options | None = None,
    jobs: int | None = None,
) -> Iterator[FileResult]:
    """One result for each file, in order. A bad file or page does not stop the others."""
    options, jobs = options or Options(), jobs or _core_count()
    plans = [_plan(file, pages, options, jobs) for file in files]
    n_shared = sum(len(plan.tasks) for plan in plans if plan.is_shared)
    with ExitStack() as stack:
        stack.callback(_open.cache_clear)
        if jobs > 1 and n_shared > 1:
            pool = ProcessPoolExecutor(min(jobs, n_shared), initializer=partial(set_threads, 1))
            stack.callback(pool.shutdown, cancel_futures=True)
            for plan in plans:
                plan.submit(pool, options)
        plans.reverse()
        while plans:  # so that each file's tables are freed once they are handed over
            yield plans.pop().result(options)


@dataclass
class _Plan:
    file: str
    tasks: list[Sequence[int] | None] = field(default_factory=list)
    is_shared: bool = False
    error: InputError | None = None
    futures: list[Future[Outcome]] = field(default_factory=list)

    def submit(self, pool: Executor, options: Options) -> None:
        if self.is_shared:
            self.futures = [pool.submit(_read, self.file, task, options) for task in self.tasks]

    def result(self, options: Options) -> FileResult:
        if self.error:
            return FileResult(self.file, errors=[self.error])
        try:
            outcomes = [future.result() for future in self.futures]
        except BrokenProcessPool:  # a worker was killed, as a rule for want of memory
            error = InputError(f"A worker died before {self.file} was read. Try --jobs 1.")
            return FileResult(self.file, errors=[error])
        outcomes = outcomes or [_read(self.file, task, options) for task in self.tasks]
        found = [item for outcome in outcomes for item in outcome]
        tables = join_pages(item for item in found if isinstance(item, PageTables))
        errors = {str(item): item for item in found if isinstance(item, InputError)}
        return FileResult(self.file, tables, list(errors.values()))


def _plan(file: str, pages: Sequence[int] | None, options: Options, jobs: int) -> _Plan:
    try:
        # A pipe can be read only once, and a sheet's cells take longer to send than to read.
        if not Path(file).is_file() or not (document := _open(file, options)).has_picture:
            return _Plan(file, [pages])
        chosen = _existing(document, pages)
    except InputError as error:
        return _Plan(file, error=error)
    size = max(1, min(_PAGES_PER_TASK, len(chosen) // jobs))
    return _Plan(file, [chosen[i : i + size] for i in range(0, len(chosen), size)], is_shared=True)


def _read(file: str, pages: Sequence[int] | None, options: Options) -> Outcome:
    try:
        document = _open(file, options)
        chosen = _existing(document, pages)
    except InputError as error:
        return [error]
    outcome: Outcome = []
    for page in chosen:
        try:
            outcome.append(document.page_tables(page))
        except InputError as error:
            outcome.append(error)
    return outcome


def _existing(document: Document, pages: Sequence[int] | None) -> list[int]:
    """A range may run past the end of a short file; it is an error only if nothing is left."""
    return document.select(pages and ([p for p in pages if p <= document.n_pages] or pages))


@lru_cache(maxsize=1)
def _open(file: str, options: Options) -> Document:
    return open_document(file, **asdict(options))


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

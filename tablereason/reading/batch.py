"""Reads many files, or many pages, on all cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain, groupby, islice
from multiprocessing import get_context
from pathlib import Path

from tablereason.errors import InputError, TableReasonError
from tablereason.reading.document import Document, Options
from tablereason.reading.joining import PageTables, join_pages
from tablereason.reading.ocr import set_threads
from tablereason.reading.sources import open_document
from tablereason.tables import Table

_PAGES_PER_TASK = 4
_SMALL_SHEET_BYTES = 20_000
_TASKS_AHEAD = 4  # for each worker; results must not pile up behind a slow reader of the output

Outcome = list[PageTables | InputError]


@dataclass
class FileResult:
    file: str
    tables: list[Table] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    """For the whole file, or for single pages beside the tables of the others."""


@dataclass(frozen=True)
class _Task:
    number: int
    """The file's place in the list, which may name it twice."""
    file: str
    pages: Sequence[int] | None
    options: Options
    is_heavy: bool = False
    """Worth a worker."""


def read_files(
    files: Sequence[str],
    pages: Sequence[int] | None = None,
    options: Options | None = None,
    jobs: int | None = None,
) -> Iterator[FileResult]:
    """One result for each file, in order. A bad file or page does not stop the others."""
    jobs = jobs or _core_count()
    whole = (_Task(number, file, pages, options or Options()) for number, file in enumerate(files))
    tasks = (part for task in whole for part in _split(task))
    first = list(islice(tasks, jobs))
    run = partial(_in_workers, jobs=len(first)) if len(first) > 1 else _in_this_process
    try:
        for (_, file), done in groupby(
            run(chain(first, tasks)), lambda d: (d[0].number, d[0].file)
        ):
            found = [item for _, outcome in done for item in outcome]
            tables = join_pages(item for item in found if isinstance(item, PageTables))
            errors = {str(item): item for item in found if isinstance(item, InputError)}
            yield FileResult(file, tables, list(errors.values()))
    finally:
        _open.cache_clear()


def _split(task: _Task) -> list[_Task]:
    """A file of many pages is shared out. A workbook is not: each worker would unpack it again."""
    try:
        if not Path(task.file).is_file():  # a pipe can be read only once, and only from here
            return [task]
        document = _open(task.file, task.options)
        if not document.has_picture:
            return [replace(task, is_heavy=Path(task.file).stat().st_size > _SMALL_SHEET_BYTES)]
        chosen = _existing(document, task.pages)
    except InputError:  # reading it will say so in its turn
        return [task]
    starts = range(0, len(chosen), _PAGES_PER_TASK)
    return [replace(task, pages=chosen[i : i + _PAGES_PER_TASK], is_heavy=True) for i in starts]


def _in_this_process(tasks: Iterable[_Task]) -> Iterator[tuple[_Task, Outcome]]:
    return ((task, _read(task)) for task in tasks)


def _in_workers(tasks: Iterable[_Task], jobs: int) -> Iterator[tuple[_Task, Outcome]]:
    waiting: deque[tuple[_Task, Callable[[], Outcome]]] = deque()
    # Not forked: a copy of a process that has used OpenCV's threads hangs.
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), partial(set_threads, 1))

    def submit(task: _Task) -> Callable[[], Outcome]:
        if task.is_heavy:
            with suppress(BrokenProcessPool):
                return pool.submit(_read, task).result
        return partial(_read, task)

    def finish() -> tuple[_Task, Outcome]:
        task, result = waiting.popleft()
        try:
            return task, result()
        except BrokenProcessPool:  # a worker was killed, as a rule for want of memory
            return task, [InputError(f"A worker died before {task.file} was read. Try --jobs 1.")]

    try:
        for task in tasks:
            waiting.append((task, submit(task)))
            if len(waiting) > _TASKS_AHEAD * jobs:
                yield finish()
        while waiting:
            yield finish()
    finally:
        pool.shutdown(cancel_futures=True)


def _read(task: _Task) -> Outcome:
    outcome: Outcome = []
    with _noting_failure(task.file, outcome):
        document = _open(task.file, task.options)
        for page in _existing(document, task.pages):
            with _noting_failure(f"page {page} of {task.file}", outcome):
                outcome.append(document.page_tables(page))
    return outcome


@contextmanager
def _noting_failure(what: str, outcome: Outcome) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        outcome.append(error)
    except TableReasonError:  # every other file would fail alike
        raise
    except Exception as error:
        outcome.append(InputError(f"Reading {what} failed with {error!r}. Please report this."))


def _existing(document: Document, pages: Sequence[int] | None) -> list[int]:
    """A range may run past the end of a short file; it is an error only if nothing is left."""
    return document.select(pages and ([p for p in pages if p <= document.n_pages] or pages))


@lru_cache(maxsize=1)
def _open(file: str, options: Options) -> Document:
    return open_document(file, **asdict(options))


def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

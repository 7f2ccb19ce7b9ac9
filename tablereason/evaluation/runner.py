"""Runs a benchmark into a folder, and resumes it."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tablereason.answer import Usage
from tablereason.errors import SetupError
from tablereason.evaluation.benchmarks import open_benchmark
from tablereason.evaluation.folder import RunFolder, appending
from tablereason.evaluation.plan import Job, Plan, Selection
from tablereason.evaluation.records import Record
from tablereason.evaluation.settings import Setup, default_concurrency, prompt_digests
from tablereason.evaluation.worker import Worker, for_each, wait_for

PathLike = str | os.PathLike[str]


@dataclass
class Progress:
    items: int
    earlier: int = 0
    """Those that had a row when this command began."""
    done: int = 0
    """All that have a row, failed ones included."""
    failed: int = 0
    first_error: str | None = None
    usage: Usage = field(default_factory=Usage)
    """What this command spent."""
    batch_files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def count(self, row: Record) -> None:
        self.done += 1
        self.failed += bool(row["error"])
        self.first_error = self.first_error or row["error"]


def run(
    dataset: PathLike,
    out: PathLike,
    *,
    tasks: Sequence[str] = (),
    datasets: Sequence[str] = (),
    limit: int | None = None,
    seed: int | None = None,
    gold_pages: bool = False,
    concurrency: int | None = None,
    batch: bool = False,
    batch_results: Sequence[PathLike] = (),
    ray_workers: int | None = None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    **arguments: Any,
) -> Progress:
    """Answers the items that `out` has no answer for. Also takes TableReasoner's arguments.

    Args:
        dataset: A benchmark's file or folder.
        tasks, datasets: Ask only these.
        limit: Ask only the first so many, or with `seed` a random sample of that size.
        gold_pages: Give the model the evidence pages, where the benchmark names them.
        concurrency: Questions in flight, for each Ray worker if there are any.
        batch: Write the pending calls as Batch API files, and send nothing.
        batch_results: Result files to take in before the next round is written.
        ray_workers: Spread the questions over this many Ray actors.
    """
    folder, selection = RunFolder(out), Selection(tasks, datasets, limit, seed)
    batch = batch or bool(batch_results)
    if (batch and ray_workers) or any(n is not None and n < 1 for n in (concurrency, ray_workers)):
        raise SetupError("Concurrency and Ray workers start at 1, and a batch cannot use Ray.")
    images = folder.path.absolute() / "images"
    benchmark = open_benchmark(Path(dataset), images, arguments.get("encoding"))
    setup = Setup(benchmark, arguments, gold_pages)
    reasoner = setup.reasoner(needs_key=not batch)
    settings, lanes = setup.settings(reasoner), concurrency or default_concurrency(reasoner)
    with ExitStack() as stack:
        stack.enter_context(folder.locked())
        folder.check(settings, prompt_digests(reasoner), benchmark.folder)
        plan = stack.enter_context(closing(Plan(benchmark, selection)))
        # Within a series of batch rounds failures stay, or the series would never end.
        progress = resume(folder, plan, retry=not batch_results)
        worker = Worker(benchmark, reasoner, gold_pages)
        if batch:
            from tablereason.evaluation.batch import BatchWorker

            worker = BatchWorker(worker, folder.path / "batch", progress.batch_files)
            progress.notes += stack.enter_context(closing(worker)).take_in(batch_results)
        manifest = {"dataset": str(benchmark.folder), "selection": asdict(selection)}
        folder.begin(
            manifest | {"items": plan.size, "settings": settings},
            keep=lambda row: not row["error"] or plan.is_done(row["item"]["key"]),
        )
        append = stack.enter_context(appending(folder.predictions))
        on_progress(progress)

        def finish(row: Record | None) -> None:
            if row:
                append(row)
                progress.count(row)
                progress.usage += Usage(**row["usage"])
                on_progress(progress)

        async def work(job: Job) -> None:
            finish(await worker.row(job))

        if ray_workers:
            from tablereason.evaluation.distributed import ray_rows

            for row in ray_rows(plan, setup, ray_workers, lanes):
                finish(row)
        else:
            wait_for(for_each(plan.pending(), work, lanes))
    return progress


def resume(folder: RunFolder, plan: Plan, retry: bool = True) -> Progress:
    """Marks what the folder already holds as done."""
    progress = Progress(plan.size)
    for row in folder.rows():
        if row["error"] and retry:
            continue
        if job := plan.mark_done(row["item"]["key"]):
            if not row["error"] and job.content() not in (None, row["item"]["content"]):
                raise SetupError(
                    f"{job.item.source} has changed since {folder.path} got its answers. "
                    "Put the earlier file back, or use another --out."
                )
            progress.count(row)
        elif not row["error"]:
            raise SetupError(
                f"{folder.path} holds answers to items that are not among those chosen now, or "
                "that have changed. Choose all of them again, or use another --out."
            )
    progress.earlier = progress.done
    return progress

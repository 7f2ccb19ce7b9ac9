"""What a run would cost, found by rehearsing a sample of its items without a model."""

import json
import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from tablereason.answer import Usage
from tablereason.evaluation.benchmarks import open_benchmark
from tablereason.evaluation.folder import RunFolder
from tablereason.evaluation.plan import Job, Plan, Selection
from tablereason.evaluation.records import as_list
from tablereason.evaluation.runner import PathLike, resume
from tablereason.evaluation.settings import Setup, prompt_digests
from tablereason.evaluation.worker import Worker, for_each, wait_for
from tablereason.models import Caller, Meter
from tablereason.models.caller import Parts
from tablereason.models.endpoint import Schema

T = TypeVar("T")

REHEARSED_ITEMS = 20
_CHARACTERS_PER_TOKEN = 4
_PIXELS_PER_TOKEN = 850  # OpenAI's 32 px patches; Claude has 750, Qwen 784 or 1,024
_OUTPUT_TOKENS_PER_CALL = 150  # as published for Table-GLS; hidden reasoning comes on top


@dataclass
class Estimate:
    items: int
    pending: int
    unusable: int
    """Pending items whose record is faulty or whose file is missing."""
    datasets: dict[str, int]
    usage: Usage


def estimate(
    dataset: PathLike,
    out: PathLike | None = None,
    *,
    tasks: Sequence[str] = (),
    datasets: Sequence[str] = (),
    limit: int | None = None,
    seed: int | None = None,
    gold_pages: bool = False,
    **arguments: Any,
) -> Estimate:
    """Takes the arguments of `run`. Sends nothing, and leaves `out` as it is."""
    with TemporaryDirectory() as scratch:
        benchmark = open_benchmark(Path(dataset), Path(scratch), arguments.get("encoding"))
        setup = Setup(benchmark, arguments, gold_pages)
        reasoner = setup.reasoner(needs_key=False)
        with closing(Plan(setup.benchmark, Selection(tasks, datasets, limit, seed))) as plan:
            if out:
                folder, settings = RunFolder(out), setup.settings(reasoner)
                folder.check(settings, prompt_digests(reasoner), setup.benchmark.folder)
                resume(folder, plan)
            counts = Counter(job.item.dataset for job in plan.pending())
            usable = sum(map(_is_usable, plan.pending()))
            drawn = set(Random(0).sample(range(usable), min(usable, REHEARSED_ITEMS)))
            jobs = [job for n, job in enumerate(filter(_is_usable, plan.pending())) if n in drawn]
        real = reasoner.caller
        endpoint = replace(real.endpoint, identity=None)  # nothing made up may reach a cache
        reasoner.caller = _Rehearsal(endpoint, real.prompts, real.cache, real.max_tokens)
        worker, spent = Worker(setup.benchmark, reasoner, gold_pages), []

        async def rehearse(job: Job) -> None:
            if row := await worker.row(job):
                spent.append(Usage(**row["usage"]))

        wait_for(for_each(jobs, rehearse, 1))
    scale = usable / max(1, len(jobs))
    usage = Usage(**{name: round(count * scale) for name, count in sum(spent, Usage())})
    return Estimate(plan.size, counts.total(), counts.total() - usable, dict(counts), usage)


def _is_usable(job: Job) -> bool:
    return not job.problem and all(map(os.path.isfile, as_list(job.item.source)))


class _Rehearsal(Caller):
    async def text(
        self,
        parts: Parts,
        parse: Callable[[str], T],
        max_tokens: int,
        meter: Meter,
        schema: Schema | None = None,
        may_repair: bool = True,
        **extra: Any,
    ) -> T:
        tokens = sum(
            len(part) / _CHARACTERS_PER_TOKEN
            if isinstance(part, str)
            else math.prod(part.size) / _PIXELS_PER_TOKEN
            for part in parts
        )
        output = min(_OUTPUT_TOKENS_PER_CALL, self.max_tokens or max_tokens)
        meter.spent += Usage(calls=1, input_tokens=round(tokens), output_tokens=output)
        ratings = [0.0] * len(extra["choices"]) if "choices" in extra else None
        return parse(json.dumps(ratings or _simplest(schema or {})))


def _simplest(schema: Schema) -> Any:
    if "enum" in schema:
        return schema["enum"][0]
    if "properties" in schema:
        return {name: _simplest(field) for name, field in schema["properties"].items()}
    if "items" in schema:
        return [_simplest(schema["items"])]
    return {"string": "1", "boolean": False}.get(schema.get("type", ""), 1)

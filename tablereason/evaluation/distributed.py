"""The same run on Ray Data. Workers only answer; the driver alone writes the folder."""

import json
import logging
import math
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tablereason.errors import MissingExtraError, SetupError
from tablereason.evaluation.plan import Job, Plan
from tablereason.evaluation.records import Record
from tablereason.evaluation.settings import Setup
from tablereason.evaluation.worker import Worker, for_each, wait_for

# Rows reach the driver a block at a time, so a crash repeats at most a block for each worker.
_JOBS_PER_LANE = 4
_LOCAL_TOKEN = secrets.token_hex(32)  # one for the process, since Ray remembers the first
_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


def ray_rows(plan: Plan, setup: Setup, workers: int, concurrency: int) -> Iterator[Record]:
    if not find_spec("ray"):
        raise MissingExtraError.of("A run on Ray", "ray")
    pending = plan.count_pending()
    if not pending:
        return
    size = min(concurrency * _JOBS_PER_LANE, math.ceil(pending / workers))
    jobs = (job.dumps() for job in plan.pending())
    with _connected() as ray:
        blocks = [{"jobs": "\n".join(block)} for block in iter(lambda: [*islice(jobs, size)], [])]
        results = ray.data.from_items(blocks, override_num_blocks=len(blocks)).map(
            _Actor,
            fn_constructor_args=(setup, concurrency),
            compute=ray.data.ActorPoolStrategy(size=workers),
            # Sharing a core lets more workers start than there are cores; they mostly wait.
            num_cpus=min(1, ray.cluster_resources()["CPU"] / (workers + 1)),
        )
        for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
            for result in map(json.loads, batch["result"]):
                yield from result["rows"]
                if result["stop"]:
                    raise SetupError(result["stop"])


class _Actor:
    def __init__(self, setup: Setup, concurrency: int) -> None:
        self._setup, self._concurrency = setup, concurrency
        self._worker: Worker | None = None
        self._stop: str | None = None

    def __call__(self, block: dict[str, str]) -> dict[str, str]:
        """Errors come back as data, since Ray would answer one by starting the actor again."""
        rows: list[Record | None] = []
        try:
            setup = self._setup
            worker = self._worker or Worker(setup.benchmark, setup.reasoner(), setup.gold_pages)
            self._worker = worker

            async def work(job: str) -> None:
                rows.append(await worker.row(Job.loads(job)))

            if not self._stop:
                wait_for(for_each(block["jobs"].split("\n"), work, self._concurrency))
        except SetupError as error:
            self._stop = str(error)
        return {"result": json.dumps({"rows": rows, "stop": self._stop})}


@contextmanager
def _connected() -> Iterator[Any]:
    """The caller's own Ray, else the cluster in RAY_ADDRESS, else an instance on loopback."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    address = os.getenv("RAY_ADDRESS") or "local"
    if address == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # selects loopback
    import ray

    if ray.is_initialized():
        yield ray
        return
    with TemporaryDirectory() as home:
        if address == "local":
            # Without this file a new head node asks the clouds' metadata services where it is.
            Path(home, "ray_bootstrap_config.yaml").write_text("{}")
            workers_home = {"env_vars": {"HOME": str(Path.home())}}
            # Ray would put its token in that home, where the workers do not look.
            with _variable("HOME", home), _variable("RAY_AUTH_TOKEN", _LOCAL_TOKEN):
                ray.init(address, include_dashboard=False, runtime_env=workers_home, **_QUIET)
        else:
            ray.init(address, **_QUIET)
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        try:
            yield ray
        finally:
            ray.shutdown()


@contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    before, os.environ[name] = os.environ.get(name), value
    try:
        yield
    finally:
        if before is None:
            del os.environ[name]
        else:
            os.environ[name] = before

"""Which items a run asks, and in what order. It lies on disk, so that memory stays flat."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import file_digest, sha256
from pathlib import Path

from tablereason.errors import InputError, SetupError
from tablereason.evaluation.benchmarks import Benchmark, Item
from tablereason.evaluation.records import UNREADABLE, Record, as_list


@dataclass(frozen=True)
class Selection:
    tasks: Sequence[str] = ()
    datasets: Sequence[str] = ()
    limit: int | None = None
    seed: int | None = None
    """Makes `limit` a random sample. A larger sample with the same seed contains the smaller."""

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise SetupError("--limit must be at least 1.")
        if self.seed is not None and self.limit is None:
            raise SetupError("--seed draws a sample. Give its size with --limit.")


@dataclass
class Job:
    key: str
    """Made from the record's content, since ids are missing or repeat in some benchmarks."""
    record: Record
    item: Item
    problem: str | None = None
    """Why the record cannot be asked."""

    def content(self) -> str | None:
        """Identifies what its files hold now; None if one cannot be read."""
        try:
            files = [(file, Path(file).stat()) for file in as_list(self.item.source)]
            return digest([_file_digest(file, s.st_size, s.st_mtime_ns) for file, s in files])
        except (OSError, ValueError):
            return None

    def dumps(self) -> str:
        return json.dumps([self.key, self.record, vars(self.item), self.problem], default=str)

    @classmethod
    def loads(cls, text: str) -> "Job":
        key, record, item, problem = json.loads(text)
        return cls(key, record, Item(**item), problem)


class Plan:
    def __init__(self, benchmark: Benchmark, selection: Selection) -> None:
        self._db = sqlite3.connect("", check_same_thread=False)  # a temporary file
        self._db.executescript("""
            CREATE TABLE jobs (key UNIQUE, digest, source, draw, job, done DEFAULT 0);
            CREATE INDEX by_digest ON jobs (digest);
            CREATE INDEX by_source ON jobs (source);
        """)
        for record, item, problem in _chosen(benchmark, selection):
            self._add(record, item, problem, selection.seed)
        self._db.execute(
            "DELETE FROM jobs WHERE rowid NOT IN "
            "(SELECT rowid FROM jobs ORDER BY draw, rowid LIMIT ?)",
            (selection.limit or -1,),
        )
        self.size = self.count_pending()
        if not self.size:
            raise InputError("No item has both such a task and such a dataset. Choose others.")

    def close(self) -> None:
        self._db.close()

    def mark_done(self, key: str) -> Job | None:
        """None if the plan has no such item."""
        self._db.execute("UPDATE jobs SET done = 1 WHERE key = ?", (key,))
        found = self._db.execute("SELECT job FROM jobs WHERE key = ?", (key,)).fetchone()
        return found and Job.loads(found[0])

    def is_done(self, key: str) -> bool:
        return bool(
            self._db.execute("SELECT 1 FROM jobs WHERE key = ? AND done", (key,)).fetchone()
        )

    def count_pending(self) -> int:
        return self._db.execute("SELECT count(*) FROM jobs WHERE NOT done").fetchone()[0]

    def pending(self) -> Iterator[Job]:
        """Source by source, so that the server still holds the image's prefix."""
        sources = "SELECT source FROM jobs WHERE NOT done GROUP BY source ORDER BY min(rowid)"
        jobs = "SELECT job FROM jobs WHERE source = ? AND NOT done"
        for source in self._db.execute(sources):
            yield from (Job.loads(job) for (job,) in self._db.execute(jobs, source))

    def _add(self, record: Record, item: Item, problem: str | None, seed: int | None) -> None:
        content = digest(record)
        twins = self._db.execute("SELECT count(*) FROM jobs WHERE digest = ?", (content,))
        key = f"{content}-{twins.fetchone()[0] + 1}"
        draw = "" if seed is None else digest([seed, key])
        self._db.execute(
            "INSERT INTO jobs (key, digest, source, draw, job) VALUES (?, ?, ?, ?, ?)",
            (key, content, digest(item.source), draw, Job(key, record, item, problem).dumps()),
        )


def _chosen(
    benchmark: Benchmark, selection: Selection
) -> Iterator[tuple[Record, Item, str | None]]:
    wanted = {"task": selection.tasks, "dataset": selection.datasets}
    known: dict[str, set[str]] = {kind: set() for kind in wanted}
    for record in benchmark.records():
        item, problem = _item(benchmark, record)
        names = {"task": {item.task}, "dataset": {item.dataset, item.origin or item.dataset}}
        for kind in wanted:
            known[kind] |= names[kind]
        if all(not wanted[kind] or _lower(wanted[kind]) & _lower(names[kind]) for kind in wanted):
            yield record, item, problem
    for kind in wanted:
        if unknown := [name for name in wanted[kind] if name.lower() not in _lower(known[kind])]:
            choices = ", ".join(sorted(known[kind]))
            raise InputError(f"There is no {kind} {unknown[0]!r} here. Choose from {choices}.")


def _item(benchmark: Benchmark, record: Record) -> tuple[Item, str | None]:
    try:
        if UNREADABLE not in record:
            return benchmark.item(record), None
        problem = record[UNREADABLE]
    except InputError as error:
        problem = str(error)
    except KeyError as error:
        problem = f"The record lacks the field {error}. Add it."
    except (TypeError, ValueError, AttributeError) as error:
        problem = f"A field of the record is of the wrong kind ({error}). Mend it."
    return Item(UNREADABLE, "", {}), problem


@lru_cache(maxsize=1024)
def _file_digest(file: str, size: int, modified: int) -> str:
    """Size and time are arguments so that a file that changes is read again."""
    with Path(file).open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def _lower(names: Sequence[str] | set[str]) -> set[str]:
    return {name.lower() for name in names}


def digest(value: object) -> str:
    return sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]

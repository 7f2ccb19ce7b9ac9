"""The benchmarks. To add one, subclass Benchmark in a new file and list it here."""

import re
from functools import cache
from itertools import islice
from pathlib import Path

from tablereason.errors import InputError
from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.benchmarks.chartqa import ChartQA
from tablereason.evaluation.benchmarks.custom import Custom
from tablereason.evaluation.benchmarks.longdocurl import LongDocURL
from tablereason.evaluation.benchmarks.mmlongbench import MMLongBenchDoc
from tablereason.evaluation.benchmarks.mmtab import MMTab
from tablereason.evaluation.benchmarks.papertab import PaperTab
from tablereason.evaluation.benchmarks.tablevqa import TableVQABench
from tablereason.evaluation.records import read_records

__all__ = ["KNOWN", "Benchmark", "Item", "benchmark_called", "open_benchmark"]

# The first that recognises a file gets it, so the more particular ones come first.
KNOWN: list[type[Benchmark]] = [
    MMTab,
    TableVQABench,
    ChartQA,
    LongDocURL,
    MMLongBenchDoc,
    PaperTab,
]

_RECORDS_TO_RECOGNISE = 5


def open_benchmark(path: Path, unpack_to: Path, encoding: str | None = None) -> Benchmark:
    """The benchmark in this file or folder, known by its records' fields."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    first_records = cache(
        lambda file: [*islice(read_records(file, encoding), _RECORDS_TO_RECOGNISE)]
    )
    for kind in _kinds():
        files = [file for pattern in kind.patterns for file in _matching(path, pattern)]
        files = [
            file.absolute()
            for file in (files if path.is_dir() else [path])
            if any(map(kind.recognises, first_records(file)))
        ]
        if files:
            return kind(files, unpack_to, encoding)
    raise InputError(
        f"{path} holds no questions that we know. Give a JSONL, CSV or XLSX file with the fields "
        f"source and question, or the files of {', '.join(kind.name for kind in KNOWN)}."
    )


def benchmark_called(name: str) -> Benchmark:
    """Without files, for grading a run's rows."""
    for kind in _kinds():
        if kind.name == name:
            return kind()
    raise InputError(f"This copy of tablereason has no benchmark {name}. Use the run's own copy.")


def _kinds() -> list[type[Benchmark]]:
    """A user's own list comes last, since its fields are the commonest."""
    return [*KNOWN, Custom]


def _matching(folder: Path, pattern: str) -> list[Path]:
    """In any letter case."""
    return sorted(folder.glob(re.sub("[a-zA-Z]", lambda x: f"[{x[0]}{x[0].swapcase()}]", pattern)))

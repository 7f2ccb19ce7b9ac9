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

__all__ = ["BENCHMARKS", "Benchmark", "Item", "open_benchmark"]

# The first that recognises a file gets it, so the more particular ones come first.
BENCHMARKS: dict[str, type[Benchmark]] = {
    kind.name: kind
    for kind in (MMTab, TableVQABench, ChartQA, LongDocURL, MMLongBenchDoc, PaperTab, Custom)
}

_RECORDS_TO_RECOGNISE = 5


def open_benchmark(path: Path, unpack_to: Path, encoding: str | None = None) -> Benchmark:
    """The benchmark in this file or folder, known by its records' fields."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    first_records = cache(
        lambda file: [*islice(read_records(file, encoding), _RECORDS_TO_RECOGNISE)]
    )
    for kind in BENCHMARKS.values():
        files = [file for pattern in kind.patterns for file in _matching(path, pattern)]
        files = [
            file.absolute()
            for file in (files if path.is_dir() else [path])
            if any(map(kind.recognises, first_records(file)))
        ]
        if files:
            return kind(files, unpack_to, encoding)
    raise InputError(
        f"{path} holds no questions that we know. Give a JSONL or CSV file with the fields "
        f"source and question, or the files of {', '.join(list(BENCHMARKS)[:-1])}."
    )


def _matching(folder: Path, pattern: str) -> list[Path]:
    """In any letter case."""
    return sorted(folder.glob(re.sub("[a-zA-Z]", lambda x: f"[{x[0]}{x[0].swapcase()}]", pattern)))

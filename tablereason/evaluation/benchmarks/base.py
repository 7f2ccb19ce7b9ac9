"""What a benchmark has to provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from tablereason.answer import Answer
from tablereason.evaluation.metrics.statistics import Grade
from tablereason.evaluation.records import Record, as_list, read_records


@dataclass
class Item:
    """One question, in the terms that all benchmarks share."""

    dataset: str
    """The line of the score table that it counts towards."""
    source: str | list[str]
    question: dict[str, Any]
    """The fields of a Question. With the source, this is all that a strategy gets."""
    task: str = "QA"
    origin: str = ""
    """Another name that `--datasets` finds it by."""
    evidence_pages: list[int] = field(default_factory=list)


@dataclass
class Benchmark(ABC):
    """Scoring uses only a run's own rows, so it makes a Benchmark that has no files."""

    files: list[Path] = field(default_factory=list)
    unpack_to: Path = Path()
    """Where images that lie inside the dataset's files may be written."""
    encoding: str | None = None

    name: ClassVar[str]
    patterns: ClassVar[tuple[str, ...]]
    """Its files' names inside a folder."""
    fields: ClassVar[frozenset[str]]
    """The fields by which its records are known."""
    gold_field: ClassVar[str] = "gold"
    is_judged: ClassVar[bool] = False
    """Whether a model's verdict, where there is one, is its main metric."""
    needs_judge: ClassVar[bool] = False
    """Whether its published figures are such verdicts."""

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return cls.fields <= record.keys()

    @property
    def folder(self) -> Path:
        return self.files[0].parent

    def records(self) -> Iterator[Record]:
        for file in self.files:
            yield from read_records(file, self.encoding)

    @abstractmethod
    def item(self, record: Record) -> Item: ...

    def prediction(self, item: Item, answer: Answer) -> str:
        """The answer in the form that the benchmark's own scorer parses."""
        return "; ".join(answer.answer)

    def gold(self, row: Record) -> list[str]:
        """The right values, from a line of predictions.jsonl; none if it has no gold."""
        return [str(value) for value in as_list(row.get(self.gold_field))]

    def doubt(self, row: Record) -> str | None:
        """Why the line's grade may be unfair, for the user."""
        return None

    @abstractmethod
    def grade(self, row: Record) -> Grade:
        """The tallies of a line that has gold. A failed item's prediction is empty."""

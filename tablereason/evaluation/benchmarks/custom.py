"""A user's own JSONL, JSON, CSV file or workbook of sources and questions."""

import os
import re
from collections.abc import Iterator
from itertools import product
from typing import Any, get_args

from tablereason.answer import Answer
from tablereason.errors import InputError
from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.metrics.matching import answers_match, dates_in
from tablereason.evaluation.metrics.statistics import Grade, point
from tablereason.evaluation.records import Record, as_list, field_name
from tablereason.question import StructureTask

_SOURCE_FIELDS = ("source", "image", "file", "file_name", "filename", "path")
_GOLD_FIELDS = ("gold", "answers", "expected", "expected_answer", "gold_answer", "ground_truth")
# 12,5 or 1.234,500, but not 1,234, which is also a thousand and more.
_DECIMAL_COMMA = re.compile(
    r"(?<![\d.,])(?![1-9]\d{0,2},\d{3}\b)(?:\d+|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d+(?![\d.,])"
)


class Custom(Benchmark):
    name = "custom"
    patterns = tuple(f"questions.{kind}" for kind in ("jsonl", "json", "csv", "tsv", "xlsx"))
    is_judged = True

    @classmethod
    def recognises(cls, record: Record) -> bool:
        names = set(map(field_name, record))
        return "question" in names and not names.isdisjoint(_SOURCE_FIELDS)

    def records(self) -> Iterator[Record]:
        for record in super().records():
            yield {field_name(name): value for name, value in record.items()}

    def item(self, record: Record) -> Item:
        source = next(filter(None, map(record.get, _SOURCE_FIELDS)), None)
        if not source:
            raise InputError("The record has no source. Give the path of a file.")
        if not str(record.get("question") or "").strip():
            raise InputError(f"The record for {source} has no question. Add one, or remove it.")
        paths = [
            str(self.folder / os.path.expanduser(path.strip('"').replace("\\", "/")))  # noqa: PTH111
            for path in _listed(source)
        ]
        task = str(record.get("task") or "QA")
        question = {
            "question": str(record["question"]),
            "context": str(record.get("context") or ""),
            "shape": str(record.get("shape") or "values").lower(),
            "labels": _listed(record.get("labels")),
            "pages": _pages(record.get("pages")),
            "task": task.lower() if task.lower() in get_args(StructureTask) else None,
        }
        return Item(
            str(record.get("dataset") or "").strip() or self.files[0].stem,
            paths if len(paths) > 1 else paths[0],
            {name: value for name, value in question.items() if value},
            task,
            evidence_pages=_evidence_pages(record.get("evidence_pages")),
        )

    def prediction(self, item: Item, answer: Answer) -> str:
        return str(answer)

    def gold(self, row: Record) -> list[str]:
        return next(filter(None, (_listed(row.get(name)) for name in _GOLD_FIELDS)), [])

    def grade(self, row: Record) -> Grade:
        given, gold = row["answer"] or [row["prediction"]], self.gold(row)
        pairs = product(_spellings(given), _spellings(gold))
        return {
            "accuracy": point(any(answers_match(*pair) for pair in pairs)),
            "exact": point(set(given) == set(gold)),
        }

    def doubt(self, row: Record) -> str | None:
        for value in self.gold(row):
            if len(dates := sorted(dates_in(value))) > 1:
                return (
                    f"The gold answer {value} can be {' or '.join(dates)}, so it matches only "
                    "as it is written. Write dates in one of those forms."
                )
        return None


def _listed(value: Any) -> list[str]:
    """A CSV cell holds a list as ["a", "b"] or as a|b."""
    values = as_list(value)
    values = value.split("|") if values == [value] and isinstance(value, str) else values
    return [text for value in values if (text := str(value).strip())]


def _spellings(values: list[str]) -> list[list[str]]:
    """Answers have decimal commas too, where they are copied from cells that do."""
    return [values, [_DECIMAL_COMMA.sub(_with_decimal_point, value) for value in values]]


def _with_decimal_point(number: re.Match[str]) -> str:
    return re.sub(r"[^\d,]", "", number[0]).replace(",", ".")


def _pages(value: Any) -> str:
    """As "2-5,7". A spreadsheet or pandas writes page 2 as 2.0."""
    return ",".join(page.removesuffix(".0") for page in _listed(value))


def _evidence_pages(value: Any) -> list[int]:
    return [int(page) for page in re.split(r"[,; ]+", _pages(value)) if page]

"""A user's own JSONL, JSON or CSV file of sources and questions."""

from tablereason.errors import InputError
from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.metrics.matching import answers_match
from tablereason.evaluation.metrics.statistics import Grade, point
from tablereason.evaluation.records import Record, as_list
from tablereason.question import Question

_SOURCE_FIELDS = ("source", "image", "file")


class Custom(Benchmark):
    name = "custom"
    patterns = ("questions.jsonl", "questions.json", "questions.csv")
    is_judged = True

    @classmethod
    def recognises(cls, record: Record) -> bool:
        return "question" in record and any(name in record for name in _SOURCE_FIELDS)

    def item(self, record: Record) -> Item:
        source = next(filter(None, map(record.get, _SOURCE_FIELDS)), None)
        if not source:
            raise InputError("The record has no source. Give the path of a file.")
        paths = [str(self.folder / path) for path in as_list(source)]
        question = {name: record[name] for name in Question.model_fields if record.get(name)}
        if isinstance(labels := question.get("labels"), str):
            listed = as_list(labels) if labels.startswith("[") else labels.split("|")
            question["labels"] = [str(label).strip() for label in listed]
        if isinstance(question.get("pages"), int):
            question["pages"] = [question["pages"]]
        return Item(
            str(record.get("dataset") or self.files[0].stem),
            paths if len(paths) > 1 else paths[0],
            question,
            evidence_pages=[int(page) for page in as_list(record.get("evidence_pages"))],
        )

    def grade(self, row: Record) -> Grade:
        gold = self.gold(row)
        return {
            "accuracy": point(answers_match(row["answer"], gold)),
            "exact": point(set(row["answer"]) == set(gold)),
        }

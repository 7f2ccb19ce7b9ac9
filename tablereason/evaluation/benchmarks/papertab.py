"""PaperTab and FetaTab as MDocAgent lays them out: `samples.json` beside `documents/`."""

from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.benchmarks.mmlongbench import find_document
from tablereason.evaluation.metrics.matching import answers_match
from tablereason.evaluation.metrics.similarity import rouge_l
from tablereason.evaluation.metrics.statistics import Grade, point
from tablereason.evaluation.records import Record


class PaperTab(Benchmark):
    name = "PaperTab/FetaTab"
    patterns = ("samples.json",)
    fields = frozenset({"doc_id", "question", "answer"})
    is_judged = needs_judge = True

    def item(self, record: Record) -> Item:
        return Item(
            self.folder.resolve().name,
            find_document(self.folder, record["doc_id"]),
            {"question": record["question"], "shape": "text"},
            evidence_pages=[index + 1 for index in record.get("page_ids") or []],
        )

    def grade(self, row: Record) -> Grade:
        predicted, gold = row["prediction"], self.gold(row)
        return {
            "accuracy": point(answers_match(predicted, gold)),
            "rouge_l": point(rouge_l(predicted, " ".join(gold))),
        }

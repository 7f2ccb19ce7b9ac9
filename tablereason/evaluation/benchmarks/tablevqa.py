"""TableVQA-Bench: one Parquet or JSONL file for each of its four splits."""

from collections.abc import Iterator
from hashlib import sha256

from tablereason.answer import Answer
from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.benchmarks.claims import claim_question
from tablereason.evaluation.metrics.matching import answers_match
from tablereason.evaluation.metrics.statistics import Grade, point
from tablereason.evaluation.records import Record, read_records

_FACTS = "vtabfact"
_VERDICTS = {"1": "True", "0": "False"}


class TableVQABench(Benchmark):
    name = "TableVQA-Bench"
    patterns = tuple(
        f"{folder}{split}*.{suffix}"
        for folder in ("", "data/")
        for split in ("vwtq", _FACTS, "fintabnetqa")
        for suffix in ("parquet", "jsonl")
    )
    fields = frozenset({"qa_id", "question", "gt"})

    def records(self) -> Iterator[Record]:
        for file in self.files:
            for record in read_records(file):
                if isinstance(image := record.get("image"), dict):
                    record["image"] = self._unpack(image["bytes"])
                yield {"split": file.stem.partition("-")[0]} | record

    def _unpack(self, data: bytes) -> str:
        file = self.unpack_to / sha256(data).hexdigest()[:24]
        if not file.is_file() or file.stat().st_size != len(data):
            self.unpack_to.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
        return file.name

    def item(self, record: Record) -> Item:
        unpacked = self.unpack_to / record["image"]
        image = str(unpacked if unpacked.is_file() else self.folder / record["image"])
        if record["split"] == _FACTS:
            question = claim_question(record["question"], [*_VERDICTS.values()])
            return Item(_FACTS, image, question, "TFV")
        return Item(record["split"], image, {"question": record["question"]})

    def prediction(self, item: Item, answer: Answer) -> str:
        return "|".join(answer.answer)

    def gold(self, row: Record) -> list[str]:
        gold = str(row.get("gt", ""))
        return [_VERDICTS.get(gold, gold)] if row["split"] == _FACTS else gold.split("|")

    def grade(self, row: Record) -> Grade:
        predicted, gold = row["prediction"].split("|"), self.gold(row)
        return {
            "accuracy": point(answers_match(predicted, gold)),
            "exact": point(set(predicted) == set(gold)),
        }

"""ChartQA: `test_human.json` and `test_augmented.json` beside `png/`."""

from collections.abc import Iterator

from tablereason.answer import Answer
from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.metrics.matching import answers_match
from tablereason.evaluation.metrics.quantities import plain_number
from tablereason.evaluation.metrics.statistics import Grade, point
from tablereason.evaluation.records import Record, as_list, read_records

_TOLERANCE = 0.05


class ChartQA(Benchmark):
    name = "ChartQA"
    patterns = ("*_human.json", "*_augmented.json", "test/test_*.json")
    fields = frozenset({"imgname", "query", "label"})
    gold_field = "label"

    def records(self) -> Iterator[Record]:
        for file in self.files:
            for record in read_records(file):
                yield {"split": file.stem} | record

    def item(self, record: Record) -> Item:
        image = self.folder / "png" / record["imgname"]
        return Item(record["split"], str(image), {"question": record["query"]})

    def prediction(self, item: Item, answer: Answer) -> str:
        values = ", ".join(map(plain_number, answer.answer))
        return f"[{values}]" if len(answer.answer) > 1 else values

    def grade(self, row: Record) -> Grade:
        predicted, gold = row["prediction"], str(row["label"])
        return {
            "relaxed_accuracy": point(_is_within_tolerance(predicted, gold)),
            "accuracy": point(answers_match(_values(predicted), _values(gold))),
        }


def _values(text: str) -> list[str]:
    """Its lists are written without quotation marks."""
    return text[1:-1].split(",") if text.startswith("[") else as_list(text)


def _is_within_tolerance(predicted: str, gold: str) -> bool:
    """ChartQA's own rule, under which 2016 passes for 2019."""
    try:
        given, wanted = (
            float(text.rstrip("%")) / (100 if text.endswith("%") else 1)
            for text in (predicted, gold)
        )
    except ValueError:
        return predicted.lower() == gold.lower()
    return abs(given - wanted) <= _TOLERANCE * abs(wanted)

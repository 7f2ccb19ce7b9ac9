"""MMLongBench-Doc: `samples.json` beside the PDFs, or beside `documents/`."""

import math
import re
from pathlib import Path
from typing import ClassVar

from rapidfuzz.distance import Levenshtein

from tablereason.answer import Answer
from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.metrics.quantities import plain_number
from tablereason.evaluation.metrics.statistics import Grade, point
from tablereason.evaluation.records import Record, as_list

NOT_ANSWERABLE = "Not answerable"

_TOLERANCE = 0.01
_LEAST_SIMILARITY = 0.5
# Addresses, file names, page references, times, whole numbers, telephone numbers and dates.
_NEEDS_EXACT_MATCH = re.compile(
    r"(?s).*(?:https://|[ap]\.m\.).*|.*(?:\.py|ipynb)|page.*|\d+(?:[-\s]\d+)?|\d{4}(?:[-\s]\d\d){2}"
    r"|[\w.%+-]+@[\w.-]+\.[a-z]{2,}"
)


class MMLongBenchDoc(Benchmark):
    """Its rules are methods, so that LongDocURL can change some of them."""

    name = "MMLongBench-Doc"
    patterns: ClassVar[tuple[str, ...]] = ("samples.json", "data/samples.json")
    fields = frozenset({"doc_id", "question", "answer_format"})

    def item(self, record: Record) -> Item:
        source, pages = find_document(self.folder, record["doc_id"]), record.get("evidence_pages")
        question = {"question": record["question"]}
        return Item(self.name, source, question, evidence_pages=[*map(int, as_list(pages))])

    def prediction(self, item: Item, answer: Answer) -> str:
        values = [plain_number(value) for value in answer.answer]
        if answer.support == "not_found" or not values:
            return NOT_ANSWERABLE
        return values[0] if len(values) == 1 else repr(values)

    def grade(self, row: Record) -> Grade:
        predicted, answerable = row["prediction"], row["gold"] != NOT_ANSWERABLE
        score = self.score(predicted, row) if predicted else 0
        pages = "single page" if len(as_list(row.get("evidence_pages"))) == 1 else "across pages"
        kinds = [pages if answerable else "unanswerable", *as_list(row.get("evidence_sources"))]
        kinds += as_list(row.get("task_tag"))
        return {
            "accuracy": point(score),
            "f1": (2 * score * answerable, answerable + (predicted != NOT_ANSWERABLE)),
            **{f"accuracy: {kind}": point(score) for kind in kinds},
        }

    def score(self, predicted: str, row: Record) -> float:
        form = row["answer_format"]
        if form == "List":
            given, wanted = ([self.clean(v) for v in as_list(x)] for x in (predicted, row["gold"]))
            return self.score_list(given, wanted) if given and wanted else 0
        value, gold = self.clean(predicted), self.clean(row["gold"])
        if form in ("Int", "Integer", "Float") and is_number(gold):
            if not is_number(value):
                return 0
            if form == "Float":
                return _is_close(float(value), float(gold))
            return self.same_integer(float(value), float(gold))
        return value == gold if _NEEDS_EXACT_MATCH.fullmatch(gold) else similarity(value, gold)

    def clean(self, value: object) -> str:
        text = re.sub(r"\s?\([^()]*\)", "", str(value).lower()).strip()
        return re.sub(r"""^['"]|['"]$""", "", text).strip().lstrip("$").rstrip("%").strip()

    def same_integer(self, predicted: float, gold: float) -> bool:
        return int(predicted) == int(gold)

    def score_list(self, predicted: list[str], gold: list[str]) -> float:
        predicted, gold = sorted(predicted), sorted(gold)
        if len(predicted) != len(gold) or is_literal(gold[0]):
            return predicted == gold
        return min(map(similarity, predicted, gold))


def find_document(folder: Path, name: str) -> str:
    beside = folder / name
    return str(beside if beside.exists() else folder / "documents" / name)


def similarity(predicted: str, gold: str) -> float:
    value = Levenshtein.normalized_similarity(predicted, gold)
    return value if value > _LEAST_SIMILARITY else 0


def is_literal(gold: str) -> bool:
    return is_number(gold) or bool(_NEEDS_EXACT_MATCH.fullmatch(gold))


def is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _is_close(predicted: float, gold: float) -> bool:
    """Within the tolerance, or equal at the shorter one's decimals, as a share or a percentage."""
    for wanted in (gold / 100, gold, gold * 100):
        decimals = max(2, min(len(str(number).partition(".")[2]) for number in (predicted, wanted)))
        if round(predicted, decimals) == round(wanted, decimals):
            return True
        if math.isclose(predicted, wanted, rel_tol=_TOLERANCE):
            return True
    return False

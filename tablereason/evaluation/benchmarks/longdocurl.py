"""LongDocURL: a JSONL file, with its PDFs or page images anywhere below its folder."""

import re
from functools import cached_property
from pathlib import PurePosixPath

from tablereason.evaluation.benchmarks.base import Item
from tablereason.evaluation.benchmarks.mmlongbench import MMLongBenchDoc, is_literal, similarity
from tablereason.evaluation.records import Record

_UNIT = re.compile(r"(?:kg|mm?|meters|acres|minutes|miles?|million|thousand|billion)$")


class LongDocURL(MMLongBenchDoc):
    name = "LongDocURL"
    patterns = ("LongDocURL*.jsonl", "data/LongDocURL*.jsonl")
    fields = frozenset({"question_id", "doc_no", "question", "answer_format"})

    def item(self, record: Record) -> Item:
        question, pages = {"question": record["question"]}, record.get("evidence_pages") or []
        pdf = PurePosixPath(record.get("pdf_path") or f"{record['doc_no']}.pdf").name
        if pdf in self._files or not record.get("images"):
            return Item(self.name, self._find(pdf), question, evidence_pages=pages)
        # The images are a window of the document, whose first page becomes page 1.
        images = [self._find(PurePosixPath(image).name) for image in record["images"]]
        skipped = record["start_end_idx"][0] - 1
        return Item(self.name, images, question, evidence_pages=[page - skipped for page in pages])

    @cached_property
    def _files(self) -> dict[str, str]:
        """By name, since the records hold the absolute paths of the authors' machine."""
        files = (file for suffix in ("pdf", "png") for file in self.folder.rglob(f"*.{suffix}"))
        return {file.name: str(file) for file in files}

    def _find(self, name: str) -> str:
        return self._files.get(name, str(self.folder / name))

    def clean(self, value: object) -> str:
        text = "-".join(map(str, value.values())) if isinstance(value, dict) else str(value)
        return super().clean(_UNIT.sub("", text.lower().strip().replace(",", ""))).lstrip("£")

    def same_integer(self, predicted: float, gold: float) -> bool:
        return predicted == gold

    def score_list(self, predicted: list[str], gold: list[str]) -> float:
        if is_literal(gold[0]):
            return predicted == gold
        found = sum(max(similarity(value, wanted) for value in predicted) for wanted in gold)
        return found / len(gold) * min(1, len(gold) / len(predicted)) ** 0.5

"""MMTab-eval: questions, claims, table-to-text and six tasks about a table's structure."""

import re
from functools import cached_property
from pathlib import Path

from tablereason.answer import Answer
from tablereason.evaluation.benchmarks.base import Benchmark, Item
from tablereason.evaluation.benchmarks.mmtab import grading, predictions, wording
from tablereason.evaluation.metrics.statistics import Grade
from tablereason.evaluation.records import Record, read_records

_STRUCTURE_TASKS = {
    "TSD": "size",
    "TCE": "cell_text",
    "TCL": "cell_position",
    "RCE": "row_or_column",
    "MCD": "merged",
    "TR": "table",
}
_IMAGE_FOLDERS = ("images", "all_test_image", "MMTab-eval_table_images_23K/all_test_image")


class MMTab(Benchmark):
    name = "MMTab"
    patterns = ("items.json", "MMTab-eval_test_data*.json")
    fields = frozenset({"image_id", "input", "task_type", "dataset_name"})

    def item(self, record: Record) -> Item:
        kind, origin, prompt = _kind(record), record["dataset_name"], record["input"]
        query, title = record.get("original_query"), self._titles.get(record["image_id"], "")
        if kind in _STRUCTURE_TASKS:
            question = {"question": prompt, "shape": "text", "task": _STRUCTURE_TASKS[kind]}
        elif query in (None, "", "None") or record["task_type"] not in ("TQA", "TFV"):
            question = {"question": prompt, "shape": "text" if kind == "text" else "values"}
        elif kind == "TFV":
            question = wording.claim(prompt, query, title)
        else:
            question = wording.question(prompt, query, title, is_text=kind == "text")
        dataset = record["task_type"] if kind in _STRUCTURE_TASKS else origin
        image = self._images / f"{record['image_id']}.jpg"
        return Item(dataset, str(image), question, record["task_type"], origin)

    def prediction(self, item: Item, answer: Answer) -> str:
        for step in answer.steps:
            if step.name == "structure" and "result" in step.output:
                return predictions.STRUCTURE[item.question["task"]](step.output["result"])
        if item.question.get("shape") == "text":
            return " ".join(answer.answer)
        is_one_label = item.task == "TFV" and len(answer.answer) == 1
        return predictions.answer(answer.answer[0] if is_one_label else answer.answer)

    def gold(self, row: Record) -> list[str]:
        if _kind(row) in ("TQA", "TFV"):
            return [str(value) for value in row.get("answer_list") or []]
        return [row["output"]] if row.get("output") else []

    def grade(self, row: Record) -> Grade:
        # A draft inside thinking, closed or not, is not an answer.
        predicted = re.sub(r"(?s)<think>.*?(?:</think>|$)", "", row["prediction"])
        return grading.GRADERS[_kind(row)](predicted, row)

    @cached_property
    def _images(self) -> Path:
        folders = [self.folder / name for name in _IMAGE_FOLDERS]
        return next(filter(Path.is_dir, folders), folders[1])

    @cached_property
    def _titles(self) -> dict[str, str]:
        files = [
            *self.folder.glob("tables.json"),
            *self.folder.glob("MMTab-eval_test_tables*.json"),
        ]
        tables = (table for file in files for table in read_records(file))
        return {t.get("image_id", ""): str(t.get("table_title") or "").strip() for t in tables}


def _kind(record: Record) -> str:
    task = record["task_type"].removeprefix("OOD_")
    is_text = task not in grading.GRADERS or (task, record["dataset_name"]) == ("TQA", "FeTaQA")
    return "text" if is_text else task

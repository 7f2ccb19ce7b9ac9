"""A finished or running run, read back and graded."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from tablereason.answer import Usage
from tablereason.evaluation.benchmarks import benchmark_called
from tablereason.evaluation.folder import RunFolder, read_lines
from tablereason.evaluation.metrics.statistics import Grade, point
from tablereason.evaluation.records import Record

JUDGE = "judge"
PAGE_RECALL = "page_recall"
_MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError)


@dataclass(slots=True)
class Outcome:
    key: str
    dataset: str
    failed: bool
    support: str
    grade: Grade
    """Empty if the item has no gold."""
    doubt: str | None
    usage: Usage
    """What the answer costs without the reply cache."""
    reused_replies: bool
    seconds: float


class Results:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.folder = RunFolder(path)
        self.manifest = self.folder.manifest()
        self.benchmark = benchmark_called(self.manifest["settings"]["benchmark"])
        self.verdicts_file = self.folder.path / "judgements.jsonl"

    def verdicts(self) -> dict[str, Record]:
        """Those of the judge that was used last."""
        verdicts = list(read_lines(self.verdicts_file))
        return {v["key"]: v for v in verdicts if v["judge"] == verdicts[-1]["judge"]}

    def gold(self, row: Record) -> list[str]:
        try:
            return self.benchmark.gold(row)
        except _MALFORMED:
            return []

    def outcomes(self) -> Iterator[Outcome]:
        verdicts = self.verdicts()
        for row in self.folder.rows():
            row["prediction"] = row["prediction"] or ""  # pandas saves an empty text as null
            item, grade = row["item"], self._grade(row, verdicts)
            if evidence := set(item["evidence_pages"]):
                grade[PAGE_RECALL] = point(len(evidence & set(row["pages"])) / len(evidence))
            saved = sum((Usage(**step["saved"]) for step in row["steps"]), Usage())
            yield Outcome(
                key=item["key"],
                dataset=item["dataset"],
                failed=bool(row["error"]),
                support=row["support"],
                grade=grade,
                doubt=self.benchmark.doubt(row),
                usage=Usage(**row["usage"]) + saved,
                reused_replies=saved.calls > 0,
                seconds=item["seconds"],
            )

    def _grade(self, row: Record, verdicts: dict[str, Record]) -> Grade:
        try:
            grade = self.benchmark.grade(row) if self.gold(row) else {}
        except _MALFORMED:  # a gold of the wrong shape; it is reported as not graded
            return {}
        verdict = verdicts.get(verdict_key(row)) if row["prediction"] else {"score": 0}
        if not (grade and verdicts and verdict):
            return grade
        judged = {JUDGE: point(verdict["score"])}
        return judged | grade if self.benchmark.is_judged else grade | judged


def verdict_key(row: Record) -> str:
    """A verdict holds for one answer to one item."""
    answer = sha256(json.dumps(row["prediction"]).encode()).hexdigest()[:12]
    return f"{row['item']['key']}-{answer}"

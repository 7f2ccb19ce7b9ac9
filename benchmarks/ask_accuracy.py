"""Accuracy of finished runs on an MMTab folder: by dataset, by part of the tables, by support.

python benchmarks/ask_accuracy.py RUN...
"""

import sys
from collections import defaultdict
from hashlib import sha256

from tablereason.evaluation import answers_match
from tablereason.evaluation.folder import RunFolder

QUESTION_SETS = ("WTQ", "HiTab", "TAT-QA", "AIT-QA")


def part(row):
    is_unseen = sha256(row["image_id"].encode()).digest()[0] % 4 == 3
    return "unseen quarter" if is_unseen else "tuning tables"


def groups(row):
    if row["task_type"] == "TFV":
        return ["fact checking", f"claims of {row['dataset_name']}"]
    if row["task_type"] != "TQA" or row["dataset_name"] not in QUESTION_SETS:
        return []
    support = "error" if row["error"] else f"support {row['support']}"
    return ["all questions", part(row), row["dataset_name"], support]


def show(folder):
    verdicts = defaultdict(list)
    for row in RunFolder(folder).rows():
        for group in groups(row):
            verdicts[group].append(answers_match(row["answer"] or [], row["answer_list"]))
    print(folder)
    for group, right in sorted(verdicts.items()):
        print(f"  {group:24}{sum(right):4} of {len(right):3}  {sum(right) / len(right):.1%}")


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        show(folder)

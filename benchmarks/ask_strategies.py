"""The strategies on the same questions: accuracy, calls, tokens and time, with nothing cached.

python benchmarks/ask_strategies.py MMTAB_FOLDER [--questions 20] [--model NAME]

Tables are drawn by a seed, and up to three questions are asked of each.
"""

import random
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean

import typer
from ask_accuracy import QUESTION_SETS
from PIL import Image

from tablereason import TableReasoner, TableReasonError
from tablereason.answer import Usage
from tablereason.evaluation import answers_match
from tablereason.evaluation.benchmarks.mmtab import MMTab
from tablereason.models.local.engine import load_engine
from tablereason.models.names import DEFAULT_MODEL


def sample(benchmark, count):
    by_table = defaultdict(list)
    for record in benchmark.records():
        if record["task_type"] == "TQA" and record["dataset_name"] in QUESTION_SETS:
            by_table[record["image_id"]].append(record)
    tables = random.Random(0).sample(sorted(by_table), len(by_table))
    return [record for table in tables for record in by_table[table][:3]][:count]


def measure(reasoner, benchmark, records):
    rows, seen = [], set()
    for record in records:
        item, started = benchmark.item(record), time.process_time()
        try:
            answer = reasoner.invoke({"source": item.source, **item.question})
            values, steps = answer.answer, answer.steps
        except TableReasonError as error:
            values, steps = None, error.steps
        usage = sum((step.usage for step in steps), Usage())
        is_right = answers_match(values or [], record["answer_list"])
        seconds = time.process_time() - started
        rows.append((is_right, values is None, usage, seconds, item.source not in seen))
        seen.add(item.source)
    return rows


def main(
    folder: Path,
    questions: int = 20,
    model: str = DEFAULT_MODEL,
    strategy: list[str] = ["grounded", "direct", "gls", "cot", "rot"],  # noqa: B006
):
    benchmark = MMTab([folder / "items.json"])
    records = sample(benchmark, questions)
    for name in ("direct", "grounded"):  # loading is not timed
        warm_up = {"source": Image.open(Path(__file__).parents[1] / "examples/table.png")}
        TableReasoner(model, name, cache=False).invoke(
            warm_up | {"question": "Revenue of Harbour?"}
        )
    print("strategy  right errors calls  in  cached  out | CPU s: mean, first and later of a table")
    for name in strategy:
        load_engine(model.removeprefix("local:")).forget_images()
        rows = measure(TableReasoner(model, name, cache=False), benchmark, records)
        right, errors, usages, seconds, is_first = zip(*rows, strict=True)
        costs = " ".join(f"{count / len(rows):6.1f}" for _, count in sum(usages, Usage()))
        first, later = (
            mean(s for s, first in zip(seconds, is_first, strict=True) if first == wanted)
            for wanted in (True, False)
        )
        times = f"{mean(seconds):.2f} {first:.2f} {later:.2f}"
        print(f"{name:9} {sum(right):3} {sum(errors):3} {costs} | {times}", flush=True)


if __name__ == "__main__":
    typer.run(main)

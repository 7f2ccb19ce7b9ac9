"""Grades gold answers and wrong ones, which shows whether the metrics tell them apart.

    python benchmarks/run_gold.py DATA/mmtab DATA/docs

Answers take the way of a strategy's: through the benchmark's `prediction`, then its grading. A
wrong answer is another label, or the gold of the dataset's next item that has a different one.
"""

import sys
from collections import defaultdict
from pathlib import Path

from tablereason.answer import Answer
from tablereason.evaluation.benchmarks import open_benchmark
from tablereason.evaluation.records import as_list
from tablereason.evaluation.scoring import Metric


def wrong_answer(item, gold, others):
    candidates = [[label] for label in item.question.get("labels", [])] or others
    return next(other for other in candidates if set(other) != set(gold))


def report(path):
    benchmark, datasets = open_benchmark(path, Path()), defaultdict(list)
    for record in benchmark.records():
        item, row = benchmark.item(record), record | {"gold": record.get("answer")}
        datasets[item.dataset].append((item, row, benchmark.gold(row) or as_list(row["gold"])))
    for name, cases in sorted(datasets.items()):
        tallies = defaultdict(lambda: defaultdict(list))
        golds = [gold for *_, gold in cases]
        for n, (item, row, gold) in enumerate(cases):
            answers = {"gold": gold, "wrong": wrong_answer(item, gold, golds[n:] + golds)}
            for kind, values in answers.items():
                prediction = benchmark.prediction(item, Answer(answer=values))
                for metric, tally in benchmark.grade(row | {"prediction": prediction}).items():
                    tallies[metric][kind].append(tally)
        for metric, kinds in tallies.items():
            if ":" not in metric:
                figures = (f"{kind} {Metric.of(metric, kinds[kind]).value:6.1%}" for kind in kinds)
                print(f"{name:16}{metric:14}{len(kinds['gold']):4} items ", *figures)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        report(Path(argument))

"""Runs side by side, on the items that all of them have."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from tablereason.errors import InputError
from tablereason.evaluation.metrics.statistics import Tally, paired_p_value, point, value_of
from tablereason.evaluation.results import Outcome, Results
from tablereason.evaluation.scoring import Metric, by_dataset, is_right, main_metric

ALL = "all"

# One item's outcome in each run, and the metric that it is compared by.
Aligned = list[tuple[str, list[Outcome]]]


class Standing(BaseModel):
    """One run on one dataset. Costs are means per item, as without the reply cache."""

    run: str
    score: Metric
    errors: int
    p_value: float | None
    """Of the difference from the first run."""
    recovery: float | None
    """The share that it gets right of the items that every other run gets wrong."""
    calls: float
    input_tokens: float
    cached_tokens: float
    output_tokens: float
    seconds: float


class DatasetComparison(BaseModel):
    metric: str
    items: int
    any_correct: float
    runs: list[Standing]


class Comparison(BaseModel):
    runs: dict[str, str]
    """Each run's model, strategy and options."""
    datasets: dict[str, DatasetComparison]
    notes: list[str]


class AlignedRuns:
    def __init__(self, folders: Sequence[str | os.PathLike[str]]) -> None:
        paths = [Path(folder).resolve() for folder in folders]
        if not paths or len(set(paths)) < len(paths):
            raise InputError("Give each run's folder once.")
        self.results = [Results(folder) for folder in folders]
        short = [path.name for path in paths]
        self.names = short if len(set(short)) == len(short) else [*map(str, folders)]
        runs = [{outcome.key: outcome for outcome in run.outcomes()} for run in self.results]
        self.items: dict[str, Aligned] = {}
        for dataset, group in by_dataset(runs[0].values()).items():
            shared = ([run[o.key] for run in runs] for o in group if all(o.key in r for r in runs))
            if graded := [
                (name, outcomes) for outcomes in shared if (name := main_metric(outcomes))
            ]:
                common = main_metric([outcome for _, outcomes in graded for outcome in outcomes])
                self.items[dataset] = [(common or name, outcomes) for name, outcomes in graded]
        compared = sum(map(len, self.items.values()))
        if not compared:
            raise InputError("The runs share no item that has gold. Run them on the same items.")
        self.notes = [
            f"{len(run) - compared} items of {name} are left out: they lack gold, or another run "
            "lacks them."
            for name, run in zip(self.names, runs, strict=True)
            if len(run) > compared
        ] + [
            f"{name} took replies from the cache: its tokens count them, its time does not."
            for name, run in zip(self.names, runs, strict=True)
            if any(outcome.reused_replies for outcome in run.values())
        ]

    @cached_property
    def comparison(self) -> Comparison:
        datasets = {
            name: self._compare(items, pooled=len({metric for metric, _ in items}) > 1)
            for name, items in self.items.items()
        }
        if len(datasets) > 1:
            everything = [item for items in self.items.values() for item in items]
            datasets[ALL] = self._compare(everything, pooled=True)
        described = (_described(results.manifest["settings"]) for results in self.results)
        runs = dict(zip(self.names, described, strict=True))
        return Comparison(runs=runs, datasets=datasets, notes=self.notes)

    def _compare(self, items: Aligned, pooled: bool) -> DatasetComparison:
        def tally(metric: str, outcome: Outcome) -> Tally:
            return (
                point(value_of(metric, outcome.grade[metric])) if pooled else outcome.grade[metric]
            )

        metric, runs = "mean score" if pooled else items[0][0], range(len(self.names))
        tallies = [[tally(name, outcomes[run]) for name, outcomes in items] for run in runs]
        right = [
            [is_right(outcome.grade[name]) for outcome in outcomes] for name, outcomes in items
        ]
        standings = []
        for run in runs:
            own = [outcomes[run] for _, outcomes in items]
            left_to_it = [flags[run] for flags in right if sum(flags) == flags[run]]
            usage = sum((outcome.usage for outcome in own[1:]), own[0].usage)
            standings.append(
                Standing(
                    run=self.names[run],
                    score=Metric.of(metric, tallies[run]),
                    errors=sum(outcome.failed for outcome in own),
                    p_value=paired_p_value(metric, tallies[0], tallies[run]) if run else None,
                    recovery=fmean(left_to_it) if left_to_it and len(runs) > 1 else None,
                    seconds=fmean(outcome.seconds for outcome in own),
                    **{name: count / len(own) for name, count in usage},
                )
            )
        any_correct = fmean(map(any, right))
        return DatasetComparison(
            metric=metric, items=len(items), any_correct=any_correct, runs=standings
        )


def _described(settings: dict[str, Any]) -> str:
    options = (f"{name}={value}" for name, value in settings["options"].items())
    return ", ".join([settings["model"], settings["strategy"], *options])


def compare(*folders: str | os.PathLike[str]) -> Comparison:
    """The first run is the baseline of the significance tests."""
    return AlignedRuns(folders).comparison

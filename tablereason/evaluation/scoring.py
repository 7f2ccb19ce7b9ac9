"""A run's metrics, dataset by dataset."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from pydantic import BaseModel

from tablereason.answer import Usage
from tablereason.evaluation.metrics.statistics import Tally, estimate, point
from tablereason.evaluation.results import PAGE_RECALL, Outcome, Results


class Metric(BaseModel):
    """From 0 to 1, with a 95% confidence interval over `n` items."""

    value: float
    low: float
    high: float
    n: int

    @classmethod
    def of(cls, name: str, tallies: Sequence[Tally]) -> "Metric":
        value, low, high = estimate(name, tallies)
        return cls(value=value, low=low, high=high, n=len(tallies))


class DatasetScore(BaseModel):
    """Items are right, wrong, errors or without gold. In the metrics an error earns nothing."""

    items: int
    right: int
    wrong: int
    errors: int
    without_gold: int
    metrics: dict[str, Metric]
    """The main one first."""
    by_support: dict[str, Metric]
    """The share of right answers among those with each `support`."""


class Score(BaseModel):
    benchmark: str
    items: int
    missing: int
    """Items that the run has not reached; no metric counts them."""
    errors: int
    judge: str | None
    usage: Usage
    datasets: dict[str, DatasetScore]
    by_support: dict[str, Metric]
    notes: list[str]


def score(folder: str | os.PathLike[str]) -> Score:
    results = Results(folder)
    outcomes = list(results.outcomes())
    missing = results.manifest["items"] - len(outcomes)
    judge = next((verdict["judge"] for verdict in results.verdicts().values()), None)
    notes = [f"{missing} items have no result yet. Repeat the run's command."] if missing else []
    if doubts := [outcome.doubt for outcome in outcomes if outcome.doubt]:
        notes.append(f"{len(doubts)} grades are in doubt. {doubts[0]}")
    if results.benchmark.needs_judge and not judge:
        notes.append(f"Published figures for {results.benchmark.name} need --judge MODEL.")
    return Score(
        benchmark=results.benchmark.name,
        items=len(outcomes),
        missing=missing,
        errors=sum(outcome.failed for outcome in outcomes),
        judge=judge,
        usage=sum((outcome.usage for outcome in outcomes), Usage()),
        datasets={name: _score(group) for name, group in by_dataset(outcomes).items()},
        by_support=_by_support(outcomes),
        notes=notes,
    )


def by_dataset(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in sorted(outcomes, key=lambda outcome: (outcome.dataset.lower(), outcome.key)):
        groups[outcome.dataset].append(outcome)
    return groups


def main_metric(outcomes: Sequence[Outcome]) -> str | None:
    """The first that all these have, if they have gold."""
    shared = (name for name in outcomes[0].grade if all(name in o.grade for o in outcomes))
    return next((name for name in shared if name != PAGE_RECALL), None)


def is_right(tally: Tally) -> bool:
    return tally[1] > 0 and tally[0] >= tally[1]


def _score(outcomes: list[Outcome]) -> DatasetScore:
    tallies = defaultdict(list)
    for outcome in outcomes:
        for name, tally in outcome.grade.items():
            tallies[name].append(tally)
    errors = sum(outcome.failed for outcome in outcomes)
    verdicts = [right for _, right in _verdicts(outcomes)]
    return DatasetScore(
        items=len(outcomes),
        right=verdicts.count(True),
        wrong=verdicts.count(False),
        errors=errors,
        without_gold=len(outcomes) - errors - len(verdicts),
        metrics={
            name: Metric.of(name, tallies[name])
            for name in sorted(tallies, key=lambda name: name if ":" in name else "")
        },
        by_support=_by_support(outcomes),
    )


def _verdicts(outcomes: list[Outcome]) -> Iterator[tuple[Outcome, bool]]:
    """The answers that have gold, and whether each is right."""
    for outcome in outcomes:
        if not outcome.failed and (metric := main_metric([outcome])):
            yield outcome, is_right(outcome.grade[metric])


def _by_support(outcomes: list[Outcome]) -> dict[str, Metric]:
    """Free text is left out, since overlap with the gold never says that it is right."""
    tallies = defaultdict(list)
    for outcome, right in _verdicts(outcomes):
        if main_metric([outcome]) != "rouge_l":
            tallies[outcome.support].append(point(right))
    return {support: Metric.of("accuracy", tallies[support]) for support in sorted(tallies)}

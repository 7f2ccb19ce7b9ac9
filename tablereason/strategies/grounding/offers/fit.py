"""How well a part of a plan accounts for the words of a question."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

_IDLE_OPERATION_COST = 0.9


@dataclass(frozen=True)
class Fit:
    explained: Mapping[str, float] = field(default_factory=dict)
    """What it earns for each term of the question. A term is paid for once in a whole plan."""
    bonus: float = 0.0
    cues: tuple[Mapping[str, float], ...] = ()
    """The same for the words that call for each operation."""

    def __add__(self, other: "Fit | float") -> "Fit":
        if not isinstance(other, Fit):
            return Fit(self.explained, self.bonus + other, self.cues)
        explained = dict(self.explained)
        for term, worth in other.explained.items():
            explained[term] = max(worth, explained.get(term, 0))
        return Fit(explained, self.bonus + other.bonus, self.cues + other.cues)

    @cached_property
    def score(self) -> float:
        # In "the average price", a header with both words leaves no call for calculating.
        idle = sum(all(self.explained.get(t, 0) >= cue[t] for t in cue) for cue in self.cues if cue)
        return sum(self.earnings.values()) + self.bonus - _IDLE_OPERATION_COST * idle

    @cached_property
    def earnings(self) -> Mapping[str, float]:
        return sum(map(Fit, self.cues), Fit(self.explained)).explained

    def beyond(self, other: "Fit") -> list[str]:
        """The words that this accounts for, and the other hardly does."""
        return [
            term
            for term, worth in self.earnings.items()
            if " " not in term and worth > 1.5 * other.earnings.get(term, 0) and worth >= 0.3
        ]

    def with_useful(self, others: Iterable["Fit"]) -> "Fit":
        fit = self
        for other in sorted(others, key=lambda other: -other.score):
            if other.beyond(fit) and (fit + other).score > fit.score:
                fit += other
        return fit


class Offer(NamedTuple):
    """Either a query, or cells whose texts are the answer."""

    fit: Fit
    query: str = ""
    cells: tuple[tuple[int, int], ...] = ()

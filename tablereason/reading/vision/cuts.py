"""Where to cut an axis, given the gaps that want a cut and the text that wants none."""

from collections.abc import Callable, Sequence

import numpy as np

from tablereason.reading.vision.boxes import runs

Interval = tuple[float, float]


def coverage(intervals: Sequence[Interval], size: int) -> np.ndarray:
    """How many of the intervals cover each position."""
    ends = np.array(intervals, float).reshape(-1, 2).round().astype(int).clip(0, size)
    ends = ends[ends[:, 0] < ends[:, 1]]
    opened, closed = (np.bincount(end, minlength=size + 1) for end in ends.T)
    return np.cumsum(opened - closed)[:size]


def uncut(intervals: Sequence[Interval], cuts: Sequence[float]) -> list[Interval]:
    if not intervals:
        return []
    starts, ends = np.array(intervals).T
    ordered = np.sort(cuts)
    is_whole = np.searchsorted(ordered, starts) == np.searchsorted(ordered, ends, "right")
    return [interval for interval, whole in zip(intervals, is_whole, strict=True) if whole]


def choose_cuts(
    gaps: Sequence[Interval],
    solids: Sequence[Interval],
    given: Sequence[float],
    is_worth: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> list[float]:
    """Add cuts, best first, while one parts enough gaps for the solids that it runs through.

    A solid that is already cut is a merged cell, and no longer counts against a cut.
    """
    cuts = list(given)
    size = int(max((end for _, end in gaps), default=0)) + 1
    crossed_at_all = coverage(solids, size)
    while gaps := uncut(gaps, cuts):
        solids = uncut(solids, cuts)
        parted, crossed = coverage(gaps, size), coverage(solids, size)
        merit = np.where(
            is_worth(parted, crossed), parted / (1 + crossed + 0.1 * crossed_at_all), 0
        )
        if not merit.any():
            break
        start, end = max(runs(merit == merit.max()), key=lambda run: run[1] - run[0])
        cuts.append((start + end) / 2)
    return sorted(cuts)

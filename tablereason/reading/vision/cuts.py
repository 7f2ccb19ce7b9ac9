"""Where to cut an axis, given the gaps that want a cut and the text that wants none."""

from bisect import bisect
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
        worth = is_worth(parted, crossed)
        if not worth.any():
            break
        merit = np.where(worth, parted - 1.5 * crossed - 0.1 * crossed_at_all, -np.inf)
        start, end = max(runs(merit == merit.max()), key=lambda run: run[1] - run[0])
        cuts.append((start + end) / 2)
    return sorted(cuts)


def ruled_cuts(
    is_edge: np.ndarray, weight: np.ndarray, contents: Sequence[float], narrowest: float
) -> list[float]:
    """One position for each line, be it thick or double. `contents` are the texts' centres."""
    groups: list[list[int]] = []
    for start, end in runs(is_edge):
        gap = start - groups[-1][1] if groups else np.inf
        # A merged cell's text may be centred on a double line.
        if gap < 0.6 * narrowest or (
            gap < narrowest and not any_between(contents, start - gap, start)
        ):
            groups[-1][1] = end
        else:
            groups.append([start, end])
    return [
        float(np.average(np.arange(start, end) + 0.5, weights=weight[start:end].astype(float) ** 2))
        for start, end in groups
    ]


def without_false_blanks(
    cuts: list[float], contents: Sequence[float], is_long: Callable[[float], bool]
) -> list[float]:
    """The inner cuts. Only two full-length lines make an empty row or column."""
    kept: list[float] = []
    for cut in cuts:
        if not kept or any_between(contents, kept[-1], cut) or (is_long(cut) and is_long(kept[-1])):
            kept.append(cut)
        elif is_long(cut):
            kept[-1] = cut
    while kept and not any_between(contents, -np.inf, kept[0]):
        kept.pop(0)
    while kept and not any_between(contents, kept[-1], np.inf):
        kept.pop()
    return kept


def any_between(ordered: Sequence[float], start: float, end: float) -> bool:
    return bisect(ordered, start) < bisect(ordered, end)

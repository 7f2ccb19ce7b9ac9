"""Justified lines in ruled cells, whose stretched spaces look like gutters."""

from bisect import bisect
from itertools import pairwise

from tablereason.reading.vision.boxes import Text, around, into_lines, joined

# In text heights.
FLUSH = 0.4
EVEN = 0.5  # between the narrowest and the widest space of a line
WIDEST_STRETCH = 5.0
LOOSEST_LEADING = 2.45


def join_justified(phrases: list[Text], ruled: list[float], height: float) -> list[Text]:
    """One phrase for each justified line between the vertical lines at `ruled`."""
    if not ruled:
        return phrases
    columns: list[list[Text]] = [[] for _ in range(len(ruled) + 1)]
    for phrase in phrases:
        columns[bisect(ruled, phrase.centre_x)].append(phrase)
    whole: list[Text] = []
    for column in filter(None, columns):
        lines = into_lines(column, height)
        for line, following in pairwise(lines):
            is_justified = _is_stretched(line, following, height) and not _has_gutters(line, lines)
            whole += [joined(line)] if is_justified else line
        whole += lines[-1]
    return whole


def _is_stretched(line: list[Text], following: list[Text], height: float) -> bool:
    """Evenly spaced, over a line that starts at the same margin and ends no further right."""
    spaces = [b.left - a.right for a, b in pairwise(line)]
    if not spaces or max(spaces) > min(WIDEST_STRETCH * height, min(spaces) + EVEN * height):
        return False
    upper, lower = around(line), around(following)
    return (
        abs(upper.left - lower.left) < FLUSH * height
        and lower.right < upper.right + FLUSH * height
        and following[0].baseline - line[0].baseline < LOOSEST_LEADING * height
    )


def _has_gutters(line: list[Text], lines: list[list[Text]]) -> bool:
    """Whether the line's spaces recur in more lines than run across them."""
    gaps = [(a.right, b.left) for a, b in pairwise(line)]

    def shares_gaps(other: list[Text]) -> bool:
        theirs = [(a.right, b.left) for a, b in pairwise(other)]
        return all(any(s < end and start < e for s, e in theirs) for start, end in gaps)

    def crosses_gap(other: list[Text]) -> bool:
        return any(t.left <= start and end <= t.right for t in other for start, end in gaps)

    others = [other for other in lines if other is not line]
    return sum(map(shares_gaps, others)) > sum(map(crosses_gap, others))

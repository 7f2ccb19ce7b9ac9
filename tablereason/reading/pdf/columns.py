"""Where a table's columns part."""

from bisect import bisect
from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from math import inf

from tablereason.reading.header_rows import is_figure
from tablereason.reading.pdf.page import Word
from tablereason.reading.pdf.phrases import TextLine
from tablereason.reading.pdf.rules import Rules

_OVERHANG = 1.0  # points by which text may cross a boundary without spanning it


def find_columns(lines: list[TextLine], rules: Rules) -> list[float]:
    """The boundaries between columns: upright rules, and gutters that most lines respect."""
    phrases = [phrase for line in lines for phrase in line]
    ruled = _ruled_boundaries(phrases, rules)
    # A gap inside a column goes at once: it would make the boundaries beside it look unused.
    gutters = [x for x in _gutters(phrases) if _merit(lines, -inf, x, inf, []) > 0]
    candidates = sorted({*ruled, *gutters})
    # A header belongs with the nearest values, unless that leaves a column without either:
    # spreadsheets set names at a column's left edge and numbers at its right.
    by_nearness = _pruned(candidates, lines, ruled, partial(_narrowness, lines))
    from_the_left = _pruned(candidates, lines, ruled, lambda x: -x)
    return min(by_nearness, from_the_left, key=len)


def _pruned(
    candidates: list[float],
    lines: list[TextLine],
    ruled: list[float],
    tie: Callable[[float], float],
) -> list[float]:
    """Drops the weakest boundary until all have merit; of equals, that with the higher `tie`."""

    @cache
    def merit(left: float, x: float, right: float) -> tuple[float, float]:
        return _merit(lines, left, x, right, ruled), -tie(x)

    boundaries = list(candidates)
    while True:
        edges = [-inf, *boundaries, inf]
        merits = {
            x: merit(left, x, right)
            for left, x, right in zip(edges, boundaries, edges[2:], strict=False)
            if x not in ruled
        }
        weakest = min(merits, key=merits.__getitem__, default=None)
        if weakest is None or merits[weakest][0] > 0:
            return boundaries
        boundaries.remove(weakest)


def columns_of(phrase: Word, boundaries: list[float]) -> range:
    first = bisect(boundaries, min(phrase.left + _OVERHANG, phrase.x))
    return range(first, bisect(boundaries, max(phrase.right - _OVERHANG, phrase.x)) + 1)


def _ruled_boundaries(phrases: list[Word], rules: Rules) -> list[float]:
    """Of several rules with no text between them, the longest."""
    clusters: list[list[float]] = []
    for rule in rules.upright:
        if not any(rule.start < phrase.y < rule.end for phrase in phrases):
            continue
        if not clusters or rule.at - clusters[-1][0] > 2:
            clusters.append([rule.at, 0])
        clusters[-1][1] += rule.end - rule.start
    boundaries: list[float] = []
    for x, _ in sorted(clusters, key=lambda cluster: -cluster[1]):
        index = bisect(boundaries, x)
        edges = [-inf, *boundaries, inf]
        sides = ((edges[index], x), (x, edges[index + 1]))
        if all(_holds_text(phrases, low, high) for low, high in sides):
            boundaries.insert(index, x)
    return boundaries


def _holds_text(phrases: list[Word], left: float, right: float) -> bool:
    return any(left - _OVERHANG < p.left and p.right < right + _OVERHANG for p in phrases)


def _gutters(phrases: list[Word]) -> list[float]:
    """The middle of each stretch that fewer phrases cover than the stretches beside it."""
    steps = sorted([(p.left, 1) for p in phrases] + [(p.right, -1) for p in phrases])
    return [(a + b) / 2 for (a, down), (b, up) in pairwise(steps) if down < 0 < up]


def _merit(lines: list[TextLine], left: float, x: float, right: float, ruled: list[float]) -> float:
    """Positive if more lines have text on both sides of `x` than across it."""
    n_parted = n_crossing = n_used = n_figures = n_cut_figures = n_amounts = 0
    lowest_crossing = 0.0
    for index, line in enumerate(lines):
        near = [phrase for phrase in line if phrase.right > left and phrase.left < right]
        before = [p for p in near if p.right <= x and p.left > left - _OVERHANG]
        after = [p for p in near if p.left >= x and p.right < right + _OVERHANG]
        n_used += bool(near)
        crossing = [phrase for phrase in near if phrase.left < x < phrase.right]
        n_crossing += bool(crossing)
        if crossing and len(line) > 1:
            lowest_crossing = index / len(lines)
        n_cut_figures += any(is_figure(phrase.text) for phrase in crossing)
        if before and after:
            n_parted += 1
            n_figures += is_figure(after[0].text)
            n_amounts += is_figure(before[-1].text) and after[0].text[0] in "$€£¥"
    # Of two boundaries in one gutter, the one that more text crosses goes first; of equals,
    # the one that cuts a column's name, and not the group's heading above it.
    if not n_parted:
        return -len(lines) * (1 + n_cut_figures) - n_crossing - lowest_crossing
    # Where rules part the columns, a gap is more often a tab or justified text.
    if len(ruled) > 1:
        return min(n_parted - n_crossing, n_figures - max(1.5, n_used / 2))
    if ruled:
        return min(n_parted - n_crossing, max(n_figures - 0.5, n_parted - 0.8 * n_used))
    return n_parted - n_crossing + 2 * n_amounts  # headings may span two amounts; no cell does


def _narrowness(lines: list[TextLine], x: float) -> float:
    return -min(abs(edge - x) for line in lines for p in line for edge in (p.left, p.right))
